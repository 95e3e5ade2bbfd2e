"""A site's headers, cookies, password, proxy and steps, and whether its pages are drawn."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal
from urllib.parse import urljoin, urlsplit

from django.db import transaction
from django.db.models import Q

from aigents_lib.crypto import seal, unseal
from aigents_lib.errors import BadInputError
from aigents_lib.prepared import fetch, has_rows
from aigents_lib.users import User
from crawling.download.scope import Scope
from crawling.leads.models import Access
from crawling.models import Schedule, Site
from crawling.net.chromium import what_is_missing
from crawling.net.messages import Credentials
from crawling.net.proxies import Proxy, parse_proxy
from crawling.net.steps import Step
from crawling.net.urlnorm import host_of, origin_of
from crawling.sites import make_own, request_crawl
from search.models import Source, lock_sources

SECRETS = ("headers", "cookies", "basic", "proxy")
LONGEST_SECRET = 16_000

Rendering = Literal["always", "auto", "never"]

_NAME = re.compile(r"[\w!#$%&'*+.^`|~\[\]-]+", re.ASCII)


def access_of(site: Site) -> Access:
    return Access.objects.filter(site=site).first() or Access(site=site)


def credentials_for(source: Source) -> Credentials | None:
    """Raises WorkFailedError if they were sealed with another key."""
    is_own = source.private or source.owner_id is not None
    accesses = fetch(Access.objects, site__source=source.pk) if is_own else []
    return credentials_of(accesses[0], source) if accesses else None


def credentials_of(access: Access, source: Source) -> Credentials | None:
    if not _has_credentials(access):
        return None
    return Credentials(
        access.origin,
        unseal(access.headers) if access.headers else {},
        unseal(access.cookies) if access.cookies else {},
        tuple(unseal(access.basic)) if access.basic else None,
        proxy_of(access),
        tuple(map(_step, access.steps)),
        _entrances(source) if access.steps else (),
    )


def save_access(access: Access, origin: str) -> None:
    access.origin = origin if _has_credentials(access) else ""
    access.save()


def proxy_of(access: Access) -> Proxy | None:
    return parse_proxy(unseal(access.proxy)) if access.proxy else None


def proxy_credentials(user: User, url: str) -> Credentials | None:
    """Only the proxy, if one of the user's sites on that host has one."""
    host = host_of(url).removeprefix("www.")
    for access in Access.objects.filter(site__user=user).exclude(proxy="").order_by("pk"):
        if host_of(access.origin).removeprefix("www.") == host:
            return Credentials(access.origin, proxy=proxy_of(access))
    return None


def typed_credentials(
    url: str, known: Credentials | None, cookies: str, basic: tuple[str, str] | None, proxy: str
) -> Credentials | None:
    """The known ones, with what is typed for an address and not yet stored."""
    if not (cookies or basic or proxy):
        return known
    known = known or Credentials(origin_of(url))
    if basic:
        _basic(*basic)
    origin = origin_of(url) if cookies or basic else known.origin
    return replace(
        known,
        origin=origin,
        headers=known.headers if known.origin == origin_of(url) else {},
        cookies=_cookies(cookies) or known.cookies,
        basic=basic or known.basic,
        proxy=parse_proxy(proxy) if proxy else known.proxy,
        steps=known.steps if known.origin == origin else (),
    )


def site_entering(user: User, url: str) -> Site | None:
    """The user's site whose credentials or browser setting apply to an address: the nearest."""
    origin = origin_of(url)
    drawn = Q(render=True, site__source__url__startswith=f"{origin}/")
    fitting = Access.objects.filter(Q(origin=origin) | drawn, site__user=user).order_by("pk")

    def nearness(access: Access) -> tuple[bool, int]:
        folder = urljoin(urlsplit(access.site.url).path, ".")
        return access.origin == origin, len(folder) * urlsplit(url).path.startswith(folder)

    nearest = max(fitting.select_related("site__source"), key=nearness, default=None)
    return nearest.site if nearest else None


def sites_entering(user: User, urls: Sequence[str]) -> dict[str, Site | None]:
    """As `site_entering`, with one query for an origin that the user has no such site on."""
    origins = {origin_of(url) for url in urls}
    entered = {origin for origin in origins if site_entering(user, f"{origin}/")}
    return {url: site_entering(user, url) for url in urls if origin_of(url) in entered}


