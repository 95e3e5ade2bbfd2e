"""A host site, its visitors and banners, and the generations of knowledge learned about it."""

import secrets
from collections.abc import Container
from datetime import timedelta
from functools import cached_property

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils import timezone

from crawling.images.links import image_path
from crawling.models import Site
from crawling.net.urlnorm import normalise, origin_of
from personalization.frame.paths import path_of
from search.models import MAX_URL_LENGTH, Page

IDLE_LIMIT = timedelta(minutes=30)
MAX_VISIT_PAGES = 500
MAX_QUERY_LENGTH = 200


def new_key() -> str:
    return secrets.token_hex(8)


class Host(models.Model):
    """A site that carries the frame."""

    class Placement(models.TextChoices):
        AUTO = "auto", "After the main text"
        END = "end", "At the end of the page"
        RIGHT = "right", "Floating, bottom right"
        LEFT = "left", "Floating, bottom left"

    class Theme(models.TextChoices):
        AUTO = "auto", "As the page"
        LIGHT = "light", "Light"
        DARK = "dark", "Dark"

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="hosts"
    )
    key = models.CharField(max_length=32, unique=True, default=new_key, editable=False)
    url = models.CharField(max_length=MAX_URL_LENGTH)
    site = models.ForeignKey(Site, null=True, on_delete=models.SET_NULL, related_name="+")
    origins = models.JSONField(default=list, blank=True, help_text="Others that serve it.")
    heading = models.CharField(max_length=60, default="Read next")
    accent = models.CharField(
        "accent colour",
        max_length=7,
        blank=True,
        help_text="Empty: as the page's links.",
        validators=[RegexValidator(r"^#[0-9a-fA-F]{6}\Z", "Write a colour like #0b6b61.")],
    )
    placement = models.CharField(max_length=10, choices=Placement, default=Placement.AUTO)
    theme = models.CharField(max_length=10, choices=Theme, default=Theme.AUTO)
    search_label = models.CharField(
        max_length=60, blank=True, default="Search this site", help_text="Empty: no search."
    )
    link_count = models.PositiveSmallIntegerField(
        "links to show", default=5, validators=[MaxValueValidator(20)]
    )
    pinned = models.JSONField(default=list, blank=True, help_text="Paths that are offered first.")
    excluded = models.JSONField(
        default=list, blank=True, help_text="Paths that are never offered or found; * is any text."
    )
    banner_memory = models.PositiveSmallIntegerField(
        default=2,
        validators=[MaxValueValidator(100)],
        help_text="A visit's last so many banners are not repeated.",
    )
    hold_back = models.PositiveSmallIntegerField(
        default=0,
        validators=[MaxValueValidator(100)],
        help_text="The percentage of visits that get popular links, to measure the gain against.",
    )
    quiet_hour = models.PositiveSmallIntegerField(
        null=True,
        blank=True,
        validators=[MaxValueValidator(23)],
        help_text="When the three quiet hours begin, in your time zone. Empty: when few come.",
    )
    created_at = models.DateTimeField(default=timezone.now)

    generation = models.ForeignKey(
        "Generation", null=True, on_delete=models.SET_NULL, related_name="+"
    )
    revision = models.PositiveBigIntegerField(
        default=0, help_text="Rises with each change that web processes must reload."
    )
    marks = models.JSONField(default=dict, help_text="What each trigger saw at the last update.")
    update_wanted = models.BooleanField(default=False)
    crawl_wanted_at = models.DateTimeField(
        null=True, help_text="The wanted update waits for a full crawl that began since."
    )
    triggers_due_at = models.DateTimeField(default=timezone.now)
    sampled_at = models.DateTimeField(default=timezone.now)
    changed_share = models.FloatField(null=True, help_text="Of its pages, by the last sample.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "url"], name="one_host_per_url")]

    def __str__(self) -> str:
        return self.url

    @property
    def origin(self) -> str:
        return origin_of(self.url)

    @cached_property
    def own_origins(self) -> frozenset[str]:
        """Its address with and without www, the same over HTTPS, and what the owner added."""
        scheme, _, name = self.origin.partition("://")
        names = [name.removeprefix("www."), "www." + name.removeprefix("www.")]
        twins = (f"{secure}://{twin}" for secure in (scheme, "https") for twin in names)
        return frozenset([*twins, *self.origins])

    def own_path(self, url: str) -> str:
        """Empty for an address that is not this host's."""
        clean = normalise(url)
        return path_of(clean) if clean and origin_of(clean) in self.own_origins else ""

    @property
    def base_url(self) -> str:
        """The prefix of every URL that its visitors request from us."""
        return f"{settings.PUBLIC_URL}/frame/{self.key}"

    @property
    def tag(self) -> str:
        return f'<script async src="{self.base_url}/frame.js"></script>'

    @property
    def parts(self) -> dict[str, int]:
        """The part ids of the generation in use. Empty before the first update."""
        current = self.generation
        return current.parts if current and current.layout == Generation.LAYOUT else {}

    @property
    def last_update(self) -> "Update | None":
        return self.updates.order_by("pk").last()

    def revise(self, **changes: object) -> None:
        """Store changes that affect what visitors see, and make web processes reload the host."""
        Host.objects.filter(pk=self.pk).update(revision=models.F("revision") + 1, **changes)
        self.refresh_from_db()
        vars(self).pop("own_origins", None)


class PageCard(models.Model):
    """What a link to a host's page can show, so that serving need not read the pages."""

    page = models.OneToOneField(
        Page, primary_key=True, on_delete=models.CASCADE, related_name="card"
    )
    text_hash = models.BigIntegerField(help_text="The page's, when this was made.")
    price = models.CharField(max_length=60, blank=True)
    sold_out = models.BooleanField(default=False)
    summary = models.TextField(help_text="A PageSummary, as a JSON list.")

    def __str__(self) -> str:
        return f"Card of page {self.pk}"


class VisitorSession(models.Model):
    """One visit. Nothing in it identifies the visitor."""

    host = models.ForeignKey(Host, on_delete=models.CASCADE, related_name="visits", db_index=False)
    token = models.CharField(max_length=32, blank=True, help_text="Empty if it came from a log.")
    trail = models.TextField(help_text="The paths read, in order, with spaces between.")
    banners = models.TextField(blank=True, help_text="The id of each one shown, then a space.")
    banners_clicked = models.TextField(blank=True)
    frames = models.PositiveIntegerField(default=0, help_text="Times that links were offered.")
    link_clicks = models.PositiveIntegerField(default=0)
    held_back = models.BooleanField(db_default=False, help_text="It gets popular links.")
    hold_back = models.PositiveSmallIntegerField(
        db_default=0, help_text="The chance of that when it began, in per cent."
    )
    started_at = models.DateTimeField()
    last_seen_at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(fields=["host", "started_at"], name="visits_by_time"),
            models.Index(fields=["token"], name="visits_by_token"),
        ]

    def __str__(self) -> str:
        return f"Visit of {self.started_at:%Y-%m-%d %H:%M}"

    @property
    def paths(self) -> list[str]:
        return self.trail.split()


