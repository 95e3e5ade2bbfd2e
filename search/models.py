"""What was read (sources, pages), who reads it (subscriptions, topics) and what was found."""

import secrets
from collections.abc import Iterable
from functools import cached_property
from typing import ClassVar, Self, TypeVar

from django.conf import settings
from django.db import connection, models
from django.utils import timezone

from aigents_lib.prepared import fetch
from search.changed_text import ChangedText
from search.codec import unpack_document
from search.documents import Document
from search.item_details import (
    Detail,
    details_of,
    gone_headline,
    gone_label,
    headline,
    lasting_fields,
)
from search.patterns.wording import in_words
from search.secret_urls import holds_secret

MAX_URL_LENGTH = 2000
# A finding with more text than this is not sent whole with each newsfeed.
VERY_LONG = 12_000

M = TypeVar("M", bound=models.Model)


def fitted_url(url: str) -> str:
    """Cut to fit a finding. In bytes, since PostgreSQL indexes no more than 2,704 of them."""
    return url.encode(errors="ignore")[: MAX_URL_LENGTH + 100].decode(errors="ignore")


class Undeleted(models.Manager[M]):
    def get_queryset(self) -> models.QuerySet[M]:
        return super().get_queryset().filter(deleted=False)


class Deletable(models.Model):
    """Hidden from the moment of its deletion until `search.deletion` has removed all its rows."""

    deleted = models.BooleanField(default=False, editable=False)

    objects: ClassVar[models.Manager[Self]] = Undeleted()
    with_deleted: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True


def _deleted_index(name: str) -> models.Index:
    return models.Index(fields=["id"], condition=models.Q(deleted=True), name=name)


class Source(Deletable):
    """A site or a folder whose pages are stored once, however many users subscribe to it."""

    url = models.CharField(max_length=MAX_URL_LENGTH)
    title = models.CharField(max_length=300, blank=True)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        null=True,
        blank=True,
        on_delete=models.CASCADE,
        related_name="+",
        help_text="Set when one user's own settings decide how it is read, so it is not shared.",
    )
    private = models.BooleanField(
        default=False, help_text="Read with credentials or from a folder: only its owner sees it."
    )
    revision = models.PositiveIntegerField(
        default=0, editable=False, help_text="Counts changes to its subscribers and their topics."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["url"], condition=models.Q(owner=None), name="one_shared_source_per_url"
            )
        ]
        indexes = [_deleted_index("sources_deleted")]

    def __str__(self) -> str:
        return self.url

    @property
    def confidential(self) -> bool:
        """Its findings are shown to their own user alone."""
        return self.private or holds_secret(self.url)


class Subscription(Deletable):
    """One user's interest in a source. Sites and collections extend it and share its id."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="subscriptions"
    )
    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="subscriptions")
    name = models.CharField(max_length=300, blank=True, help_text="Instead of its own title.")
    depth = models.PositiveSmallIntegerField(
        null=True,
        blank=True,
        help_text="Links away from the start page. 0 is that page alone.",
    )
    whole_site = models.BooleanField(
        default=False, help_text="Leave the start page's folder and read the whole host."
    )
    reports_news = models.BooleanField(
        default=True, help_text="Off for a source that is read only to be searched or mined."
    )
    all_news = models.BooleanField(
        default=False,
        help_text="Each feed item, and text added to a page, whether or not a topic matches.",
    )
    baselined = models.BooleanField(default=False, help_text="It has been read through once.")
    catch_up_from = models.BigIntegerField(
        null=True, editable=False, help_text="Its topics are still to be tried from this page on."
    )
    created_at = models.DateTimeField(default=timezone.now)
    # Apart from `created_at`, which an import sets.
    joined_at = models.DateTimeField(
        default=timezone.now, editable=False, help_text="Text withdrawn before is not its to see."
    )

    class Meta:
        indexes = [
            models.Index(
                fields=["catch_up_from"],
                condition=models.Q(catch_up_from__isnull=False),
                name="subscriptions_catching_up",
            ),
            _deleted_index("subscriptions_deleted"),
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def title(self) -> str:
        return self.name or self.source.title or self.source.url


class Tag(models.Model):
    """A user's name for a group of sites. Change its sites through `search.tags`."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="tags", db_index=False
    )
    name = models.CharField(max_length=100)
    folded = models.CharField(max_length=300, editable=False, help_text="Its name without case.")
    sites = models.ManyToManyField(Subscription, blank=True, related_name="tags")

    class Meta:
        ordering = ["folded"]
        constraints = [models.UniqueConstraint(fields=["user", "folded"], name="one_tag_per_name")]

    def __str__(self) -> str:
        return self.name


