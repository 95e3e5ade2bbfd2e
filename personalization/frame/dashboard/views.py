"""The list of a user's hosts, the pages on which one is set up, and its reports."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.clickjacking import xframe_options_sameorigin

from aigents_lib.csvfiles import csv_response
from aigents_lib.requests import UserRequest
from aigents_lib.responses import confirmation, repeatable
from crawling.net.urlnorm import normalise
from personalization.frame.banners import delete_banner
from personalization.frame.dashboard.diagram import draw
from personalization.frame.dashboard.forms import BannerForm, HostForm, LogForm, NewHostForm
from personalization.frame.dashboard.gain import gains_of
from personalization.frame.dashboard.intervals import FEWEST_VISITS
from personalization.frame.dashboard.reports import REPORTS, Day, ReportData, plain
from personalization.frame.hosts import (
    add_host,
    hosts_of,
    known_pages,
    pages_of,
    remove_host,
    site_of,
    update_host,
)
from personalization.frame.logs.importer import import_log
from personalization.frame.models import Banner, Host
from personalization.frame.serving.offer import offer_of
from personalization.frame.tasks import request_update
from personalization.frame.updates.runner import KEPT_UPDATES
from personalization.frame.updates.triggers import HOURS, TRIGGERS, fired, quiet_start
from search.forms import errors_shown_on, typed

PERIODS = {"7": "7 days", "30": "30 days", "365": "Year", "0": "All"}
SHOWN_ROWS = 10
ROWS_A_PAGE = 100
MAX_POINTS = 120


def own_host(request: UserRequest, pk: int) -> Host:
    return get_object_or_404(hosts_of(request.user), pk=pk)


def host_list(request: UserRequest) -> HttpResponse:
    form = NewHostForm(request.POST or None)
    if form.is_valid():
        with errors_shown_on(form):
            return redirect("frame:setup", add_host(request.user, form.cleaned_data["url"]).pk)
    hosts = hosts_of(request.user).select_related("generation").annotate(visited=Count("visits"))
    return render(request, "frame/hosts.html", {"hosts": hosts, "form": form})


def setup(request: UserRequest, pk: int) -> HttpResponse:
    # The form writes to its instance, and the page's header must show what is stored.
    host = own_host(request, pk)
    form = HostForm(request.POST or None, instance=own_host(request, pk))
    if form.is_valid():
        with errors_shown_on(form):
            saved = update_host(own_host(request, pk), **form.cleaned_data)
            messages.success(request, "Saved. Visitors see it from their next page on.")
            for doubt in known_pages(saved).doubts():
                messages.warning(request, doubt)
            return redirect("frame:setup", pk)
    return render(
        request, "frame/setup.html", {"host": host, "form": form, "known": known_pages(host)}
    )


@xframe_options_sameorigin
def preview(request: UserRequest, pk: int) -> HttpResponse:
    """A blank page that carries the real tag, for a visit that the owner makes up."""
    host = own_host(request, pk)
    typed_pages = typed(request, "visit").split()[-20:]
    pages = [normalise(page, host.url) or "" for page in typed_pages] or [host.url]
    context = {"host": host, "visit": " ".join(pages), "own": all(map(host.own_path, pages))}
    return render(request, "frame/preview.html", context)


def delete(request: UserRequest, pk: int) -> HttpResponse:
    host = own_host(request, pk)
    if request.method == "POST":
        remove_host(host)
        return redirect("frame:hosts")
    question = f"Remove the frame from {host.url}?"
    effect = "Its visits, queries and banners are deleted, and its tag shows nothing."
    return confirmation(request, question, effect, "Remove", reverse("frame:setup", args=[pk]))


def banner_list(request: UserRequest, pk: int) -> HttpResponse:
    host = own_host(request, pk)
    banners = host.banners.defer("image").order_by("-pk")
    offer = offer_of(host) if banners else None
    waiting = {
        each.pk for each in banners if offer and offer.is_sold_out(each.target_path(offer.pages))
    }
    context = {"host": host, "banners": banners, "sold_out": waiting}
    return render(request, "frame/banners.html", context)


def edit_banner(request: UserRequest, pk: int, banner_id: int | None = None) -> HttpResponse:
    host = own_host(request, pk)
    banner = get_object_or_404(host.banners, pk=banner_id) if banner_id else Banner(host=host)
    form = BannerForm(request.POST or None, request.FILES or None, instance=banner)
    if form.is_valid():
        with errors_shown_on(form):
            form.store()
            return redirect("frame:banners", pk)
    return render(request, "frame/banner.html", {"host": host, "banner": banner, "form": form})


def remove_banner(request: UserRequest, pk: int, banner_id: int) -> HttpResponse:
    banner = get_object_or_404(own_host(request, pk).banners, pk=banner_id)
    if request.method == "POST":
        delete_banner(banner)
        return redirect("frame:banners", pk)
    effect = f"Its counts go with it. Exposures: {banner.shown:,}. Clicks: {banner.clicks:,}."
    back = reverse("frame:banner", args=[pk, banner_id])
    return confirmation(request, f"Delete the banner “{banner}”?", effect, "Delete", back)


@repeatable
def updates(request: UserRequest, pk: int, update_id: int | None = None) -> HttpResponse:
    host = own_host(request, pk)
    past = host.updates.order_by("-pk")
    update = get_object_or_404(past, pk=update_id) if update_id else past.first()
    if host.update_wanted and not update_id and not (update and update.state == "running"):
        update = None  # the last one's "Done" would pass for the answer
    if request.method == "POST":
        request_update(host, crawl="stored" not in request.POST)
        return redirect("frame:updates", pk)
    start, firing = quiet_start(host), fired(host)
    context = {
        "host": host,
        "update": update,
        "awaited": host.update_wanted and not update_id,
        "past": past,
        "kept": KEPT_UPDATES,
        "picture": draw(update),
        "schedule": site_of(host).schedule,
        "pages": pages_of(host).count(),
        "unlisted": pages_of(host).filter(noindex=True).count(),
        "quiet": f"{start:02}:00 to {(start + HOURS) % 24:02}:00",
        "triggers": [(trigger, name in firing) for name, trigger in TRIGGERS.items()],
    }
    return render(request, "frame/updates.html", context)


def import_visits(request: UserRequest, pk: int) -> HttpResponse:
    host = own_host(request, pk)
    form = LogForm(request.POST, request.FILES) if request.method == "POST" else LogForm()
    if form.is_valid():
        upload = form.cleaned_data["log"]
        with errors_shown_on(form):
            imported = import_log(host, upload.file, upload.name)
            if imported.added:
                request_update(host, crawl=False)
            messages.success(request, str(imported))
            return redirect("frame:host", pk)
    return render(request, "frame/import.html", {"host": host, "form": form})


def overview(request: UserRequest, pk: int) -> HttpResponse:
    data, context = _context(request, pk, ["entries", "exits", "paths"])
    days = data.days
    # A long period is drawn in runs of several days.
    run = -(-len(days) // MAX_POINTS) or 1
    points = [_summed(days[at : at + run]) for at in range(0, len(days), run)]
    frames, clicks = sum(day.frames for day in days), sum(day.link_clicks for day in days)
    rates = [(day, round(100 * taken / shown, 1)) for day, _, shown, taken in points if shown]
    context |= {
        "visits": sum(day.visits for day in days),
        "depth": sum(map(len, data.trails)) / max(len(data.trails), 1),
        "click_rate": clicks / frames if frames else None,
        "searches": data.queries.count(),
        "visits_title": "Visits a day" if run == 1 else f"Visits in each {run} days",
        "visits_series": {"Visits": [point[:2] for point in points]},
        "clicks_series": {"Click rate": rates} if len(rates) > 1 else None,
    }
    return render(request, "frame/overview.html", context)


def gain(request: UserRequest, pk: int) -> HttpResponse:
    data, context = _context(request, pk, [])
    context |= {"gains": gains_of(data.visits), "fewest": FEWEST_VISITS}
    return render(request, "frame/gain.html", context)


def searches(request: UserRequest, pk: int) -> HttpResponse:
    _, context = _context(request, pk, ["queries", "unanswered"])
    return render(request, "frame/searches.html", context)


def knowledge(request: UserRequest, pk: int) -> HttpResponse:
    data, context = _context(request, pk, ["concepts", "patterns", "rules"])
    context["blend"] = data.knowledge.blend if data.host.parts else None
    return render(request, "frame/knowledge.html", context)


def whole_report(request: UserRequest, pk: int, name: str) -> HttpResponse:
    if name not in REPORTS:
        raise Http404
    data, context = _context(request, pk, [])
    rows = list(REPORTS[name].read(data))
    page = Paginator(rows, ROWS_A_PAGE).get_page(request.GET.get("page"))
    context |= {"table": _table(name, data, rows, list(page)), "page": page}
    return render(request, "frame/report.html", context)


def export(request: UserRequest, pk: int, name: str) -> HttpResponse:
    if name not in REPORTS:
        raise Http404
    report, (data, _) = REPORTS[name], _context(request, pk, [])
    rows = (map(plain, row) for row in report.read(data))
    return csv_response(f"{name}.csv", list(report.columns), rows)


def _summed(days: list[Day]) -> Day:
    _, visits, frames, clicks = zip(*days, strict=True)
    return Day(days[0].date, sum(visits), sum(frames), sum(clicks))


def _context(request: UserRequest, pk: int, names: list[str]) -> tuple[ReportData, dict[str, Any]]:
    host, period = own_host(request, pk), request.GET.get("days")
    if period not in PERIODS:
        period = "30" if ReportData(host, 30).visits.exists() else "0"
    data = ReportData(host, int(period))
    context: dict[str, Any] = {
        "host": host,
        "period": period,
        "periods": PERIODS,
        "reports": REPORTS,
    }
    for name in names:
        rows = list(REPORTS[name].read(data))
        shown = rows[: SHOWN_ROWS * (1 + REPORTS[name].learned)]
        context[name] = _table(name, data, rows, shown)
    return data, context


def _table(
    name: str, data: ReportData, rows: Sequence[Any], shown: Sequence[Any]
) -> dict[str, Any]:
    report = REPORTS[name]
    kinds = list(report.columns.values())
    labels = [column.replace("_", " ") for column in report.columns]
    return {
        "name": name,
        "title": report.title,
        "columns": list(zip(labels, kinds, strict=True)),
        "rows": [list(zip(labels, kinds, row, strict=True)) for row in shown],
        "count": len(rows),
        "learned": report.learned,
        "limit": report.limit(data, len(rows)),
        "most": max((row[kinds.index("bar")] for row in rows if "bar" in kinds), default=1),
    }
