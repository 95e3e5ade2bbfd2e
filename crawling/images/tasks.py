"""Fetches the images of new findings before anyone looks at them."""

from django.utils import timezone

from crawling.images.models import CachedImage
from search.jobs import job


@job("crawl")
def fetch_images(ids: list[int]) -> None:
    from crawling.images.cache import fetch_batch

    batch = CachedImage.objects.filter(pk__in=ids)
    try:
        fetch_batch(list(batch.filter(due_at__lte=timezone.now())))
    finally:
        batch.update(leased_until=None)
