"""Where a user's alerts go, by which rules, and the outbox that they pass through."""

import uuid
from collections.abc import Mapping
from contextlib import suppress

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from aigents_lib.crypto import seal, unseal
from aigents_lib.errors import WorkFailedError
from search.models import Finding, Subscription, Tag, Topic

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
TEMPLATES = ("title_template", "body_template")


class Channel(models.Model):
    """A mailbox or an Apprise URL. One worker at a time sends to it, under a lease."""

    EMAIL = "email"

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="channels"
    )
    name = models.CharField(max_length=100)
    scheme = models.CharField(max_length=40, help_text='"email", or the scheme of its URL.')
    shown = models.CharField(max_length=254, help_text="The mailbox, or the URL masked.")
    sealed = models.TextField(editable=False)
    key = models.UUIDField(default=uuid.uuid4, editable=False)
    enabled = models.BooleanField(default=True)
    confirmed = models.BooleanField(default=True, help_text="False until a mailbox has agreed.")
    failures = models.PositiveIntegerField(default=0, help_text="Failed attempts in a row.")
    error = models.TextField(blank=True)
    retry_at = models.DateTimeField(null=True, blank=True)
    queued_until = models.DateTimeField(null=True, editable=False)
    leased_until = models.DateTimeField(null=True, editable=False)
    holder = models.CharField(max_length=100, blank=True, editable=False)
    # These two are sealed, since they may hold a token.
    title_template = models.TextField(blank=True, help_text="Instead of the headline.")
    body_template = models.TextField(blank=True, help_text="For each story: text, or JSON.")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    @property
    def takes_json(self) -> bool:
        return self.scheme in ("json", "jsons")

    @property
    def is_email(self) -> bool:
        return self.scheme == self.EMAIL

    @property
    def templates(self) -> dict[str, str]:
        """One that was sealed with another key is empty, so that alerts still go out."""
        templates = dict.fromkeys(TEMPLATES, "")
        for name in TEMPLATES:
            if sealed := getattr(self, name):
                with suppress(WorkFailedError):
                    templates[name] = unseal(sealed)
        return templates

    def save_templates(self, templates: Mapping[str, str]) -> None:
        for name, template in templates.items():
            setattr(self, name, seal(template) if template else "")
        self.save(update_fields=list(templates))

    def sign(self, purpose: str, number: int = 0) -> str:
        """A signature for a link in one of its messages. Deleting the channel invalidates it."""
        mac = salted_hmac("aigents.alerts", f"{self.key} {purpose} {number}", algorithm="sha256")
        return mac.hexdigest()[:32]

    def signed(self, signature: str, purpose: str, number: int = 0) -> bool:
        return constant_time_compare(signature, self.sign(purpose, number))


class Confirmation(models.Model):
    """A sent confirmation mail. It belongs to the user, so deleting a channel resets no limit."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    sent_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Confirmation asked for by user {self.user_id}"


class Rule(models.Model):
    """When a topic's or a tag's findings are sent. With neither, it is the user's default."""

    class Mode(models.TextChoices):
        AT_ONCE = "at-once", "At once"
        DAILY = "daily", "Daily digest"
        WEEKLY = "weekly", "Weekly digest"
        OFF = "off", "Off"

    class Amounts(models.TextChoices):
        ANY = "any", "Any change"
        FALLS = "falls", "Only falls"
        LOWS = "lows", "Only new lows"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    topic = models.OneToOneField(
        Topic, null=True, blank=True, on_delete=models.CASCADE, related_name="alert_rule"
    )
    tag = models.OneToOneField(
        Tag, null=True, blank=True, on_delete=models.CASCADE, related_name="alert_rule"
    )
    mode = models.CharField(max_length=10, choices=Mode, default=Mode.AT_ONCE)
    digest_hour = models.PositiveSmallIntegerField(default=8, validators=[MaxValueValidator(23)])
    digest_weekday = models.PositiveSmallIntegerField(default=0, choices=list(enumerate(WEEKDAYS)))
    least_relevance = models.FloatField(
        default=0, validators=[MinValueValidator(0), MaxValueValidator(1)]
    )
    quiet_from = models.TimeField(null=True, blank=True)
    quiet_until = models.TimeField(null=True, blank=True)
    amounts = models.CharField(max_length=10, choices=Amounts, default=Amounts.ANY)
    least_fall = models.PositiveSmallIntegerField(
        default=0,
        validators=[MaxValueValidator(100)],
        help_text="In percent. Above 0, only falls are sent.",
    )
    without_amount = models.BooleanField(
        default=True, help_text="With only falls or lows, also send what has no amount to compare."
    )
    # The exceptions are stored, so that a new channel gets everything.
    muted_channels = models.ManyToManyField(Channel, blank=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["user"],
                condition=models.Q(topic=None, tag=None),
                name="one_default_alert_rule",
            )
        ]

    def __str__(self) -> str:
        return self.get_mode_display()

    @property
    def filters_amounts(self) -> bool:
        return self.amounts != self.Amounts.ANY or self.least_fall > 0


class Pending(models.Model):
    """A finding that waits to be packed into a message for a channel."""

    channel = models.ForeignKey(Channel, on_delete=models.CASCADE, related_name="pending")
    finding = models.ForeignKey(Finding, on_delete=models.CASCADE, related_name="+")
    due_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"Finding {self.finding_id} for channel {self.channel_id}"


class Alert(models.Model):
    """One message. It stays after it is sent, as the record that a reply refers to."""

    class Kind(models.TextChoices):
        NEWS = "news"
        FIRST = "first", "First look"
        DIGEST = "digest"
        FAILING = "failing", "Site failing"
        RECOVERED = "recovered", "Site recovered"
        TEST = "test"

    channel = models.ForeignKey(Channel, on_delete=models.CASCADE, related_name="alerts")
    kind = models.CharField(max_length=10, choices=Kind)
    subject = models.CharField(max_length=200)
    note = models.TextField(blank=True, help_text="What it says apart from findings.")
    path = models.CharField(max_length=200, default="/", help_text="The page that shows more.")
    finding_ids = models.JSONField(default=list, help_text="Those that it lists, in order.")
    lead_ids = models.JSONField(default=list, help_text="The first of each story, as numbered.")
    unlisted = models.PositiveIntegerField(default=0, help_text="Findings that it only counts.")
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(
        null=True, default=timezone.now, db_index=True, help_text="Empty once sent or given up."
    )
    attempts = models.PositiveIntegerField(default=0)
    reached = models.JSONField(
        default=list, help_text="While it is retried: the targets that have it, by their place."
    )
    error = models.TextField(blank=True)
    sent_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.subject

    @property
    def status(self) -> str:
        """One of sent, failed, retrying and waiting."""
        if self.due_at is None:
            return "sent" if self.sent_at else "failed"
        return "retrying" if self.error else "waiting"

    def findings(self) -> list[Finding]:
        """Its findings that still exist, in order."""
        found = Finding.objects.shown().select_related("topic").in_bulk(self.finding_ids)
        return [found[pk] for pk in self.finding_ids if pk in found]


class Outage(models.Model):
    """A site that was reported to its user as failing, and has not recovered yet."""

    site = models.OneToOneField(
        Subscription, primary_key=True, on_delete=models.CASCADE, related_name="+"
    )

    def __str__(self) -> str:
        return f"Outage of site {self.site_id}"
