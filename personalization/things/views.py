"""The Things page, and the calendar of its events."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.cache import get_conditional_response
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from aigents_lib.api import LARGEST_ID
from aigents_lib.hashing import hash_bytes
from aigents_lib.requests import UserRequest
from aigents_lib.responses import errors_as_messages
from aigents_lib.users import User
from crawling.images.links import page_image_path
from personalization.feed.cards import site_choices
from personalization.syndication.feeds import open_feed
from personalization.syndication.models import SecretFeed
from personalization.things import catalogue
from personalization.things.catalogue import Thing
from personalization.things.ical import write_calendar
from personalization.things.models import KINDS
from personalization.things.prices import plot_of
from search.item_details import spelled_price
from search.models import Subscription
from search.templatetags.ui import short_url, web_url

PER_PAGE = 60
LABELS = {"product": "Products", "job": "Jobs", "event": "Events"}
FIRST_ORDER = {"product": "-changed", "job": "-seen", "event": "date"}
PRODUCT_ORDERS = {
    "-changed": "Latest change",
    "price": "Cheapest",
    "-price": "Dearest",
    "name": "Name",
}
COLUMNS = {
    "job": {
        "name": "Job",
        "organisation": "Employer",
        "place": "Place",
        "salary": "Salary",
        "date": "Date",
        "seen": "First seen",
    },
    "event": {
        "name": "Event",
        "date": "Date",
        "place": "Place",
        "organisation": "Organiser",
        "price": "Price",
        "seen": "First seen",
    },
}


class FilterForm(forms.Form):
    kind = forms.ChoiceField(choices=list(LABELS.items()), required=False)
    site = forms.IntegerField(required=False, min_value=1, max_value=LARGEST_ID)
    sort = forms.RegexField(rf"^-?({'|'.join(catalogue.ORDERS)})\Z", required=False)

    def chosen(self, name: str) -> Any:
        """Invalid filters are ignored."""
        self.is_valid()
        return self.cleaned_data.get(name) or None


@require_safe
@never_cache
def index(request: UserRequest) -> HttpResponse:
    form, user = FilterForm(request.GET), request.user
    site = form.chosen("site")
    listings = catalogue.listings_of(user, site)
    counts = catalogue.counts_of(listings)
    kind = form.chosen("kind") or next((each for each in KINDS if counts[each]), KINDS[0])
    order = form.chosen("sort") or FIRST_ORDER[kind]
    things = catalogue.in_order(catalogue.things_of(listings, kind), order)
    if kind == "event" and order == "date":
        things.sort(key=lambda thing: thing.is_past)
    page = Paginator(things, PER_PAGE).get_page(request.GET.get("page"))
    sites = site_choices(user)
    names = {pk: short_url(name) for pk, name in sites}
    context: dict[str, Any] = {
        "kinds": [(each, LABELS[each], counts[each]) for each in KINDS],
        "kind": kind,
        "site": site,
        "sites": sites,
        "order": order,
        "page": page,
        "is_cut": len(things) < counts[kind],
    }
    if kind == "product":
        catalogue.load_prices(page)
        names |= _hosts_of_lone_products(user, page)
        context |= {"orders": PRODUCT_ORDERS, "rows": [_product(each, names) for each in page]}
    else:
        columns = _columns(kind, things, order)
        context |= {"columns": columns, "rows": [_row(each, names) for each in page]}
    feeds = user.secret_feeds.filter(topic=None, tag=None, site=site)
    if kind == "event" and (feed := feeds.first()):
        path = reverse("things:calendar", args=[feed.pk, feed.calendar_secret])
        context["calendar"] = request.build_absolute_uri(path)
    return render(request, "things/index.html", context)


def _hosts_of_lone_products(user: User, things: Sequence[Thing]) -> dict[int, str]:
    """The title of a site that is one product would only say the product's name again."""
    shown = {(each.site_id, each.url) for each in things}
    unnamed = Subscription.objects.filter(user=user, name="", pk__in={pk for pk, _ in shown})
    starts = unnamed.filter(depth=0).values_list("pk", "source__url")
    return {pk: urlsplit(url).netloc for pk, url in starts if (pk, url) in shown}


def _row(thing: Thing, sites: dict[int, str]) -> dict[str, Any]:
    fields = thing.fields
    return {
        "thing": thing,
        "url": web_url(thing.url),
        "site": sites.get(thing.site_id, ""),
        "price": _money(fields.get("price"), thing),
    }


def _product(thing: Thing, sites: dict[int, str]) -> dict[str, Any]:
    price, prices = thing.fields.get("price"), [price for _, price in thing.prices]
    before = next((each for each in reversed(prices) if each != price), None)
    lowest = min(prices if price is None else [*prices, price], default=None)
    return _row(thing, sites) | {
        "image": page_image_path(thing.image_url, thing.page_id),
        "old_price": _money(thing.fields.get("old_price"), thing),
        "before": _money(before, thing),
        "change": f"{abs(price / before - 1):.0%}" if price and before else "",
        "has_fallen": bool(price and before and price < before),
        "lowest": _money(lowest, thing),
        "is_lowest": before is not None and price == lowest,
        "plot": plot_of(thing.prices, timezone.now().timestamp()),
    }


def _money(amount: float | None, thing: Thing) -> str:
    return "" if amount is None else spelled_price(amount, thing.fields.get("currency", ""))


def _columns(kind: str, things: list[Thing], order: str) -> list[dict[str, str]]:
    """Without those that no thing fills."""
    filled = {"name", "seen"}.union(*(thing.fields for thing in things))
    directions = {order: "ascending", order[1:]: "descending"}
    return [
        {
            "name": name,
            "label": label,
            "order": f"-{name}" if order == name else name,
            "direction": directions.get(name, ""),
        }
        for name, label in COLUMNS[kind].items()
        if name in filled
    ]


@require_POST
def subscribe(request: UserRequest) -> HttpResponse:
    site = FilterForm(request.POST).chosen("site")
    with errors_as_messages(request):
        open_feed(request.user, site=site)
    return redirect(reverse("things:index", query={"kind": "event", "site": site or ""}))


@login_not_required
@require_safe
def calendar(request: HttpRequest, pk: int, secret: str) -> HttpResponse:
    feeds = SecretFeed.objects.filter(user__is_active=True, topic=None, tag=None)
    feed = feeds.select_related("user", "site__source").filter(pk=pk).first()
    if feed is None or not constant_time_compare(secret, feed.calendar_secret):
        raise Http404
    events = catalogue.things_of(catalogue.listings_of(feed.user, feed.site_id), "event")
    body = write_calendar(str(feed.site or "Aigents events"), events)
    etag = f'"{hash_bytes(body) % 2**64:x}"'
    response = get_conditional_response(request, etag)
    if response is None:
        response = HttpResponse(body, "text/calendar; charset=utf-8")
    response["ETag"], response["Cache-Control"] = etag, "private, no-cache"
    response["X-Robots-Tag"] = "noindex"
    return response
