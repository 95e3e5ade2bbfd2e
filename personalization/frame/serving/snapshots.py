"""What a web process holds in memory for a host: read once for each revision of the host."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from personalization.frame.models import Banner, Host
from personalization.frame.paths import loose, path_of
from personalization.frame.serving.banner_choice import Contract
from personalization.frame.serving.offer import Offer, offer_of
from personalization.frame.serving.queries import HostVersion

if TYPE_CHECKING:
    from personalization.frame.serving.recommender import Recommender

MAX_HOSTS = 64
DEFAULT_LINKS = 60
_loading = threading.Lock()


@dataclass(frozen=True)
class HostSnapshot:
    host: Host
    offer: Offer
    banners: dict[int, Banner]
    targets: dict[int, str]  # the path of each banner's page, if that is on offer
    contracts: list[Contract]
    recommender: "Recommender | None"

    @property
    def titles(self) -> dict[str, str]:
        """Of every page that may be found, by path."""
        return self.offer.titles

    def links(self, trail: Sequence[str], *, popular: bool = False) -> list[str]:
        """The pinned paths, then the learned or the popular ones, or else the topmost pages."""
        count, links = self.host.link_count, self.offer.pinned
        if self.recommender is None:
            links = links + self.offer.others[:DEFAULT_LINKS]
        if links:
            seen = {loose(path) for path in trail}
            seen |= {loose(path.partition("?")[0]) for path in trail if path not in self.titles}
            links = list({loose(path): path for path in links if loose(path) not in seen}.values())
        if self.recommender:
            room = count - len(links)
            # One more is ranked, to take the place of the start page.
            learned = self.recommender.links(trail, room + (room > 0), popular=popular)
            links = links + (learned if popular else self._preferred(learned, room, trail[-1]))
        return links[:count]

    def _preferred(self, paths: list[str], count: int, here: str) -> list[str]:
        """Every visitor knows the way to the start page, and one at a product wants products.

        Those only move up, since an unrelated product must not displace a related article.
        """
        home, is_product = loose(path_of(self.host.url)), self.offer.is_product
        best = sorted(paths, key=lambda to: loose(to) == home)[:count]
        return sorted(best, key=lambda to: is_product(here) > is_product(to))


_snapshots: dict[str, HostSnapshot] = {}


def snapshot_of(key: str, version: HostVersion) -> HostSnapshot:
    """While one thread loads a new generation, the others go on answering from the old one.

    For any other change they wait: a new banner or a dead page holds from the next request on.
    """
    held, revision = _snapshots.get(key), version.revision
    if held and held.host.revision == revision:
        return held
    only_swapped = (
        held is not None
        and held.host.revision + 1 == revision
        and held.host.generation_id != version.generation_id
    )
    if not _loading.acquire(blocking=not only_swapped) and held:
        return held
    try:
        held = _snapshots.get(key)
        if held is None or held.host.revision != revision:
            held = _snapshots[key] = _load(key, held)
            if len(_snapshots) > MAX_HOSTS:
                del _snapshots[next(other for other in _snapshots if other != key)]
        return held
    finally:
        _loading.release()


def _load(key: str, before: HostSnapshot | None) -> HostSnapshot:
    host = Host.objects.select_related("generation").get(key=key)
    offer = offer_of(host)
    stored = host.banners.defer("image").order_by("pk")
    banners = {banner.pk: banner for banner in stored if banner.status in ("running", "scheduled")}
    paths = {pk: banner.target_path(offer.pages) for pk, banner in banners.items()}
    contracts = [
        _contract(banners[pk], to) for pk, to in paths.items() if not offer.is_sold_out(to)
    ]
    offered = {*offer.pinned, *offer.others}
    targets = {pk: path for pk, path in paths.items() if path in offered}
    recommender = None
    if host.parts:
        from personalization.frame.serving.recommender import Recommender

        recommender = Recommender(
            host, set(offer.others), banners.values(), before.recommender if before else None
        )
    return HostSnapshot(host, offer, banners, targets, contracts, recommender)


def _contract(banner: Banner, target: str) -> Contract:
    starts_at = banner.starts_at or banner.created_at
    own = loose(target) if target else None
    return Contract(banner.pk, banner.exposures, starts_at, banner.ends_at, own)
