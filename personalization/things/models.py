"""Where each tracked item was last seen, and the prices that it has had."""

from django.db import models
from django.utils import timezone

from search.models import Page, Subscription

KINDS = ("product", "job", "event")


class Listing(models.Model):
    """One item as one page states it. A card and the page that it links to share a key."""

    subscription = models.ForeignKey(
        Subscription, on_delete=models.CASCADE, related_name="+", db_index=False
    )
    page = models.ForeignKey(Page, on_delete=models.CASCADE, related_name="+")
    key = models.BigIntegerField()
    kind = models.CharField(max_length=10)
    main = models.BooleanField(help_text="The page is about it.")
    name = models.CharField(max_length=300)
    url = models.TextField()
    image_url = models.TextField(blank=True)
    fields = models.JSONField(default=dict)
    tracked = models.BooleanField(default=True, help_text="Off once no topic asks for it.")
    first_seen_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(null=True, help_text="When its fields last changed here.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["subscription", "key", "page"], name="one_listing_per_page"
            )
        ]

    def __str__(self) -> str:
        return self.name


class PriceHistory(models.Model):
    """It outlives the product's listings, since products move between pages and come back."""

    subscription = models.ForeignKey(
        Subscription, on_delete=models.CASCADE, related_name="+", db_index=False
    )
    key = models.BigIntegerField(help_text="That of its listings.")
    currency = models.CharField(max_length=20, blank=True)
    points = models.JSONField(help_text="[seconds since 1970, price] of each change, in order.")

    class Meta:
        verbose_name_plural = "price histories"
        constraints = [
            models.UniqueConstraint(fields=["subscription", "key"], name="one_history_per_thing")
        ]

    def __str__(self) -> str:
        return f"{len(self.points)} prices"
