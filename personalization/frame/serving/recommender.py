"""Recommends links for a visit, and scores banners against it, from a host's generation."""

from collections.abc import Iterable, Sequence, Set

import numpy as np

from personalization.frame.knowledge import Knowledge
from personalization.frame.mining.candidates import most_popular, recommend
from personalization.frame.models import Banner, Host
from personalization.frame.serving.banner_fit import BannerFits


class Recommender:
    def __init__(
        self, host: Host, offered: Set[str], banners: Iterable[Banner], before: "Recommender | None"
    ) -> None:
        """The arrays of `before` are kept if only settings or banners have changed."""
        self._knowledge: Knowledge = Knowledge(host.parts)
        if before and before._knowledge.parts == host.parts:
            self._knowledge = before._knowledge
        self._evidence, self._blend = self._knowledge.evidence, self._knowledge.blend
        self._structure = self._evidence.structure
        self._allowed = np.array([path in offered for path in self._structure.paths])
        self.banner_fits = BannerFits(host, self._knowledge, banners)
        # The first answer builds the tables that are derived from the stored ones.
        self.links(self._structure.paths[:1], 1)

    def links(self, trail: Sequence[str], count: int, *, popular: bool = False) -> list[str]:
        if count <= 0:
            return []
        visit = self._structure.visit_of(trail)
        if popular:
            pages = most_popular(self._evidence, visit, count, self._allowed)
        else:
            pages = recommend(self._evidence, self._blend, visit, count, self._allowed)
        return [self._structure.paths[page] for page in pages]
