"""The newsfeed as an installable web app: its manifest, service worker and share target."""

import json
import re

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from aigents_lib.requests import UserRequest
from crawling.choices.views import bookmarklet_key

_ADDRESS = re.compile(r"https?://[^\s<>\"]+")


@login_not_required
@require_safe
def manifest(_: HttpRequest) -> HttpResponse:
    icons = [
        {"src": static(f"img/icon-{size}.png"), "sizes": f"{size}x{size}", "type": "image/png"}
        for size in (192, 512)
    ]
    fields = {
        "name": "Aigents",
        "description": "New facts from the sites that you watch",
        "start_url": reverse("feed:index"),
        "display": "standalone",
        "background_color": "#f7f6f2",
        "theme_color": "#0b6b61",
        "icons": icons,
        "share_target": {
            "action": reverse("feed:share"),
            "method": "GET",
            "enctype": "application/x-www-form-urlencoded",
            "params": {"url": "url", "text": "text", "title": "title"},
        },
    }
    return JsonResponse(fields, content_type="application/manifest+json")


@login_not_required
@require_safe
@cache_control(no_cache=True)
def worker(_: HttpRequest) -> HttpResponse:
    """A service worker's scope is its folder, so this stub at the root imports the real one."""
    paths = {
        "feed": reverse("feed:index"),
        "act": reverse("feed:act"),
        "signOut": reverse("accounts:sign-out"),
    }
    script = json.dumps(static("js/offline-worker.js"))
    source = f"const PATHS = {json.dumps(paths)};\nimportScripts({script});\n"
    return HttpResponse(source, content_type="text/javascript")


@require_safe
def share(request: HttpRequest) -> HttpResponse:
    """Saves and fetches nothing, since any page could send a browser here."""
    # Android puts a shared link into the text.
    shared = " ".join(request.GET.get(name, "") for name in ("url", "text", "title"))
    found = _ADDRESS.search(shared)
    if found is None:
        return redirect("crawling:new-site")
    url = found[0] if found[0] == request.GET.get("url") else _out_of_sentence(found[0])
    key = {"key": request.GET["key"]} if "key" in request.GET else {}
    return redirect(reverse("crawling:new-site", query={"url": url, **key}))


@require_safe
def app(request: UserRequest) -> HttpResponse:
    path = reverse("feed:share", query={"key": bookmarklet_key(request.user), "url": ""})
    target = json.dumps(request.build_absolute_uri(path))
    bookmarklet = f"javascript:void(open({target}+encodeURIComponent(location.href)))"
    return render(request, "feed/app.html", {"bookmarklet": bookmarklet})


def _out_of_sentence(url: str) -> str:
    url = url.rstrip(".,;:!?'”’。")
    return url[:-1] if url.endswith(")") and "(" not in url else url
