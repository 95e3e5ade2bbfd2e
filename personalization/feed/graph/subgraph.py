"""The subgraph query, which the page, the downloads and the API all ask."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from personalization.feed.graph.parts import KINDS, Query, Ref, Subgraph
from personalization.feed.graph.relations import relations
from personalization.feed.graph.sight import Sight
from personalization.feed.graph.tracing import trace
from personalization.feed.graph.walking import in_turn, walk

if TYPE_CHECKING:
    from aigents_site.accounts.models import User

TRACING_SECONDS = 3.0


def subgraph(user: "User", query: Query) -> Subgraph:
    """With no seed, it starts from the user."""
    sight = Sight(user)
    current = trace(sight.sources, TRACING_SECONDS)
    seeds = [sight.seed(name) for name in query.seeds] or [Ref("user", user.pk)]
    ways = relations(sight, query)

    def neighbours(node: Ref) -> Iterator[Ref]:
        return in_turn(way.neighbours(node) for way in ways)

    refs, truncated = walk(seeds, neighbours, query.hops, query.max_nodes)
    keys = {kind: {ref.key for ref in refs if ref.kind == kind} for kind in KINDS}
    # Described by what the user may see, whatever a relation may have let through.
    nodes = {node.ref: node for kind in KINDS for node in sight.nodes(kind, keys[kind])}
    edges = [edge for way in ways for edge in way.among(keys)]
    return Subgraph(
        seeds=[seed for seed in dict.fromkeys(seeds) if seed in nodes],
        nodes=[nodes[ref] for ref in refs if ref in nodes],
        edges=[edge for edge in edges if edge.source in nodes and edge.target in nodes],
        truncated=truncated,
        current=current,
    )
