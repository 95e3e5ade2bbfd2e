"""Edges between pages. A link names an address, and ends at the user's page that is or was there.

Where that page has moved, the link also ends at the page that it moved to.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from django.db.models import F, QuerySet

from personalization.feed.graph.models import PageLink, Trace
from personalization.feed.graph.parts import Edge, Keys, Query, Ref
from personalization.feed.graph.sight import Sight

_MOST_MOVES = 5
_AT_ONCE = 5000


class _End(NamedTuple):
    page: int
    first_seen: datetime
    gone_at: datetime | None


Ends = dict[int, list[_End]]  # by address


class Links:
    def __init__(self, sight: Sight, query: Query) -> None:
        self._query = query
        self._sources = sight.sources
        self._traces = Trace.objects.filter(page__source__in=sight.sources)

    def neighbours(self, node: Ref) -> Iterator[Ref]:
        if node.kind != "page":
            return
        outgoing = PageLink.objects.filter(page=int(node.key))
        named = outgoing.values_list("address", flat=True)
        addresses = sorted({stop for address in named for stop in self._route(address)})
        ends = self._ends(
            self._traces.filter(address__in=addresses[at : at + _AT_ONCE])
            for at in range(0, len(addresses), _AT_ONCE)
        )
        yield from sorted(edge.target for edge in self._edges(outgoing, ends))
        ends = self._ends([self._traces.filter(page=int(node.key))])
        aliases = [address for address in self._moves if ends.keys() & self._route(address)]
        incoming = PageLink.objects.filter(
            address__in=[*ends, *aliases], page__source__in=self._sources
        )
        yield from (edge.source for edge in self._edges(incoming, ends))

    def among(self, keys: Keys) -> Iterator[Edge]:
        ids = [int(key) for key in keys["page"]]
        ends = self._ends([self._traces.filter(page__in=ids)])
        return self._edges(PageLink.objects.filter(page__in=ids), ends)

    @cached_property
    def _moves(self) -> dict[int, int]:
        moved = self._traces.exclude(leads_to=F("address"))
        return dict(moved.values_list("address", "leads_to"))

    def _route(self, address: int) -> list[int]:
        route = [address]
        while route[-1] in self._moves and len(route) <= _MOST_MOVES:
            route.append(self._moves[route[-1]])
        return route

    def _ends(self, batches: Iterable[QuerySet[Trace]]) -> Ends:
        ends = defaultdict(list)
        for traces in batches:
            rows = traces.exclude(page__text_hash=0)
            for row in rows.values_list("address", "page", "page__first_seen_at", "gone_at"):
                ends[row[0]].append(_End(*row[1:]))
        return ends

    def _edges(self, links: QuerySet[PageLink], ends: Ends) -> Iterator[Edge]:
        """An edge lasts while both the link and the page that it ends at are there."""
        rows = links.order_by("pk").values_list("page", "address", "first_seen_at", "last_seen_at")
        seen = set()
        for page, address, first, last in rows:
            for end in (end for stop in self._route(address) for end in ends.get(stop, ())):
                begun = max(first, end.first_seen)
                ended = min(filter(None, (last, end.gone_at)), default=None)
                edge = Edge("links", Ref("page", page), Ref("page", end.page), begun, ended)
                real = page != end.page and (ended is None or begun < ended)
                if real and edge not in seen and self._query.spans(edge):
                    seen.add(edge)
                    yield edge
