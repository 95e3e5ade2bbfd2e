"""A site's regions, what each last found on each page, and the page shown in its preview."""

from fnmatch import fnmatchcase
from urllib.parse import unquote

from django.db import models
from django.utils import timezone

from crawling.models import Site
from search.models import MAX_URL_LENGTH

CONCEPT_JOINT = " / "


class Role(models.TextChoices):
    WATCH = "watch", "Watch"
    IGNORE = "ignore", "Ignore"
    FOLLOW = "follow", "Follow links"
    RECORDS = "records", "Records"
    PRICE = "price", "Price"
    PAGER = "pager", "Next page"


def covers(pages: str, url: str) -> bool:
    """Whether an address fits a pattern such as /products/*, with or without its origin."""
    if not pages:
        return True
    pattern = unquote(pages).replace("[", "[[]").replace("?", "[?]")
    address = url if "://" in pages else "/" + url.partition("://")[2].partition("/")[2]
    return fnmatchcase(unquote(address), pattern)


class Region(models.Model):
    site = models.ForeignKey(Site, on_delete=models.CASCADE, related_name="regions")
    role = models.CharField(max_length=10, choices=Role)
    path = models.TextField(help_text="A DOM path, a CSS selector or XPath.")
    pages = models.CharField(
        max_length=300, blank=True, help_text="Such as /products/*. Empty for every page."
    )
    name = models.CharField(max_length=100, blank=True)
    concept = models.CharField(
        max_length=300, blank=True, help_text="Where its records belong, such as Shop / Laptops."
    )
    fields = models.JSONField(default=list, blank=True, help_text="[name, path] of each column.")
    made_on = models.CharField(
        max_length=MAX_URL_LENGTH, blank=True, help_text="It applies to pages like this one."
    )
    look = models.JSONField(default=list, blank=True, help_text="Of what it selects there.")
    changed_at = models.DateTimeField(default=timezone.now)
    tried = models.BooleanField(default=False, help_text="A whole crawl has ended since then.")

    def __str__(self) -> str:
        return self.name or self.path

    @property
    def is_for_one_kind(self) -> bool:
        return bool(self.made_on) and not self.pages

    @property
    def paths(self) -> list[str]:
        return [self.path, *(path for _, path in self.fields)]


class Sighting(models.Model):
    """A region on a page where it has matched."""

    region = models.ForeignKey(
        Region, on_delete=models.CASCADE, related_name="sightings", db_index=False
    )
    url = models.CharField(max_length=MAX_URL_LENGTH)
    count = models.PositiveIntegerField()
    # Columns and rows, since PostgreSQL does not keep the order of an object's keys.
    columns = models.JSONField(default=list)
    rows = models.JSONField(default=list)
    digest = models.BigIntegerField(default=0, help_text="Equal on a page's other addresses.")
    cut = models.BooleanField(default=False, help_text="The page has more records than these.")
    lost_at = models.DateTimeField(null=True, help_text="Since when it no longer matches there.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["region", "url"], name="one_sighting_per_page")
        ]

    def __str__(self) -> str:
        return self.url


class Rereading(models.Model):
    """A change made during a crawl, which may still store pages by the regions as they were."""

    site = models.ForeignKey(Site, on_delete=models.CASCADE, related_name="+")
    role = models.CharField(max_length=10, choices=Role)
    pages = models.CharField(max_length=300, blank=True)

    def __str__(self) -> str:
        return f"{self.role} {self.pages}"


class FormerRegions(models.Model):
    """A site's regions before an edit, kept until its pages have been read again."""

    site = models.ForeignKey(Site, on_delete=models.CASCADE, related_name="+")
    regions = models.JSONField(help_text="The fields of each that decide what a page says.")

    def __str__(self) -> str:
        return f"Former regions of site {self.site_id}"


class Snapshot(models.Model):
    """The page on which a user tries paths, kept so that clicks and paths see the same one."""

    site = models.OneToOneField(Site, primary_key=True, on_delete=models.CASCADE, related_name="+")
    asked = models.CharField(max_length=MAX_URL_LENGTH)
    url = models.CharField(max_length=MAX_URL_LENGTH, help_text="Where its redirects ended.")
    markup = models.BinaryField()
    taken_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.url
