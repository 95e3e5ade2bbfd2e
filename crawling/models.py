"""A user's site, the schedule that its watchers share, and each crawl of it."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, ClassVar, Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from crawling.hours import LONGEST_TEXT, next_opening
from search.models import MAX_URL_LENGTH, Source, Subscription

if TYPE_CHECKING:
    from crawling.notices.models import Notice

DEFAULT_MAX_PAGES = 20_000
DEFAULT_MAX_TIME = timedelta(hours=12)
FEED_READER_OFFER = "If it is a feed, it can be fetched as feed readers do (--feed-reader)."


class Site(Subscription):
    """A start URL that one user watches, with that user's limits."""

    quick = models.BooleanField(default=False, help_text="Stop at the first match of each topic.")
    max_pages = models.PositiveIntegerField(default=DEFAULT_MAX_PAGES)
    max_time = models.DurationField(default=DEFAULT_MAX_TIME)
    min_interval = models.DurationField(default=timedelta(minutes=15))
    max_interval = models.DurationField(default=timedelta(days=1))
    hours = models.CharField(
        max_length=LONGEST_TEXT,
        blank=True,
        help_text="When it may be checked, such as Mon-Fri 09:00-17:00. Empty for any time.",
    )
    paused = models.BooleanField(default=False)
    browser = models.BooleanField(default=True, help_text="Off: no page is ever drawn in Chromium.")
    read_within = models.DurationField(default=timedelta(weeks=1))
    feed_reader = models.BooleanField(
        default=False, help_text="If its address is a feed, fetch it though robots.txt forbids it."
    )

    # It is removed as soon as its subscription is deleted, so it needs no filter.
    objects: ClassVar[models.Manager[Self]] = models.Manager()

    @property
    def url(self) -> str:
        return self.source.url

    @property
    def schedule(self) -> "Schedule":
        return self.source.schedule

    def opening(self, moment: datetime) -> datetime:
        """The first time from then on that its hours allow."""
        return next_opening([(self.hours, self.user.time_zone)], moment) if self.hours else moment

    @property
    def is_forbidden(self) -> bool:
        """Whether robots.txt forbids its address, and `feed_reader` may help."""
        return not self.feed_reader and self.schedule.error.endswith(FEED_READER_OFFER)

    @property
    def status(self) -> str:
        """One of paused, crawling, failing, waiting, partial and ok."""
        schedule = self.schedule
        if self.paused:
            return "paused"
        if schedule.running:
            return "crawling"
        if schedule.failures:
            return "failing"
        if schedule.checked_at is None:
            return "waiting"
        return "partial" if schedule.notice or self.open_notices else "ok"

    @property
    def open_notices(self) -> list["Notice"]:
        """Its own, beside the schedule's. A list of sites should prefetch `notices`."""
        return [notice for notice in self.notices.all() if not notice.dismissed]

    @property
    def notice(self) -> str:
        return " ".join([*map(str, self.open_notices[:3]), self.schedule.notice]).strip()


class Schedule(models.Model):
    """When a source is next crawled, who holds it now, and how the last crawl went."""

    source = models.OneToOneField(
        Source, primary_key=True, on_delete=models.CASCADE, related_name="schedule"
    )
    due_at = models.DateTimeField(default=timezone.now, db_index=True)
    interval = models.DurationField(default=timedelta(0))
    requested = models.BooleanField(default=False, help_text="A user asked for a crawl.")
    full_wanted = models.BooleanField(default=False)
    holder = models.CharField(max_length=100, blank=True)
    leased_until = models.DateTimeField(null=True, blank=True)
    interruptions = models.PositiveSmallIntegerField(
        default=0, editable=False, help_text="Slices in a row whose process died."
    )
    checked_at = models.DateTimeField(null=True, blank=True)
    read_whole_at = models.DateTimeField(
        null=True, blank=True, help_text="Every page has been asked for since then."
    )
    moved_to = models.CharField(
        max_length=MAX_URL_LENGTH, blank=True, help_text="Where its start page has moved for good."
    )
    failures = models.PositiveIntegerField(default=0, help_text="Failed crawls in a row.")
    error = models.TextField(blank=True)
    notice = models.TextField(blank=True, help_text="A limit that was hit, or pages that failed.")
    notes = models.JSONField(
        default=dict,
        editable=False,
        db_column="memory",
        help_text="Its sitemaps and its traps, from crawl to crawl.",
    )
    crawl = models.ForeignKey(
        "Crawl", null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )

    class Meta:
        indexes = [
            models.Index(fields=[field], condition=condition, name=f"schedules_{name}")
            for name, field, condition in (
                ("requested", "due_at", models.Q(requested=True)),
                ("leased", "leased_until", models.Q(leased_until__isnull=False)),
            )
        ]

    def __str__(self) -> str:
        return f"Schedule of source {self.source_id}"

    @property
    def running(self) -> bool:
        """A crawl has begun and not ended; `crawl` tells its progress."""
        return self.crawl_id is not None


class Crawl(models.Model):
    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="crawls")
    full = models.BooleanField(default=False)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)
    seconds = models.FloatField(default=0, help_text="Spent working, over all its slices.")
    requests = models.PositiveIntegerField(default=0)
    waiting = models.PositiveIntegerField(default=0, help_text="Pages still to be fetched.")
    changed = models.PositiveIntegerField(default=0, help_text="Pages that were new or changed.")
    failed = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    notice = models.TextField(blank=True)
    state = models.BinaryField(default=b"", help_text="Where an unfinished crawl resumes.")

    def __str__(self) -> str:
        return f"Crawl of {self.started_at:%Y-%m-%d %H:%M}"


class Quota(models.Model):
    """A user's share of crawling time, and how much of it went lately."""

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, primary_key=True, on_delete=models.CASCADE, related_name="+"
    )
    weight = models.PositiveSmallIntegerField(
        default=1, help_text="When workers are short, a weight of 2 gets twice the time of 1."
    )
    spent = models.FloatField(default=0, editable=False)
    spent_at = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        return f"Quota of {self.user}"


class DeferredDocument(models.Model):
    """A heavy document that a crawl fetched and left for the translate queue."""

    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="+", db_index=False)
    url = models.CharField(max_length=MAX_URL_LENGTH)
    content_type = models.CharField(max_length=300, blank=True)
    details = models.JSONField(help_text="What its PageCopy needs besides the document.")
    fetched_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now, db_index=True)
    held_until = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveSmallIntegerField(default=0)
    body = models.BinaryField()

    class Meta:
        db_table = "leads_parcel"
        constraints = [models.UniqueConstraint(fields=["source", "url"], name="one_parcel_per_url")]

    def __str__(self) -> str:
        return self.url
