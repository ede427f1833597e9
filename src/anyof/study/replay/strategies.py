"""Ways to choose a round of questions. None of them sees the true labels."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from anyof.answers import Answers, Question, Taxonomy
from anyof.answers.questions import KINDS
from anyof.asking import Cost, plan
from anyof.estimators import Tagger
from anyof.learning.matrices import Features

WHOLE_LISTS, RANDOM_GROUPS, PLANNER, SOURCE = "whole-lists", "random-groups", "planner", "annotator"

_GROUPS_PER_VISIT = 4


@dataclass(frozen=True)
class Situation:
    X: Features
    hints: sparse.csr_array | None
    taxonomy: Taxonomy | None
    cost: Cost
    group_size: int
    rng: np.random.Generator


type Strategy = Callable[[Situation, Answers, Tagger | None, float], list[Question]]


def whole_lists(now: Situation, answers: Answers, tagger: Tagger | None, seconds: float) -> list[Question]:
    return _lists_on(now.rng.permutation(len(answers)), now, answers, seconds)


def uncertain_items(now: Situation, answers: Answers, tagger: Tagger | None, seconds: float) -> list[Question]:
    if tagger is None:
        return whole_lists(now, answers, tagger, seconds)
    return _lists_on(np.argsort(-_doubts(now, tagger).sum(axis=1)), now, answers, seconds)


def uncertain_labels(now: Situation, answers: Answers, tagger: Tagger | None, seconds: float) -> list[Question]:
    if tagger is None:
        return whole_lists(now, answers, tagger, seconds)
    doubts, labels = np.where(answers.spoken_of(), -1, _doubts(now, tagger)), answers.labels
    count = min(int(seconds / (now.cost.item + now.cost.question + now.cost.label)) + 1, int((doubts >= 0).sum()))
    cells = np.sort(np.argpartition(-doubts, count - 1, axis=None)[:count])
    return [Question(int(cell // len(labels)), "any", (labels[cell % len(labels)],)) for cell in cells]


def random_groups(now: Situation, answers: Answers, tagger: Tagger | None, seconds: float) -> list[Question]:
    """The items with the fewest answers get a few disjoint groups each."""
    labels, size, cost = np.array(answers.labels, object), now.group_size, now.cost
    n_groups = max(1, min(_GROUPS_PER_VISIT, len(labels) // size))
    order = np.argsort(np.bincount(answers.records.item, minlength=len(answers)) + now.rng.random(len(answers)))
    count = int(seconds / (cost.item + n_groups * (cost.question + size * cost.label))) + 1
    return [
        Question(item, "any", tuple(group))
        for item in np.resize(order, count).tolist()
        for group in now.rng.permutation(labels)[: n_groups * size].reshape(n_groups, -1)
    ]


def planned(
    now: Situation, answers: Answers, tagger: Tagger | None, seconds: float, kinds: Iterable[str] = KINDS
) -> list[Question]:
    given: dict[str, Any] = {
        "cost": now.cost,
        "hints": now.hints,
        "taxonomy": now.taxonomy,
        "random_state": now.rng.integers(2**31),
    }
    return plan(now.X, answers, seconds=seconds, tagger=tagger, kinds=list(kinds), source=SOURCE, **given)


def _doubts(now: Situation, tagger: Tagger) -> np.ndarray:
    probabilities = tagger.predict_proba(now.X)
    return probabilities * (1 - probabilities)


def _lists_on(order: np.ndarray, now: Situation, answers: Answers, seconds: float) -> list[Question]:
    labels = tuple(answers.labels)
    count = max(1, round(seconds / now.cost.of_list(len(labels))))
    return [Question(item, "tick", labels) for item in order[~answers.answered[order]][:count].tolist()]


STRATEGIES: dict[str, Strategy] = {
    PLANNER: planned,
    WHOLE_LISTS: whole_lists,
    "planner-any": partial(planned, kinds=["any"]),
    "uncertain-items": uncertain_items,
    "uncertain-labels": uncertain_labels,
    RANDOM_GROUPS: random_groups,
}
