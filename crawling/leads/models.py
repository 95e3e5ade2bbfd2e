"""Leads, the forms that crawls found, and a site's credentials."""

from django.db import models
from django.utils import timezone

from crawling.leads.cover import GeneratedLead
from crawling.models import Site
from search.models import MAX_URL_LENGTH, Source


class LeadRequest(models.Model):
    method = models.CharField(
        max_length=4, choices=[("GET", "GET"), ("POST", "POST")], default="GET"
    )
    url = models.CharField("address", max_length=MAX_URL_LENGTH)
    parameters = models.TextField(
        blank=True, max_length=4000, help_text="One name=value on each line, with wild-cards."
    )
    form_page = models.CharField(
        "page with the form",
        max_length=MAX_URL_LENGTH,
        blank=True,
        help_text="It is opened first, for the form's hidden fields, token, cookies and options.",
    )

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.method} {self.url}"


class Lead(LeadRequest):
    """Made or approved by a user. It takes the place of the found form that it fills."""

    site = models.ForeignKey(Site, on_delete=models.CASCADE, related_name="leads")
    enabled = models.BooleanField(default=True, help_text="Follow it in every crawl.")


class FoundForm(LeadRequest):
    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="+", db_index=False)
    key = models.BigIntegerField()
    verdict = models.CharField(max_length=10, help_text="search, unknown or forbidden")
    why = models.CharField(max_length=200, blank=True)
    furniture = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "key"], name="one_form_per_key")]


class Outcome(models.Model):
    """How a lead last went with one topic's words. The key is a hash, to hide those words."""

    source = models.ForeignKey(Source, on_delete=models.CASCADE, related_name="+", db_index=False)
    key = models.BigIntegerField()
    useful = models.BooleanField(default=False, help_text="It has reached what links do not.")
    rest = models.PositiveSmallIntegerField(default=0, help_text="Crawls that will skip it.")
    addresses = models.JSONField(default=list, help_text="Where its results are stored.")
    pages = models.PositiveIntegerField(default=0, help_text="Pages of results that it read.")
    records = models.PositiveIntegerField(default=0, help_text="Pages that those link to.")
    error = models.TextField(blank=True)
    shortfall = models.TextField(blank=True, help_text="It announced more than was read.")
    ran_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["source", "key"], name="one_outcome_per_key")
        ]

    def __str__(self) -> str:
        return f"Outcome {self.key:x}"


class LeadOrder(models.Model):
    """The generated leads for φ = 1, of which each user's threshold takes the first."""

    source = models.OneToOneField(
        Source, primary_key=True, on_delete=models.CASCADE, related_name="+"
    )
    rows = models.JSONField(default=list)
    pages = models.PositiveIntegerField(default=0)
    made_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Leads of source {self.source_id}"

    @property
    def leads(self) -> list[GeneratedLead]:
        return [GeneratedLead(*row) for row in self.rows]


class Access(models.Model):
    """The credentials and settings with which one user's site is read."""

    site = models.OneToOneField(Site, primary_key=True, on_delete=models.CASCADE, related_name="+")
    threshold = models.PositiveIntegerField(default=1)
    render = models.BooleanField(default=False)
    origin = models.CharField(max_length=300, blank=True, help_text="The only one that gets them.")
    headers = models.TextField(blank=True, editable=False)  # these four are sealed
    cookies = models.TextField(blank=True, editable=False)
    basic = models.TextField(blank=True, editable=False)
    proxy = models.TextField(blank=True, editable=False)
    # The fields of each `Step`. A secret's value is empty, and is under "sealed".
    steps = models.JSONField(default=list, editable=False)

    def __str__(self) -> str:
        return f"Access to site {self.site_id}"
