"""Trains the blend on past visits, so that the page that came next beats the other candidates.

A visit's features come from usage mined without that visit, or the blend would learn that the
transitions are never wrong. AdamW lowers the softmax cross-entropy of the next page, starting from
the prior weights, and the epoch with the least loss on held-out visits is kept.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from personalization.frame.mining.candidates import Blend, HostEvidence
from personalization.frame.mining.tables import Floats, Visit
from personalization.frame.mining.usage import mine_patterns, mine_rules, mine_transitions

FOLDS = 5
MIN_STEPS = 200
MAX_STEPS = 30_000
MAX_STEPS_OF_A_VISIT = 20
BATCH = 128
EPOCHS = 10
RATE = 0.01
DECAY = 0.02


class TrainingStep(NamedTuple):
    features: Floats  # of each candidate
    taken: int  # which of them came next; -1 for none


def steps_of(visit: Visit) -> Iterator[tuple[Visit, int]]:
    """The visit so far and the next page, wherever that page is new to the visit."""
    for at in range(1, len(visit)):
        if visit[at] not in visit[:at]:
            yield visit[:at], visit[at]


def learn_blend(
    evidence: HostEvidence, visits: Sequence[Visit], check: Callable[[], None] = lambda: None
) -> Blend:
    """`check` is called now and then, and stops the work by raising."""
    folds = []
    for fold in range(FOLDS):
        check()
        folds.append(_steps_of_fold(evidence, visits, fold))
    held_out = folds[0][::2]
    examples = [step for fold in [folds[0][1::2], *folds[1:]] for step in fold if step.taken >= 0]
    if len(examples) < MIN_STEPS:
        return Blend.prior()
    blend = _fit(examples, [step for step in held_out if step.taken >= 0], check)
    return replace(blend, tried_on=len(held_out), hit_rate=_hit_rate(blend, held_out))


def _steps_of_fold(
    evidence: HostEvidence, visits: Sequence[Visit], fold: int
) -> list[TrainingStep]:
    others = [visit for number, visit in enumerate(visits) if number % FOLDS != fold]
    unaware = replace(
        evidence,
        transitions=mine_transitions(others, evidence.structure),
        rules=mine_rules(others, evidence.size),
        patterns=mine_patterns(others, evidence.concepts),
    )
    steps: list[TrainingStep] = []
    for visit in reversed(visits[fold::FOLDS]):
        for so_far, following in steps_of(visit[: MAX_STEPS_OF_A_VISIT + 1]):
            pages, features = unaware.weigh(so_far)
            taken = np.flatnonzero(pages == following)
            steps.append(
                TrainingStep(features.astype(np.float16), int(taken[0]) if len(taken) else -1)
            )
        if len(steps) >= MAX_STEPS / FOLDS:
            break
    return steps


def _fit(
    examples: list[TrainingStep], held_out: list[TrainingStep], check: Callable[[], None]
) -> Blend:
    best = Blend.prior()
    least_loss = _loss_and_slopes(best, held_out)[0] if held_out else np.inf
    values: list[Any] = [best.weights, best.hidden, best.biases, best.outputs]
    means, squares = ([np.zeros_like(value) for value in values] for _ in range(2))
    random, updates = np.random.default_rng(0), 0
    batches = max(8, len(examples) // BATCH)
    for _ in range(EPOCHS):
        check()
        order = random.permutation(len(examples))
        for batch in np.array_split(order, batches):
            _, slopes = _loss_and_slopes(Blend(*values), [examples[at] for at in batch])
            updates += 1
            left = 1 - (updates - 1) / (EPOCHS * batches)
            rate = RATE * left * (1 - 0.999**updates) ** 0.5 / (1 - 0.9**updates)
            for at, slope in enumerate(slopes):
                means[at] = 0.9 * means[at] + 0.1 * slope
                squares[at] = 0.999 * squares[at] + 0.001 * slope**2
                step = means[at] / (squares[at] ** 0.5 + 1e-8) + DECAY * values[at]
                values[at] = values[at] - rate * step
        loss = _loss_and_slopes(Blend(*values), held_out or examples)[0]
        if loss < least_loss:
            best, least_loss = Blend(*values), loss
    return best


def _loss_and_slopes(blend: Blend, steps: list[TrainingStep]) -> tuple[float, list[Floats]]:
    """The mean loss, and its gradient for each of the blend's arrays."""
    features = np.concatenate([step.features for step in steps], dtype=np.float32)
    sizes = [len(step.features) for step in steps]
    starts = np.cumsum([0, *sizes[:-1]])
    taken = starts + [step.taken for step in steps]
    active = np.maximum(features @ blend.hidden + blend.biases, 0)
    scores = features @ blend.weights + active @ blend.outputs
    odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
    errors = odds / np.repeat(np.add.reduceat(odds, starts), sizes)
    loss = float(-np.log(errors[taken] + 1e-12).mean())
    errors[taken] -= 1
    errors /= len(steps)
    behind = errors[:, None] * (active > 0)
    hidden, biases = features.T @ behind * blend.outputs, behind.sum(axis=0) * blend.outputs
    return loss, [errors @ features, hidden, biases, errors @ active]


def _hit_rate(blend: Blend, steps: list[TrainingStep]) -> float:
    def hit(step: TrainingStep) -> bool:
        scores = blend.scores(step.features)
        return step.taken >= 0 and int((scores > scores[step.taken]).sum()) < 5

    return round(sum(map(hit, steps)) / max(len(steps), 1), 4)
