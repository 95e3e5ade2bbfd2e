"""Each site's own pages."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from aigents_lib.requests import UserRequest
from aigents_lib.responses import confirmation, repeatable
from crawling import activity
from crawling.forms import SiteSettingsForm
from crawling.models import Site
from crawling.sites import remove_site, request_crawl, sites_of, update_site
from search.forms import changes, errors_shown_on, typed
from search.models import Page, PageQuerySet, Subscription, Topic
from search.muted import muted_texts, unmute

PER_PAGE = 50
BLOCKS_PER_PAGE = 500
SHOWN_FAILURES = 5
SHOWN_ITEMS = 120
FAILED = Q(gone=False) & ~Q(error="")
GONE = Q(gone=True) & ~Q(error="")


def site_overview(request: UserRequest, pk: int) -> HttpResponse:
    site = _site(request, pk)
    pages = _pages(site)
    reports = activity.recent_crawls(site)
    found = dict(
        site.findings.shown()
        .filter(former_topic=None)
        .order_by()
        .values_list("topic")
        .annotate(Count("pk"))
    )
    topics = Topic.objects.filter(
        Q(everywhere=True) | Q(pk__in=site.topics.values("pk")), user=request.user
    )
    context = {
        "site": site,
        "busy": activity.is_busy(site),
        "overdue": activity.is_overdue(site),
        "stored": pages.readable().count(),
        "findings": sum(found.values()),
        "topics": [(topic, found.get(topic.pk, 0)) for topic in topics.order_by("pk")[:PER_PAGE]],
        "topic_count": topics.count(),
        "reports": reports,
        "muted": muted_texts(site),
        "charts": activity.crawl_charts(reports) if len(reports) > 1 else {},
        "failures": pages.filter(FAILED).order_by("-checked_at")[:SHOWN_FAILURES],
        "failure_count": pages.filter(FAILED).count(),
        "image_failures": activity.image_failures(site)[:SHOWN_FAILURES],
    }
    return render(request, "crawling/site.html", context)


def site_pages(request: UserRequest, pk: int) -> HttpResponse:
    site = _site(request, pk)
    show = typed(request, "show")
    kinds = {"failed": _pages(site).filter(FAILED), "gone": _pages(site).filter(GONE)}
    pages = kinds.get(show, _pages(site).readable())
    if query := typed(request, "q"):
        pages = pages.filter(Q(title__icontains=query) | Q(url__icontains=query))
    paginator = Paginator(pages.order_by("-changed_at", "pk"), PER_PAGE)
    page = paginator.get_page(request.GET.get("page"))
    context = {"site": site, "page": page, "query": query, "show": show if show in kinds else ""}
    return render(request, "crawling/site_pages.html", context)


def stored_page(request: UserRequest, pk: int, page_pk: int) -> HttpResponse:
    site = _site(request, pk)
    stored = get_object_or_404(_pages(site).defer(None), pk=page_pk)
    document = stored.document
    main = [block for block in document.blocks if not (block.chrome or block.doubtful)]
    around = [block for block in document.blocks if block.chrome or block.doubtful]
    context = {
        "site": site,
        "stored": stored,
        "document": document,
        "items": document.items[:SHOWN_ITEMS],
        "blocks": Paginator(main, BLOCKS_PER_PAGE).get_page(request.GET.get("page")),
        "around": around[:BLOCKS_PER_PAGE],
        "around_count": len(around),
    }
    return render(request, "crawling/stored_page.html", context)


def site_settings(request: UserRequest, pk: int) -> HttpResponse:
    site = _site(request, pk)
    # A model form writes into its instance, and the heading must not show a refused name.
    form = SiteSettingsForm(request.POST or None, instance=_site(request, pk))
    if form.is_valid():
        with errors_shown_on(form):
            update_site(site, **changes(form))
            messages.success(request, "Settings saved.")
            return redirect("crawling:site", site.pk)
    return render(request, "crawling/site_settings.html", {"site": site, "form": form})


@repeatable
@require_POST
def crawl_site(request: UserRequest, pk: int) -> HttpResponse:
    site = _site(request, pk)
    request_crawl(site, full="full" in request.POST)
    return _back(request, site)


@require_POST
def fetch_as_feed(request: UserRequest, pk: int) -> HttpResponse:
    return _back(request, update_site(_site(request, pk), feed_reader=True))


@require_POST
def pause_site(request: UserRequest, pk: int) -> HttpResponse:
    site = _site(request, pk)
    update_site(site, paused="resume" not in request.POST)
    return _back(request, site)


@require_POST
def unmute_site(request: UserRequest, pk: int) -> HttpResponse:
    unmute(_site(request, pk))
    messages.success(request, "Unmuted. Text that goes on flipping is muted again.")
    return redirect("crawling:site", pk)


def confirm_removal(request: UserRequest, pk: int) -> HttpResponse:
    site = _site(request, pk)
    if request.method == "POST":
        title = site.title
        remove_site(site, checked_too="checked_too" in request.POST)
        messages.success(request, f"Removed {title}.")
        return redirect("crawling:sites")
    question = f"Remove {site.title}?"
    effect = (
        f"Its findings ({site.findings.count():,}) and its settings are deleted for "
        "good, except findings that you checked. Your topics stay. To keep everything and stop "
        "checking it, pause it instead."
    )
    back = reverse("crawling:site", args=[pk])
    return confirmation(request, question, effect, "Remove the site", back, keeps_checked=True)


def _sites(request: UserRequest) -> QuerySet[Site]:
    return sites_of(request.user).defer(*activity.BULKY)


def _site(request: UserRequest, pk: int) -> Site:
    return get_object_or_404(_sites(request), pk=pk)


def _pages(site: Site) -> PageQuerySet:
    """The pages within this site's limits. Another user may crawl the same source further."""
    pages = Page.objects.filter(source_id=site.source_id).defer("content", "links")
    pages = pages.open_to(Subscription.objects.filter(pk=site.pk))
    if site.depth is not None:
        pages = pages.filter(depth__lte=site.depth)
    return pages if site.whole_site else pages.filter(Q(outside=False) | Q(listed=True))


def _back(request: UserRequest, site: Site) -> HttpResponse:
    target = request.POST.get("next", "")
    if target.startswith("/") and url_has_allowed_host_and_scheme(target, allowed_hosts=None):
        return redirect(target)
    return redirect("crawling:site", site.pk)
