"""How a site's steps last went, and those before an edit. Its `Access` has the present ones."""

from django.db import models
from django.utils import timezone

from crawling.models import Site


class StepReport(models.Model):
    site = models.OneToOneField(Site, primary_key=True, on_delete=models.CASCADE, related_name="+")
    error = models.TextField(blank=True)
    notice = models.TextField(blank=True, help_text="A limit that was hit.")
    picture = models.BinaryField(default=b"", help_text="The page where a step failed, as JPEG.")
    ends = models.JSONField(default=dict, help_text="By step, the fields of its `ListEnd`.")
    made_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Steps of site {self.site_id}"


class FormerSteps(models.Model):
    """A site's steps before an edit, kept until the new ones have given its start page."""

    site = models.ForeignKey(Site, on_delete=models.CASCADE, related_name="+")
    steps = models.JSONField(help_text="The fields of each, without secrets.")
    ends = models.JSONField(default=dict, help_text="As their report had them.")
    edited_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Former steps of site {self.site_id}"