class PageQuerySet(models.QuerySet["Page"]):
    def readable(self) -> "PageQuerySet":
        """Those that hold a good copy and still exist at their source."""
        return self.filter(gone=False).exclude(text_hash=0)

    def refused(self) -> "PageQuerySet":
        """Those whose good copy is kept while their site denies access to them."""
        return self.readable().exclude(withdrawn_at=None)

    def open_to(self, subscriptions: "models.QuerySet[Subscription]") -> "PageQuerySet":
        """Without pages that their site had stopped serving before these subscriptions began."""
        earlier = subscriptions.filter(
            source=models.OuterRef("source"), joined_at__lt=models.OuterRef("withdrawn_at")
        )
        return self.filter(models.Q(withdrawn_at=None) | models.Exists(earlier))


class Page(models.Model):
    """The last good copy of a document. An address that never gave one has no content."""

    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="pages")
    url = models.CharField(max_length=MAX_URL_LENGTH)
    title = models.CharField(max_length=300, blank=True)
    kind = models.CharField(max_length=20, blank=True)
    language = models.CharField(max_length=20, blank=True)
    depth = models.PositiveIntegerField(default=0)
    outside = models.BooleanField(default=False, help_text="Beyond the start page's folder.")
    listed = models.BooleanField(default=False, help_text="An item of the start page led to it.")
    moved_to = models.CharField(max_length=MAX_URL_LENGTH, blank=True)
    stamp = models.CharField(max_length=40, blank=True, help_text="Its date in a sitemap or feed.")
    etag = models.CharField(max_length=300, blank=True)
    last_modified = models.CharField(max_length=100, blank=True)
    body_hash = models.BigIntegerField(default=0)
    text_hash = models.BigIntegerField(default=0)
    error = models.TextField(blank=True, help_text="Why the last attempt to read it failed.")
    gone = models.BooleanField(default=False, help_text="Deleted, moved or never readable.")
    abridged = models.BooleanField(default=False, help_text="Most of its text was forgotten.")
    noindex = models.BooleanField(default=False, help_text="It asks not to be listed publicly.")
    first_seen_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now)
    checked_at = models.DateTimeField(
        null=True, default=timezone.now, help_text="Empty for an address that is still to be read."
    )
    withdrawn_at = models.DateTimeField(
        null=True, blank=True, help_text="Since when its site has refused or lacked this copy."
    )
    # Last, so that SQLite reaches the other columns without reading through them.
    links = models.BinaryField(default=b"")
    content = models.BinaryField(default=b"")

    objects = PageQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "url"], name="one_page_per_url")]

    def __str__(self) -> str:
        return self.url

    @property
    def document(self) -> Document:
        return unpack_document(self.content, self.links)


class PageVersion(models.Model):
    """An earlier text of a page. Read and delete it through `search.versions`."""

    page = models.ForeignKey(Page, on_delete=models.CASCADE, related_name="versions")
    is_whole = models.BooleanField(default=True, help_text="Or a delta from the next version.")
    content = models.BinaryField()
    seen_at = models.DateTimeField()
    replaced_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"Page {self.page_id} until {self.replaced_at:%Y-%m-%d %H:%M}"


def new_key() -> int:
    return secrets.randbits(63)


