"""One reader's personal and social relevance, learned anew from the evidence on each request.

social = 1 - Π(1 - agreement * that person's taste), over the people whom the reader trusts
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aigents_lib.users import User
from personalization.feed.relevance.evidence import Evidence, Friend, Judgement
from personalization.feed.relevance.generations import Placer
from personalization.feed.relevance.profiles import Profile, terms_of
from personalization.feed.relevance.space import Features
from personalization.feed.relevance.taste import Numbers, Taste, agreement

# No judged finding has a subject this close.
UNFAMILIAR = 0.2


@dataclass(frozen=True, eq=False)
class PersonTaste:
    """One person's learned taste, the judgements behind it, and its weight."""

    name: str
    taste: Taste
    judgements: list[Judgement]
    weight: float = 1

    def scores(self, findings: Features) -> Numbers:
        return self.pinned(self.taste.scores(findings), findings)

    def pinned(self, scores: Numbers, findings: Features) -> Numbers:
        """A statement that they judged scores exactly 0 or 1."""
        for liked in (False, True):
            judged = self.taste.examples.statements[_liked(self.judgements) == liked]
            scores[np.isin(findings.statements, judged)] = liked
        return scores


class RelevanceScorer:
    def __init__(self, user: User, evidence: Evidence) -> None:
        self.placer = Placer(user, evidence.finding_ids)
        self._judged, self._liked = self._features(evidence.own), _liked(evidence.own)
        self.own = self._own_taste(evidence)
        self.agreements: dict[str, float] = {}
        self.friends = [
            person for friend in evidence.friends if (person := self._friend_taste(friend))
        ]

    def personal(self, findings: Features) -> Numbers:
        return self.own.scores(findings) if self.own else np.zeros(len(findings))

    def social(self, findings: Features) -> Numbers:
        doubt = np.ones(len(findings))
        for friend in self.friends:
            doubt *= 1 - friend.weight * friend.scores(findings)
        return 1 - doubt

    def rank(self, ids: Sequence[int], seen: Sequence[int]) -> tuple[list[int], list[int]]:
        """The ids from the most relevant, those `seen` last; and the unfamiliar among the rest."""
        placed, ranked = self.placer.placed(ids), np.array(ids, np.int64)
        findings, rows = placed.features, placed.rows_of(ids)
        # Scoring a few more where they lie is cheaper than copying nearly all.
        if len(findings) > 1.3 * len(ids):
            findings, rows = findings[rows], np.arange(len(ids))
        is_seen = np.isin(ranked, seen)
        doubt, is_unfamiliar = 1 - self.social(findings), np.zeros(len(findings), bool)
        if self.own:
            scores, familiarity = self.own.taste.scores_and_familiarity(findings)
            doubt *= 1 - self.own.pinned(scores, findings)
            is_unfamiliar = familiarity < UNFAMILIAR
        best = ranked[np.argsort(doubt[rows] + 2 * is_seen, kind="stable")]
        return best.tolist(), ranked[is_unfamiliar[rows] & ~is_seen].tolist()

    def _features(self, judgements: list[Judgement]) -> Features:
        return self.placer.features([judgement.finding_id for judgement in judgements])

    def _own_taste(self, evidence: Evidence) -> PersonTaste | None:
        examples, judgements = self._judged, evidence.own + evidence.interests
        if evidence.interests:
            texts = [Profile(terms_of(interest.text)) for interest in evidence.interests]
            examples += self.placer.space.place(texts)
        return PersonTaste("", _learn(examples, judgements), judgements) if judgements else None

    def _friend_taste(self, friend: Friend) -> PersonTaste | None:
        """Their removals count towards the agreement, but only their checkmarks towards scores."""
        theirs, liked = self._features(friend.judgements), _liked(friend.judgements)
        weight = self.agreements[friend.name] = agreement(self._judged, self._liked, theirs, liked)
        checks = [judgement for judgement in friend.judgements if judgement.liked]
        if not checks:
            return None
        return PersonTaste(friend.name, _learn(theirs[liked], checks), checks, weight)


def _learn(examples: Features, judgements: list[Judgement]) -> Taste:
    weights = np.array([judgement.weight for judgement in judgements])
    return Taste.learn(examples, _liked(judgements), weights)


def _liked(judgements: list[Judgement]) -> NDArray[np.bool_]:
    return np.array([judgement.liked for judgement in judgements], bool)
