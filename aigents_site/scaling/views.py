"""The owner's operations page, and the metrics for whoever has their token."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from aigents_lib.requests import UserRequest, require_owner
from aigents_site.scaling.formula import PUBLISHED, TERMS
from aigents_site.scaling.models import Minute
from aigents_site.scaling.overview import charts, overview, plot_of
from aigents_site.scaling.refit import fits, in_use

PERIODS = {"hour": timedelta(hours=1), "day": timedelta(days=1), "week": timedelta(days=7)}
_REFUSALS_SHOWN = 10


@require_safe
def operations(request: UserRequest) -> HttpResponse:
    require_owner(request)
    period = request.GET.get("period", "")
    period = period if period in PERIODS else "hour"
    refusals = Minute.objects.filter(refused__gt=0, at__gte=timezone.now() - PERIODS[period])
    calibration, latest = in_use(), fits().last()
    context = {
        "now": overview(),
        "periods": PERIODS,
        "period": period,
        "charts": charts(PERIODS[period]),
        "refusals": refusals.order_by("-at")[:_REFUSALS_SHOWN],
        "calibration": calibration,
        "plot": calibration and plot_of(calibration),
        "rejected": latest if latest != calibration else None,
        "published": zip(TERMS, PUBLISHED.coefficients, strict=True),
        "metrics_on": bool(settings.METRICS_TOKEN),
    }
    return render(request, "scaling/operations.html", context)


@login_not_required
@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    offered = token.strip() if scheme.lower() in ("bearer", "token") else ""
    if not (offered and constant_time_compare(offered, settings.METRICS_TOKEN)):
        return HttpResponse(
            'Set AIGENTS_METRICS_TOKEN, and send it as "Authorization: Bearer TOKEN".\n',
            "text/plain; charset=utf-8",
            status=401,
            headers={"WWW-Authenticate": "Bearer"},
        )
    from aigents_site.scaling.metrics import exposition

    return HttpResponse(exposition(), "text/plain; version=0.0.4; charset=utf-8")