class Topic(Deletable):
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="topics"
    )
    name = models.CharField(max_length=100, blank=True, help_text="Other topics say @name.")
    pattern = models.TextField()
    key = models.BigIntegerField(
        default=new_key, editable=False, help_text="Salts its facts, and survives an export."
    )
    domains = models.JSONField(default=dict, blank=True)
    meaning = models.CharField(
        max_length=64,
        default="",
        editable=False,
        help_text="The fingerprint of its pattern without its switches. Empty if not yet known.",
    )
    word_forms = models.BooleanField(
        default=False, help_text="Its unquoted words also match their other forms."
    )
    surroundings = models.BooleanField(
        default=False, help_text="Also look in menus, footers and other surroundings."
    )
    tells_gone = models.BooleanField(default=False, help_text="Also tell when a match goes.")
    public = models.BooleanField(default=False)
    # A flag of its own, so that deleting its last site does not turn a topic loose on all others.
    everywhere = models.BooleanField(default=True, help_text="Off: only on the chosen sites.")
    subscriptions = models.ManyToManyField(Subscription, blank=True, related_name="topics")
    tags = models.ManyToManyField(Tag, blank=True, related_name="topics")
    # Tagged sites are entered in `subscriptions` too, so that a crawl need not know of tags.
    tagged = models.ManyToManyField(
        Subscription,
        blank=True,
        related_name="topics_by_tag",
        help_text="Those of its sites that it has only through a tag.",
    )
    published = models.ManyToManyField(
        Subscription,
        blank=True,
        related_name="published_in",
        help_text="The sites whose findings a public topic shows.",
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["user", "name"], condition=~models.Q(name=""), name="one_topic_per_name"
            )
        ]
        indexes = [
            models.Index(fields=["user", "meaning"], name="topics_by_meaning"),
            _deleted_index("topics_deleted"),
        ]

    def __str__(self) -> str:
        return self.name or in_words(
            self.pattern, word_forms=self.word_forms, tells_gone=self.tells_gone
        )

    @property
    def goes_by_pattern(self) -> bool:
        return str(self) == self.pattern


class FindingQuerySet(models.QuerySet["Finding"]):
    def shown(self) -> "FindingQuerySet":
        """Without those that are still to be removed with their deleted site or topic."""
        sites = Subscription.with_deleted.filter(deleted=True).values("pk")
        topics = Topic.with_deleted.filter(deleted=True).values("pk")
        return self.exclude(
            models.Q(subscription__in=sites)
            | models.Q(topic__in=topics)
            | models.Q(former_topic__in=topics)
        )


