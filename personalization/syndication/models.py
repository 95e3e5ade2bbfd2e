"""The secret addresses at which a user's findings can be read as a feed."""

import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac

from search.models import Subscription, Tag, Topic


class SecretFeed(models.Model):
    """Of a topic, a site or a tag, or else of the whole newsfeed. Deleting it revokes it."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="secret_feeds"
    )
    topic = models.ForeignKey(
        Topic, null=True, blank=True, on_delete=models.CASCADE, related_name="+"
    )
    site = models.ForeignKey(
        Subscription, null=True, blank=True, on_delete=models.CASCADE, related_name="+"
    )
    tag = models.ForeignKey(Tag, null=True, blank=True, on_delete=models.CASCADE, related_name="+")
    key = models.UUIDField(default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.title

    @property
    def title(self) -> str:
        return str(self.topic or self.site or self.tag or "All news")

    @property
    def secret(self) -> str:
        """Derived, not stored: the database alone does not give the address away."""
        return salted_hmac("aigents.feeds", str(self.key), algorithm="sha256").hexdigest()[:32]

    @property
    def calendar_secret(self) -> str:
        """One of its own, since a calendar is shared with people who are not to read the news."""
        return salted_hmac("aigents.calendars", str(self.key), algorithm="sha256").hexdigest()[:32]


class FeedVersion(models.Model):
    """A digest of a feed's last content. It dates removals, which have no time of their own."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    feed = models.CharField(max_length=80, unique=True, help_text="Its id and its length.")
    digest = models.BigIntegerField()
    changed_at = models.BigIntegerField(help_text="Seconds since 1970, as in Last-Modified.")

    class Meta:
        db_table = "syndication_edition"

    def __str__(self) -> str:
        return self.feed
