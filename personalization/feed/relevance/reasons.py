"""Says why a finding ranks where it does, by the judgement that moved it most."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.utils.text import Truncator

from personalization.feed.relevance.profiles import keywords
from personalization.feed.relevance.reader import Reader, Voice
from personalization.feed.relevance.space import WORD_COLUMNS, Features, word_column
from search.models import Finding

NOTICEABLE = 0.03
SHOWN_WORDS = 3


def reasons(reader: Reader, findings: Sequence[Finding], features: Features) -> list[list[str]]:
    told: list[list[str]] = [[] for _ in findings]
    if reader.own:
        for row, reason in enumerate(_personal(reader.own, findings, features)):
            told[row].append(reason)
    if reader.friends:
        scores = np.array([voice.weight * voice.scores(features) for voice in reader.friends])
        influences = [voice.taste.influences(features) for voice in reader.friends]
        for row, loudest in enumerate(scores.argmax(axis=0)):
            voice, influence = reader.friends[loudest], influences[loudest][row]
            is_same = features.statements[row] in voice.taste.examples.statements
            if influence.sum() > 3 * NOTICEABLE and not is_same:
                example = _quoted(voice.judgements[influence.argmax()].text)
                told[row].append(f"Like {example}, which {voice.name} checked.")
    return told


def _personal(own: Voice, findings: Sequence[Finding], features: Features) -> list[str]:
    examples, told = own.taste.examples, []
    for row, influence in enumerate(own.taste.influences(features)):
        same = np.flatnonzero(examples.statements == features.statements[row])
        strongest = int(influence.argmax() if influence.sum() > 0 else influence.argmin())
        judgement = own.judgements[same[0] if len(same) else strongest]
        verb = "checked" if judgement.liked else "removed"
        if len(same):
            told.append(f"You {verb} this.")
            continue
        if abs(influence.sum()) < NOTICEABLE or judgement.liked != (influence.sum() > 0):
            told.append("Not much like anything you have checked or removed.")
            continue
        shared = _row(features.details, row).keys() & _row(examples.details, strongest).keys()
        in_common = _words(findings[row], shared, _row(features.details, row))
        if not in_common and any(column >= WORD_COLUMNS for column in shared):
            likeness = "Shares a site, topic or value with"
            is_alike = features.subjects[row] @ examples.subjects[strongest] > 0.3
            opening = "Like" if is_alike else likeness
        else:
            opening = "Like"
        example = f"{_quoted(judgement.text)}, which you {verb}"
        source = example if judgement.finding_id else "what you imported"
        told.append(f"{opening} {source}{f' ({in_common})' if in_common else ''}.")
    return told


def _words(finding: Finding, shared: set[int], weights: dict[int, float]) -> str:
    """The weightiest words that the reader can see in the finding and that the example has too."""
    pairs = keywords(f"{finding.text[:500]} {finding.title}", getattr(finding, "language", ""))
    spelled = {word_column(stem): word for word, stem in pairs if len(word) > 1 or word > "z"}
    columns = sorted(shared & spelled.keys(), key=lambda column: -weights[column])
    return ", ".join(spelled[column] for column in columns[:SHOWN_WORDS])


def _row(matrix: Any, row: int) -> dict[int, float]:
    span = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return dict(zip(matrix.indices[span].tolist(), matrix.data[span].tolist(), strict=True))


def _quoted(text: str) -> str:
    return f"“{Truncator(' '.join(text.split())).chars(60)}”"
