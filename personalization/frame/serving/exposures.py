"""Counts the tag's banners when they have been seen.

As a banner comes into view, one of its exposures is held for the visit. So when a contract is
nearly met, the banner is withdrawn from the other visitors before they have seen it.
"""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, QuerySet, TextField, Value
from django.db.models.functions import Concat

from personalization.frame.models import Banner, ExposureHold, VisitorSession

HELD_FOR = timedelta(seconds=10)


@transaction.atomic
def hold_exposure(banner_id: int, visit_id: int, now: datetime) -> bool:
    if not _has_room(banner_id, visit_id, now):
        return False
    ExposureHold.objects.filter(banner=banner_id, until__lte=now).delete()
    _held(banner_id, visit_id).delete()
    ExposureHold.objects.create(banner_id=banner_id, visit_id=visit_id, until=now + HELD_FOR)
    return True


@transaction.atomic
def count_exposure(banner_id: int, visit_id: int, now: datetime) -> bool:
    """Only one that was held counts, and only once."""
    if not (_has_room(banner_id, visit_id, now) and _held(banner_id, visit_id).delete()[0]):
        return False
    Banner.objects.filter(pk=banner_id).update(shown=F("shown") + 1)
    visit = VisitorSession.objects.filter(pk=visit_id)
    visit.update(banners=Concat("banners", Value(f"{banner_id} "), output_field=TextField()))
    return True


@transaction.atomic
def count_click(banner: Banner, token: str, now: datetime) -> None:
    """Once for each exposure. A click within the first second shows that it was seen, too."""
    # The banner is locked before the visit everywhere.
    Banner.objects.select_for_update().values("pk").filter(pk=banner.pk).first()
    visits = VisitorSession.objects.select_for_update().filter(token=token, host=banner.host_id)
    for visit in visits:
        shown, clicked = (
            ids.split().count(str(banner.pk)) for ids in (visit.banners, visit.banners_clicked)
        )
        if not shown:
            hold_exposure(banner.pk, visit.pk, now)
        if shown + count_exposure(banner.pk, visit.pk, now) > clicked:
            visit.banners_clicked += f"{banner.pk} "
            visit.save(update_fields=["banners_clicked"])
            Banner.objects.filter(pk=banner.pk).update(clicks=F("clicks") + 1)


def _held(banner_id: int, visit_id: int) -> QuerySet[ExposureHold]:
    return ExposureHold.objects.filter(banner=banner_id, visit_id=visit_id)


def _has_room(banner_id: int, visit_id: int, now: datetime) -> bool:
    """Locks the banner until the transaction ends."""
    banner = Banner.objects.select_for_update().defer("image").filter(pk=banner_id).first()
    if banner is None or banner.status != "running":
        return False
    others = ExposureHold.objects.filter(banner=banner, until__gt=now).exclude(visit_id=visit_id)
    return banner.shown + others.count() < banner.exposures
