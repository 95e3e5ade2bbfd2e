"""Fetches the images of new findings before anyone looks at them, and drops unused ones."""

from collections.abc import Iterable
from datetime import timedelta

from django.utils import timezone

from aigents_lib.jobs import job
from aigents_lib.leases import has_passed
from crawling.images.models import CachedImage
from crawling.net.urlnorm import is_storable
from search.models import Finding

BATCH = 40
LEASE = timedelta(minutes=10)
KEEP_UNUSED = timedelta(days=30)


def want_images(findings: Iterable[Finding], **_: object) -> None:
    urls = sorted(filter(is_storable, {finding.image_url for finding in findings}))
    CachedImage.objects.bulk_create([CachedImage(url=url) for url in urls], ignore_conflicts=True)


def enqueue_due() -> None:
    """One batch at a time, newest first, so that images never take the workers from crawls."""
    now = timezone.now()
    if CachedImage.objects.filter(leased_until__gt=now).exists():
        return
    due = CachedImage.objects.filter(has_passed("leased_until", now), due_at__lte=now)
    ids = list(due.order_by("-due_at").values_list("pk", flat=True)[:BATCH])
    if ids and due.filter(pk__in=ids).update(leased_until=now + LEASE):
        fetch_images.enqueue(ids)


def forget_unused() -> None:
    old = CachedImage.objects.filter(tried_at__lt=timezone.now() - KEEP_UNUSED)
    used = Finding.objects.exclude(image_url="").values("image_url").distinct()
    old.exclude(url__in=used).delete()


@job("fetch")
def fetch_images(ids: list[int]) -> None:
    from crawling.images.cache import fetch_batch

    batch = CachedImage.objects.filter(pk__in=ids)
    try:
        fetch_batch(list(batch.filter(due_at__lte=timezone.now())))
    finally:
        batch.update(leased_until=None)