class SiteQuery(models.Model):
    host = models.ForeignKey(Host, on_delete=models.CASCADE, related_name="queries")
    text = models.CharField(max_length=MAX_QUERY_LENGTH)
    results = models.PositiveIntegerField()
    token = models.CharField(
        max_length=32, blank=True, help_text="Random. Shared by a query and its own beginnings."
    )
    clicked = models.CharField(max_length=MAX_URL_LENGTH, blank=True, help_text="A result's path.")
    asked_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "site queries"
        constraints = [
            models.UniqueConstraint(
                fields=["host", "token"], condition=~models.Q(token=""), name="one_query_per_token"
            )
        ]

    def __str__(self) -> str:
        return self.text


class Banner(models.Model):
    host = models.ForeignKey(Host, on_delete=models.CASCADE, related_name="banners")
    title = models.CharField(max_length=200)
    target_url = models.CharField("target page", max_length=MAX_URL_LENGTH)
    image = models.BinaryField(default=b"", help_text="An uploaded picture, encoded anew.")
    image_type = models.CharField(max_length=20, blank=True)
    image_url = models.CharField(max_length=MAX_URL_LENGTH, blank=True)
    exposures = models.PositiveIntegerField(
        validators=[MinValueValidator(1), MaxValueValidator(2_000_000_000)],
        help_text="How often it is to be shown in all.",
    )
    starts_at = models.DateTimeField(null=True, blank=True)
    ends_at = models.DateTimeField(null=True, blank=True)
    shown = models.PositiveIntegerField(default=0)
    clicks = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.title

    @property
    def status(self) -> str:
        """One of fulfilled, scheduled, ended and running."""
        now = timezone.now()
        if self.shown >= self.exposures:
            return "fulfilled"
        if self.starts_at and now < self.starts_at:
            return "scheduled"
        return "ended" if self.ends_at and now >= self.ends_at else "running"

    def target_path(self, pages: Container[str]) -> str:
        """Among the paths of its host's pages. Empty if it is on another site."""
        target = self.host.own_path(self.target_url)
        if target not in pages and target.partition("?")[0] in pages:
            return target.partition("?")[0]  # the query only names a campaign
        return target

    @property
    def image_path(self) -> str:
        """A path on our server, so that visitors' browsers contact no third party."""
        if self.image_type:
            return f"/frame/{self.host.key}/banners/{self.pk}/image"
        return image_path(self.image_url)

    @property
    def image_address(self) -> str | None:
        return settings.PUBLIC_URL + self.image_path if self.image_path else None

    @property
    def click_rate(self) -> float | None:
        return self.clicks / self.shown if self.shown else None


