"""How well each banner's subject fits a page and a visit."""

from collections.abc import Iterable, Sequence

import numpy as np

from personalization.frame.knowledge import BannerSubjects, Knowledge
from personalization.frame.mining.tables import Floats
from personalization.frame.models import Banner, Host
from personalization.frame.serving.banner_choice import Fit
from search.latent import unit

# The cosine from which a page fits, once what all the site's pages share is taken out of both.
ENOUGH = 0.2
# A banner that few pages come so near is still at home on this share of them, the nearest.
NEAREST_SHARE = 0.05
_TIE = 0.02
_PAGES_SAMPLED = 2000


class BannerFits:
    def __init__(self, host: Host, knowledge: Knowledge, banners: Iterable[Banner]) -> None:
        self._evidence = knowledge.evidence
        self._structure, self._pages = self._evidence.structure, self._evidence.likeness.vectors
        self._subjects: dict[int, tuple[Floats, Floats, float]] = {}
        sampled = np.arange(0, len(self._pages), 1 + len(self._pages) // _PAGES_SAMPLED)
        self._shared = self._pages[sampled].mean(axis=0, dtype=np.float32)
        sample = self._own(self._pages[sampled])
        learned = knowledge[BannerSubjects]
        subjects = dict(zip(map(tuple, learned.banners), learned.vectors, strict=True))
        for banner in banners:
            # One that is newer than the generation is taken to be about its target page.
            target = self._structure.index.find(host.own_path(banner.target_url))
            fallback = None if target is None else self._pages[target]
            subject = subjects.get((banner.pk, banner.target_url), fallback)
            if subject is not None and subject.any():
                own = self._own(subject)
                cosines = (sample @ own)[sampled != target] if len(sample) > 1 else [ENOUGH]
                nearest = float(np.quantile(cosines, 1 - NEAREST_SHARE, method="lower"))
                self._subjects[banner.pk] = subject, own, min(ENOUGH, nearest - _TIE)

    def __call__(self, trail: Sequence[str], banners: Iterable[int]) -> dict[int, Fit]:
        """Banners whose subject is unknown are left out."""
        visit = self._structure.visit_of(trail)
        about = self._evidence.subject(visit)
        # The last known page, so that a page newer than the generation goes by the one before.
        page = self._own(self._evidence.subject(visit[-1:]))
        known = ((pk, *self._subjects[pk]) for pk in banners if pk in self._subjects)
        return {
            pk: Fit(float(subject @ about), float(own @ page) - enough)
            for pk, subject, own, enough in known
        }

    def _own(self, vectors: Floats) -> Floats:
        return unit((vectors - self._shared) * vectors.any(axis=-1, keepdims=True))