def may_draw(source: Source) -> bool:
    return has_rows(Site.objects, source=source.pk, browser=True)


def rendering_of(site: Site) -> Rendering:
    return "always" if access_of(site).render else "auto" if site.browser else "never"


def renders(source: Source) -> bool:
    is_own = source.owner_id is not None
    return is_own and has_rows(Access.objects, site__source=source.pk, render=True)


def scope_of(source: Source) -> Scope:
    notes = Schedule.objects.filter(source=source).values_list("notes", flat=True).first()
    return Scope.of(source.url, (notes or {}).get("reached", source.url))


def origin_for(site: Site) -> str:
    """The origin that gets the credentials. A redirect may add TLS or www, but no other host."""
    if kept := access_of(site).origin:
        return kept
    typed, reached = Scope.of(site.url, site.url), scope_of(site.source).origin
    same_site = typed.locate(reached + "/") is not None
    weaker = typed.origin.startswith("https:") and reached.startswith("http:")
    return reached if same_site and not weaker else typed.origin


@transaction.atomic
def set_credentials(
    site: Site,
    *,
    headers: str | None = None,
    cookies: str | None = None,
    basic: tuple[str, str] | None = None,
    proxy: str | None = None,
) -> None:
    """None keeps what is stored, and an empty value removes it."""
    given = {
        "headers": None if headers is None else _headers(headers),
        "cookies": None if cookies is None else _cookies(cookies),
        "basic": None if basic is None else _basic(*basic),
        "proxy": proxy and parse_proxy(proxy.strip()).url,
    }
    changes = {name: seal(v) if v else "" for name, v in given.items() if v is not None}
    if not changes:
        return
    lock_sources([site.source_id])
    access, origin = access_of(site), origin_for(site)
    for name, sealed in changes.items():
        setattr(access, name, sealed)
    if any(changes.values()):
        make_own(site, private=True)
    save_access(access, origin)
    request_crawl(site, full=True)


@transaction.atomic
def set_rendering(site: Site, rendering: Rendering) -> None:
    if rendering == rendering_of(site):
        return
    always = rendering == "always"
    if always and (missing := what_is_missing()):
        raise BadInputError(missing)
    Site.objects.filter(pk=site.pk).update(browser=rendering != "never")
    make_own(site)
    if always != access_of(site).render:
        Access.objects.update_or_create(site=site, defaults={"render": always})
    request_crawl(site, full=True)


def _has_credentials(access: Access) -> bool:
    return bool(access.steps) or any(getattr(access, name) for name in SECRETS)


def _step(entry: dict[str, Any]) -> Step:
    value = unseal(entry["sealed"]) if "sealed" in entry else entry["value"]
    return Step(entry["action"], entry["target"], value, entry["optional"])


def _entrances(source: Source) -> tuple[str, ...]:
    moved = Schedule.objects.filter(source=source).exclude(moved_to="")
    return (source.url, *moved.values_list("moved_to", flat=True))


def _headers(text: str) -> dict[str, str]:
    return _pairs(text, "header", r"[\r\n]+", ":", "Name: value, one on each line")


def _cookies(text: str) -> dict[str, str]:
    text = re.sub(r"(?i)^\s*cookie:", "", text)
    return _pairs(text, "cookie", r"[\r\n;]+", "=", "name=value; other=value")


def _pairs(text: str, what: str, between: str, sign: str, example: str) -> dict[str, str]:
    if len(text) > LONGEST_SECRET:
        raise BadInputError(f"The {what}s may have {LONGEST_SECRET:,} characters.")
    pairs = {}
    entries = [each for each in re.split(between, text.lstrip("\ufeff")) if each.strip()]
    for number, entry in enumerate(entries, 1):
        name, signed, value = (part.strip() for part in entry.partition(sign))
        named = _NAME.fullmatch(name) and (what == "cookie" or not {"[", "]"} & set(name))
        if not (signed and named and value.isprintable()):
            # The entry is not quoted: it is a secret.
            raise BadInputError(f"{what.capitalize()} {number} cannot be read. Write {example}.")
        pairs[name] = value
    return pairs


def _basic(name: str, password: str) -> list[str]:
    if ":" in name or not f"{name}{password}".isprintable() or len(name + password) > 1000:
        raise BadInputError(
            "The user name cannot hold a colon, and with the password it must be one line "
            "of at most 1,000 characters."
        )
    return [name, password] if name or password else []