class ExposureHold(models.Model):
    """An exposure that is set aside for a visit in which the banner has just come into view."""

    banner = models.ForeignKey(Banner, on_delete=models.CASCADE, related_name="+")
    # No foreign key, so that old visits can be deleted without being read.
    visit_id = models.BigIntegerField()
    until = models.DateTimeField()

    def __str__(self) -> str:
        return f"Hold until {self.until:%H:%M:%S}"


class GenerationPart(models.Model):
    """What one step of an update made. It never changes, so generations share it."""

    host = models.ForeignKey(Host, on_delete=models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64)
    data = models.BinaryField()

    class Meta:
        db_table = "frame_part"

    def __str__(self) -> str:
        return self.digest


class Generation(models.Model):
    # Raised by a release that reads parts differently. Other generations are then built anew.
    LAYOUT = 2

    host = models.ForeignKey(Host, on_delete=models.CASCADE, related_name="generations")
    parts = models.JSONField(help_text="The id of each step's part.")
    layout = models.PositiveSmallIntegerField(default=LAYOUT)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Generation of {self.created_at:%Y-%m-%d %H:%M}"


class Update(models.Model):
    """One run of the update graph."""

    class State(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        CANCELLED = "cancelled"

    host = models.ForeignKey(Host, on_delete=models.CASCADE, related_name="updates")
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    triggers = models.JSONField(default=list)
    marks = models.JSONField(default=dict, help_text="The host's, if this succeeds.")
    parts = models.JSONField(default=dict, help_text="Of the generation that is being built.")
    estimates = models.JSONField(default=dict, help_text="Seconds for each step.")
    outcomes = models.JSONField(default=dict, help_text="Of each step that is over.")
    seconds = models.JSONField(default=dict, help_text="That each step took.")
    size = models.PositiveIntegerField(default=0, help_text="The host's pages and visits.")
    holder = models.CharField(max_length=200, blank=True, help_text="The process in a step.")
    nudged_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(default=timezone.now)
    deadline = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)
    notice = models.TextField(blank=True, help_text="Why deleted pages may still be offered.")
    mail_due_at = models.DateTimeField(null=True, help_text="Set until the owner has been told.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["host"], condition=models.Q(state="running"), name="one_running_update"
            )
        ]

    def __str__(self) -> str:
        return f"update-{self.pk}"


class UpdateMessage(models.Model):
    """What the coordinator of an update and its steps tell each other."""

    class Kind(models.TextChoices):
        REQUEST = "request"
        INFORM = "inform"
        FAILURE = "failure"
        CANCEL = "cancel"

    conversation = models.ForeignKey(Update, on_delete=models.CASCADE, related_name="messages")
    kind = models.CharField(max_length=10, choices=Kind)
    sender = models.CharField(max_length=30)
    receiver = models.CharField(max_length=30)
    content = models.TextField()
    sent_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "frame_message"
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.kind} from {self.sender} to {self.receiver}"
