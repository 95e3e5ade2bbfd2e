"""The page that adds a site: paste an address, see what is there, and choose."""

from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare, salted_hmac
from django.views.decorators.cache import never_cache

from aigents_lib.errors import AigentsError
from aigents_lib.requests import UserRequest
from aigents_lib.users import User
from crawling.choices.forms import WishForm
from crawling.choices.kinds import names_a_product
from crawling.choices.outlook import outlook_of
from crawling.choices.sight import Sight, Wish, look
from crawling.choices.watching import needs_page, watch
from crawling.images.links import image_path
from crawling.net.chromium import what_is_missing
from crawling.sites import sites_of

SHOWN_FINDINGS = 5
_LITTLE_TEXT = 200  # characters


def bookmarklet_key(user: User) -> str:
    return salted_hmac("aigents.bookmarklet", str(user.pk)).hexdigest()[:20]


@never_cache
def new_site(request: UserRequest) -> HttpResponse:
    """The button that was pressed gives `step`. A GET fetches nothing."""
    form = WishForm(request.user, request.POST or None, initial=request.GET.dict())
    context: dict[str, Any] = {"form": form, "at_once": not form.is_bound and _is_asked(request)}
    step = request.POST.get("step", "correct" if "pick" in request.POST else "watch")
    if form.is_valid():
        wish = form.wish()
        if step in ("watch", "edit"):
            try:
                return _watch(request, wish, edit=step == "edit")
            except AigentsError as error:
                context["problem"] = str(error)
        try:
            context = _seen(request.user, wish, step) | context
        except AigentsError as error:
            form.add_error(None, str(error))
        context["sealed"] = form.sealed_secrets()
    return render(request, "choices/new_site.html", context)


def _is_asked(request: UserRequest) -> bool:
    """Whether the user came with this address. Any page could send a browser here with one."""
    if not request.GET.get("url"):
        return False
    is_own = request.headers.get("Referer", "").startswith(request.build_absolute_uri("/"))
    is_own = is_own or request.headers.get("Sec-Fetch-Site") in ("none", "same-origin")
    return is_own or constant_time_compare(
        request.GET.get("key", ""), bookmarklet_key(request.user)
    )


def _watch(request: UserRequest, wish: Wish, *, edit: bool) -> HttpResponse:
    user = request.user
    is_first = not sites_of(user).exists()
    sight = look(user, wish, fresh=False) if needs_page(wish) else None
    site, topic, choice, notice = watch(user, wish, sight)
    said = " ".join(filter(None, [choice.label, {"below": wish.below}.get(choice.asks)]))
    name = sight.title if sight else site.title
    messages.success(request, f"Watching {name[:100]}: {said[0].lower()}{said[1:]}. {notice}")
    if edit and topic:
        return redirect("search:topic", topic.pk)
    return redirect("/") if is_first else redirect("crawling:site", site.pk)


def _seen(user: User, wish: Wish, step: str) -> dict[str, Any]:
    sight = look(user, wish, fresh=step == "look")
    # A correction can make it another kind of page.
    if step == "correct" or all(wish.choice != choice.name for choice in sight.choices):
        keeps = any(wish.choice == choice.name != "text" for choice in sight.own)
        wish = wish if keeps else replace(wish, choice=sight.own[0].name)
    context = {"sight": sight, "wish": wish, "no_browser": what_is_missing()}
    if sight.obstacle:
        return context
    lacks_price = not sight.product and names_a_product(sight.url)
    picks = sight.picks() if step == "picks" or (step == "look" and lacks_price) else None
    return (
        context
        | _outlook(sight, wish)
        | {
            "image": _image(sight),
            "is_bare": not sight.document.items and len(sight.document.main_text) < _LITTLE_TEXT,
            "picking": picks is not None,
            "is_product": sight.product or lacks_price,
            "prices": [each for each in picks or () if each["role"] == "price"],
            "lists": [each for each in picks or () if each["role"] == "records"],
        }
    )


def _outlook(sight: Sight, wish: Wish) -> dict[str, Any]:
    asks = sight.chosen(wish).asks
    if asks and wish.choice != "subject" and not getattr(wish, asks):
        return {"prompt": "Type an amount." if asks == "below" else "Type a word or two."}
    try:
        outlook = outlook_of(sight, wish)
    except AigentsError as error:
        return {"problem": str(error)}
    shown = outlook.findings[:SHOWN_FINDINGS]
    return {"outlook": outlook, "findings": shown, "more": len(outlook.findings) - len(shown)}


def _image(sight: Sight) -> str:
    """Our copies of images are fetched without a user's proxy, so such a page shows none."""
    url = sight.product.image if sight.product else ""
    return image_path(url) if url and sight.reader.credentials is None else ""
