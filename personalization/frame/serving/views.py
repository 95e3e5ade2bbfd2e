"""The public views for a host's visitors: the script, links and banners."""

import gzip
import hashlib
from functools import cache
from pathlib import Path

from django.contrib.auth.decorators import login_not_required
from django.contrib.staticfiles import finders
from django.db.models import F
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.cache import get_conditional_response
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from aigents_lib.errors import BadInputError
from crawling.net.urlnorm import origin_of
from personalization.frame.bots import is_crawler
from personalization.frame.models import Banner, VisitorSession
from personalization.frame.serving.banner_choice import eligible
from personalization.frame.serving.calls import Answer, FrameCall, from_host
from personalization.frame.serving.exposures import count_click, count_exposure, hold_exposure
from personalization.frame.serving.site_search import record_click
from personalization.frame.serving.snapshots import HostSnapshot
from personalization.frame.serving.visits import PageView, rank_banners, record_view

_EMBEDDABLE = {"Cross-Origin-Resource-Policy": "cross-origin", "Access-Control-Allow-Origin": "*"}
_INERT = {"Content-Security-Policy": "default-src 'none'; sandbox"}


@from_host
def visit(call: FrameCall) -> Answer:
    snapshot, path = call.snapshot, call.page()
    host, origin = snapshot.host, origin_of(call.text("url"))
    if call.recorded:
        wanted, counts_now = call.body.get("banner") is not False, call.body.get("banner") != "seen"
        view = record_view(
            snapshot, call.session, path, call.now, banner=wanted, counts_now=counts_now
        )
    elif "preview" in call.body and call.request.user.pk == host.user_id:
        trail = [*filter(None, map(host.own_path, call.text("preview").split())), path]
        view = PageView(None, trail, next(iter(rank_banners(snapshot, trail, [], call.now)), None))
    else:
        view = PageView(None, [path], None)
    links = snapshot.links(view.trail, popular=view.held_back)
    return {
        "session": view.token,
        "links": [snapshot.offer.link(to, origin) for to in links],
        "banner": view.banner_id and _banner_record(snapshot, view.banner_id, view.token, origin),
        "look": {
            "heading": host.heading,
            "search": host.search_label,
            "accent": host.accent,
            "theme": host.theme,
            "placement": host.placement,
        },
    }


@from_host
def click(call: FrameCall) -> Answer:
    """On a search result if the body has a search's `query` or `words`, else on a link."""
    path = call.page()
    if call.text("query") or call.text("words"):
        record_click(call, path)
    elif call.recorded and call.session:
        own = VisitorSession.objects.filter(pk=call.session.id, link_clicks__lt=F("frames"))
        own.update(link_clicks=F("link_clicks") + 1)
    return {}


@from_host
def exposure(call: FrameCall) -> Answer:
    """The banner has come into view, or with `seen` has stayed there for a second."""
    banner_id, snapshot, session = call.body.get("banner"), call.snapshot, call.session
    if type(banner_id) is not int:
        raise BadInputError("banner must be the id that the visit answered.")
    if not (call.recorded and session):
        return {"allowed": False}
    seen = list(map(int, session.banners.split()))
    running = eligible(snapshot.contracts, seen, snapshot.host.banner_memory, call.now)
    step = count_exposure if call.body.get("seen") else hold_exposure
    is_running = any(contract.id == banner_id for contract in running)
    return {"allowed": is_running and step(banner_id, session.id, call.now)}


@login_not_required
@never_cache
@require_safe
def follow_banner(request: HttpRequest, key: str, pk: int) -> HttpResponse:
    banner = get_object_or_404(Banner.objects.defer("image"), pk=pk, host__key=key)
    token = request.GET.get("session")
    if token and request.method == "GET" and not is_crawler(request.headers.get("User-Agent", "")):
        count_click(banner, token, timezone.now())
    return HttpResponseRedirect(banner.target_url)


@login_not_required
@require_safe
def banner_image(request: HttpRequest, key: str, pk: int) -> HttpResponse:
    banner = get_object_or_404(Banner.objects.exclude(image_type=""), pk=pk, host__key=key)
    return _public_file(request, bytes(banner.image), banner.image_type, _INERT, seconds=60)


@login_not_required
@require_safe
def script(request: HttpRequest, key: str, name: str = "frame.js") -> HttpResponse:
    """One file for all hosts. It reads the key from its own address."""
    zipped = "gzip" in request.headers.get("Accept-Encoding", "")
    headers = {"Vary": "Accept-Encoding", **({"Content-Encoding": "gzip"} if zipped else {})}
    return _public_file(request, _script(name, zipped), "text/javascript; charset=utf-8", headers)


def _banner_record(snapshot: HostSnapshot, pk: int, token: str | None, origin: str) -> Answer:
    banner, target = snapshot.banners[pk], snapshot.targets.get(pk)
    page = snapshot.offer.link(target, origin) if target else {}
    return {
        "id": banner.pk,
        "title": banner.title,
        "url": f"{banner.host.base_url}/banners/{banner.pk}/click?session={token or ''}",
        "target_url": banner.target_url,
        "image": banner.image_address,
        "card": page | {"title": banner.title, "image": banner.image_address or page.get("image")},
    }


@cache
def _script(name: str, zipped: bool) -> bytes:
    source = Path(str(finders.find(f"frame/{name}"))).read_bytes()
    return gzip.compress(source, mtime=0) if zipped else source


def _public_file(
    request: HttpRequest, body: bytes, kind: str, headers: dict[str, str], seconds: int = 3600
) -> HttpResponse:
    etag = f'"{hashlib.sha256(body).hexdigest()[:32]}"'
    caching = {"ETag": etag, "Cache-Control": f"public, max-age={seconds}"}
    response = HttpResponse(body, content_type=kind, headers=_EMBEDDABLE | caching | headers)
    return get_conditional_response(request, etag, response=response) or response
