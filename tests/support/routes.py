"""Every route, for the tests that walk them all. One that takes an id must be added to a table."""

from contextlib import contextmanager

from django.apps import apps
from django.contrib import admin
from django.db import transaction
from django.urls import get_resolver


def under(prefix, rests):
    """`.` is the prefix itself."""
    return [prefix + rest.removeprefix(".") for rest in rests.split()]


PAGES_WITH_IDS = [
    *under("/sites/{site}/", ". pages/ pages/{page}/ settings/ crawl/ pause/ remove/ access/"),
    "/sites/{site}/feed-reader/",
    "/sites/{site}/unmute/",
    *under("/sites/{site}/steps/", ". picture/"),
    *under("/sites/{site}/paths/", ". forget/"),
    *under("/sites/{site}/leads/", ". new/ {lead}/ {lead}/delete/"),
    *under("/sites/{site}/leads/forms/{form}/", ". decide/"),
    "/sites/{site}/notices/dismiss/",
    *under("/sites/{site}/regions/", ". new/ preview/ records/"),
    *under("/sites/{site}/regions/{region}/", ". remove/ accept/"),
    *under("/topics/{topic}/", ". delete/ alerts/ alerts/test/ values/ values.csv publishing/"),
    *under("/sites/tags/{tag}/", ". delete/ alerts/"),
    *under("/search/", "pages/{page}/ live/{live}/ live/{live}/delete/"),
    *under("/people/{trust}/", "accept/ end/"),
    *under("/suggestions/{suggestion}/", "accept/ edit/ dismiss/"),
    *under("/settings/alerts/{channel}/", "test/ pause/ resume/ template/ delete/"),
    *under("/settings/", "alerts/messages/{alert}/retry/ chat/{chat}/unlink/ feeds/{feed}/revoke/"),
    *under("/settings/", "terms/{term}/remove/ tokens/{token}/revoke/"),
    *under("/hosts/{host}/", ". searches/ knowledge/ days.csv import/ setup/ preview/ delete/"),
    *under(
        "/hosts/{host}/", "gain/ banners/ banners/new/ banners/{banner}/ updates/ updates/{update}/"
    ),
    *under("/hosts/{host}/", "reports/paths/ banners/{banner}/delete/"),
    *under("/hosts/{host}/", "searches/reports/queries/ knowledge/reports/rules/"),
    "/search/collections/{collection}/remove/",
    *under("/news/{finding}/", "more-like/ text/ story/ article/"),
    "/pages/{page}/versions/",
]
API_WITH_IDS = [
    *under("/api/v1/sites/{site}/", ". crawl/ access/ lead-order/ forms/ forms/{form}/decide/"),
    "/api/v1/sites/{site}/unmute/",
    *under("/api/v1/sites/{site}/steps/", ". try/"),
    *under("/api/v1/sites/{site}/leads/", ". try/ {lead}/"),
    *under("/api/v1/topics/{topic}/", ". alert-rule/ values/ history/"),
    *under("/api/v1/tags/{tag}/", ". alert-rule/"),
    *under("/api/v1/regions/{region}/", ". accept/ records/"),
    *under("/api/v1/findings/{finding}/", ". feedback/ read/ more-like/"),
    *under("/api/v1/trust/{trust}/", ". accept/"),
    *under("/api/v1/channels/{channel}/", ". test/"),
    *under("/api/v1/alerts/{alert}/", ". retry/"),
    *under("/api/v1/pages/{page}/", "versions/ differences/"),
    *under("/api/v1/suggestions/{suggestion}/", "accept/ dismiss/"),
    *under("/api/v1/hosts/{key}/", ". logs/ reports/days/ updates/"),
    *under("/api/v1/", "search/live/{live}/ feeds/{feed}/ terms/{term}/ banners/{banner}/"),
]
FOR_THE_OPERATOR = under("/settings/users/{user}/", "enable/ disable/")
# Open to whoever has the secret, or once the topic is published.
WITHOUT_THE_SECRET = [
    *under("/alerts/{channel}/", "{finding}/wrong/check/ {finding}/wrong/remove/"),
    *under("/alerts/{channel}/wrong/", "unsubscribe/ confirm/"),
    "/set-password/{user}/wrong/",
    *under("/feeds/{feed}/", "wrong.rss wrong.atom wrong.ics"),
    "/public/{topic}/",
    "/public/{topic}.rss",
    "/public/{topic}.atom",
    "/images/wrong",
]
# What a host shows to every visitor.
FRAME = under(
    "/frame/{key}/",
    "visit search click exposure frame.js search.js banners/{banner}/click banners/{banner}/image",
)
EXPORTS = [
    *under("/settings/export.", "json csv opml"),
    *under("/api/v1/export/", "json/ csv/ opml/"),
]
READER = [
    f"{root}reader/{stream}/{name}"
    for root in ("/", "/api/greader.php/")
    for stream in ("atom", "api/0/stream/contents")
    for name in ("feed/{topic}", "user/-/state/com.google/reading-list")
]


def routes(patterns=None, prefix=""):
    """As `resolve` spells them. Django's admin is for the operator alone."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + (
            str(pattern.pattern).removeprefix("^") if prefix else str(pattern.pattern)
        )
        if not hasattr(pattern, "url_patterns"):
            yield route
        elif route != "admin/":
            yield from routes(pattern.url_patterns, route)


def plain_paths():
    return ["/" + route.strip("^$") for route in routes() if "<" not in route]


def admin_paths():
    """Its index, and for each model the list, the forms and the history of one row."""
    paths = ["/admin/"]
    for model in admin.site._registry:
        app = f"/admin/{model._meta.app_label}/"
        paths += [app, *under(f"{app}{model._meta.model_name}/", ". add/")]
        if row := model._default_manager.order_by("pk").first():
            paths += under(f"{paths[-2]}{row.pk}/", "change/ history/ delete/")
    return list(dict.fromkeys(paths))


def rows():
    models = apps.get_models(include_auto_created=True)
    return {(each, repr(row)) for each in models for row in each._base_manager.values_list()}


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
