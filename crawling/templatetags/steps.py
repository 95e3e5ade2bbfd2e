from django import template

from crawling.models import Site
from crawling.steps.models import StepReport

register = template.Library()


@register.filter
def has_failure_picture(site: Site) -> bool:
    """Whether the site fails at a step, and there is a picture of that."""
    error = site.schedule.error
    reports = StepReport.objects.filter(site=site, error=error).exclude(picture=b"")
    return bool(error) and reports.exists()