class Finding(models.Model):
    """A piece of news for one user. Without a topic it is a feed's item or a page's added text."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="findings", db_index=False
    )
    subscription = models.ForeignKey(
        Subscription,
        null=True,
        blank=True,
        on_delete=models.CASCADE,
        related_name="findings",
        db_index=False,
        help_text="Empty for a checked finding that outlived its site.",
    )
    topic = models.ForeignKey(
        Topic,
        null=True,
        blank=True,
        on_delete=models.CASCADE,
        related_name="findings",
        db_index=False,
    )
    former_topic = models.ForeignKey(
        Topic,
        null=True,
        blank=True,
        on_delete=models.CASCADE,
        related_name="set_aside",
        db_index=False,
        help_text="Instead of `topic`, which has been edited and no longer matches it.",
    )
    page = models.ForeignKey(
        Page, null=True, blank=True, on_delete=models.SET_NULL, related_name="findings"
    )
    url = models.CharField(max_length=MAX_URL_LENGTH + 100)
    title = models.CharField(max_length=300, blank=True)
    heading = models.CharField(max_length=300, blank=True, help_text="The heading above it.")
    text = models.TextField()
    vars = models.JSONField(default=dict, blank=True, help_text="Values as the page spells them.")
    parsed = models.JSONField(default=dict, blank=True, help_text="The typed ones among them.")
    marks = models.JSONField(
        default=list, blank=True, help_text="[start, end, variable or ''] of each matched part."
    )
    item = models.JSONField(
        default=dict, blank=True, help_text="The kind and the fields of the item that it is about."
    )
    previous_text = models.TextField(blank=True)
    previous_vars = models.JSONField(default=dict, blank=True)
    added = models.TextField(blank=True, help_text="All the text that came, a sentence a line.")
    removed = models.TextField(blank=True, help_text="All the text that went.")
    gone = models.BooleanField(default=False, help_text="Its text is what the page no longer says.")
    image_url = models.TextField(blank=True, help_text="At its source; pages show our own copy.")
    fact = models.BigIntegerField(default=0, help_text="The key of its Fact.")
    series = models.BigIntegerField(
        default=0, help_text="Equal for findings that are one statement with changing values."
    )
    initial = models.BooleanField(
        default=False, help_text="Already there at the first look at its site or topic."
    )
    private = models.BooleanField(default=False, help_text="From a private source.")
    found_at = models.DateTimeField(default=timezone.now)

    objects = FindingQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["user", "found_at", "id"], name="findings_of_user"),
            models.Index(fields=["subscription", "found_at", "id"], name="findings_of_site"),
            models.Index(fields=["topic", "found_at", "id"], name="findings_of_topic"),
            models.Index(fields=["user", "url"], name="findings_by_url"),
            models.Index(fields=["series"], name="findings_by_series"),
            models.Index(
                fields=["former_topic"],
                condition=models.Q(former_topic__isnull=False),
                name="findings_set_aside",
            ),
        ]

    def __str__(self) -> str:
        return self.headline[:80]

    @property
    def headline(self) -> str:
        return (gone_headline if self.gone else headline)(self.title, self.text, self.item)

    @property
    def gone_label(self) -> str:
        return gone_label(self.title, self.text, self.item) if self.gone else ""

    @cached_property
    def change(self) -> ChangedText | None:
        """None unless text both came and went."""
        return ChangedText(self.removed, self.added) if self.added and self.removed else None

    @property
    def whole_lines(self) -> list[str]:
        return (self.added or self.removed or self.text).split("\n")

    @property
    def is_excerpt(self) -> bool:
        """Whether it has more to show than its text, or the excerpt of its change."""
        if self.change:
            return self.change.is_long
        whole = self.added or self.removed or self.text
        return self.text.endswith("…") and not whole.endswith(self.text[-10:])

    @property
    def is_very_long(self) -> bool:
        return len(self.added) + len(self.removed) > VERY_LONG

    @property
    def details(self) -> list[Detail]:
        """The fields of its item that its title, its text and its old values do not have."""
        said = " · ".join([self.title, self.text, *self.previous_vars.values()])
        fields = lasting_fields(self.item) if self.gone else self.item
        return details_of(fields, said) if fields else []


class Fact(models.Model):
    """A fact that a subscription was told. It outlives its finding, so it is told only once."""

    subscription = models.ForeignKey(
        Subscription, on_delete=models.CASCADE, related_name="+", db_index=False
    )
    key = models.BigIntegerField()
    replaced_by = models.BigIntegerField(null=True, help_text="The key of its later value.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["subscription", "key"], name="one_fact_per_key")
        ]

    def __str__(self) -> str:
        return f"{self.key:x}"


class SpecialistTerm(models.Model):
    """A word that Chinese segmentation must keep whole in this user's sources."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    text = models.CharField(max_length=50)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "text"], name="one_term_per_user")]

    def __str__(self) -> str:
        return self.text


_TERMS = SpecialistTerm.objects.values_list("text", flat=True)
_LOCKED = Source.with_deleted.select_for_update().order_by("pk").values_list("pk")


def terms_for(source_id: int) -> frozenset[str]:
    """The specialist terms of all its subscribers, since a source is indexed once."""
    found = fetch(_TERMS, user__subscriptions__source=source_id, user__subscriptions__deleted=False)
    return frozenset(found)


def terms_of(user_id: int) -> frozenset[str]:
    return frozenset(SpecialistTerm.objects.filter(user=user_id).values_list("text", flat=True))


def lock_sources(source_ids: Iterable[int]) -> None:
    """Lock them until the transaction ends. Each transaction that writes to a source's rows does
    this first, so that no two deadlock on PostgreSQL."""
    if connection.vendor == "postgresql":
        fetch(_LOCKED, pk__in=list(source_ids))
