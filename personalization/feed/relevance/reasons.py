"""Says why a finding ranks where it does, by the judgement that moved it most."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from personalization.feed.relevance.evidence import UNLIKE_ANY, Judgement
from personalization.feed.relevance.profiles import term_of
from personalization.feed.relevance.scorer import PersonTaste, RelevanceScorer
from personalization.feed.relevance.space import WORD_COLUMNS, Features, word_column
from search.models import Finding
from search.text.words import words

# The smallest influence that is reported. Removals move scores less than checkmarks do.
RAISED, LOWERED = 0.06, -0.02
SHOWN_WORDS = 3
ALIKE = 0.3


def reasons(
    scorer: RelevanceScorer, findings: Sequence[Finding], features: Features
) -> list[list[str]]:
    told: list[list[str]] = [[] for _ in findings]
    if scorer.own:
        for row, reason in enumerate(_personal(scorer.own, findings, features)):
            told[row].append(reason)
    if scorer.friends:
        scores = np.array([person.weight * person.scores(features) for person in scorer.friends])
        influences = [person.taste.influences(features) for person in scorer.friends]
        for row, strongest in enumerate(scores.argmax(axis=0)):
            person, influence = scorer.friends[strongest], influences[strongest][row]
            is_same = features.statements[row] in person.taste.examples.statements
            if influence.sum() > RAISED and not is_same:
                example = _quoted(person.judgements[influence.argmax()].text)
                told[row].append(f"Like {example}, which {person.name} checked.")
    return told


def _personal(own: PersonTaste, findings: Sequence[Finding], features: Features) -> Iterator[str]:
    examples = own.taste.examples
    judged = dict(zip(examples.statements.tolist(), own.judgements, strict=True))
    for row, influence in enumerate(own.taste.influences(features)):
        total = influence.sum()
        strongest = int(influence.argmax() if total > 0 else influence.argmin())
        judgement = own.judgements[strongest]
        if same := judged.get(features.statements[row]):
            what = "this" if same.finding_id == findings[row].pk else "the same sentence"
            yield f"You {_verb(same)} {what}."
        elif LOWERED < total < RAISED or judgement.liked != (total > 0):
            yield UNLIKE_ANY
        else:
            mine, theirs = _row(features.details, row), _row(examples.details, strongest)
            shared = {column: mine[column] for column in mine.keys() & theirs.keys()}
            is_alike = features.subjects[row] @ examples.subjects[strongest] > ALIKE
            yield _likeness(judgement, _words(findings[row], shared), shared, is_alike)


def _likeness(judgement: Judgement, in_common: str, shared: Iterable[int], is_alike: bool) -> str:
    example = f"{_quoted(judgement.text)}, which you {_verb(judgement)}"
    source = example if judgement.finding_id else "what you imported"
    if in_common:
        return f"Like {source} ({in_common})."
    if not is_alike and any(column >= WORD_COLUMNS for column in shared):
        return f"Shares a site, topic or value with {source}."
    return f"Like {source}."


def _verb(judgement: Judgement) -> str:
    return "checked" if judgement.liked else "removed"


def _words(finding: Finding, shared: dict[int, float]) -> str:
    """The weightiest words that the reader can see in the finding and that the example has too."""
    language = getattr(finding, "language", "")
    spelled = {
        word_column(term): word
        for word in words(f"{finding.text[:300]} {finding.title}")
        if (len(word) > 1 or not word.isascii()) and (term := term_of(word, language))
    }
    columns = sorted(shared.keys() & spelled.keys(), key=lambda column: -shared[column])
    return ", ".join(spelled[column] for column in columns[:SHOWN_WORDS])


def _row(matrix: Any, row: int) -> dict[int, float]:
    span = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return dict(zip(matrix.indices[span].tolist(), matrix.data[span].tolist(), strict=True))


def _quoted(text: str) -> str:
    opening = " ".join(text.partition(" · ")[0].split())
    return f"“{opening if len(opening) <= 50 else opening[:50].rsplit(' ', 1)[0] + '…'}”"
