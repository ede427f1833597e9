"""Seeded splits that give each part its share of every label."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from anyof.answers import Answers, as_answers
from anyof.answers.records import Ints, Says
from anyof.errors import InputError, quoted


def stratified_split(y: Any, test_size: float = 0.2, *, random_state: int | None = None) -> tuple[Ints, Ints]:
    """The rows of a training part and of a test part. `y` is `Answers` or a matrix."""
    answers = as_answers(y)
    if not 0 < test_size < 1 or not 0 < round(test_size * len(answers)) < len(answers):
        raise InputError(
            f"test_size is {quoted(test_size)}; expected a share between 0 and 1 that leaves some of the "
            f"{len(answers)} items on each side."
        )
    part = assign_parts(answers, [1 - test_size, test_size], np.random.default_rng(random_state))
    return np.flatnonzero(part == 0), np.flatnonzero(part == 1)


def stratified_folds(y: Any, n_folds: int = 5, *, random_state: int | None = None) -> list[tuple[Ints, Ints]]:
    """(training rows, test rows) for each fold; scikit-learn takes the list as `cv=`."""
    answers = as_answers(y)
    if not 2 <= n_folds <= len(answers):
        raise InputError(f"n_folds is {quoted(n_folds)}; expected from 2 to the number of items, {len(answers)}.")
    part = assign_parts(answers, [1 / n_folds] * n_folds, np.random.default_rng(random_state))
    return [(np.flatnonzero(part != fold), np.flatnonzero(part == fold)) for fold in range(n_folds)]


def assign_parts(answers: Answers, shares: Sequence[float], rng: np.random.Generator) -> Ints:
    """A part for each item, by iterative stratification with one step a label instead of one an item.

    Labels go from rarest to commonest; each deals its items that are still free to the parts that lack it
    most. Parts never overfill, so their sizes are exact.
    """
    records, share = answers.records, np.asarray(shares)
    yeses = records[(records.says == Says.YES) & (records.sizes == 1)]
    by_label = sparse.csr_array((np.ones(len(yeses), bool), (yeses.first_label, yeses.item)), answers.shape[::-1])
    strata = sorted(filter(len, np.split(by_label.indices, by_label.indptr[1:-1])), key=len)
    room = np.diff(np.round(np.cumsum([0, *shares]) * len(answers))).astype(int)
    part = np.full(len(answers), -1)
    for items in [*strata, np.flatnonzero(answers.answered), np.arange(len(answers))]:
        placed = part[items]
        free = rng.permutation(items[placed < 0])
        lacking = share * len(items) - np.bincount(placed[placed >= 0], minlength=len(share))
        part[free] = _deal(len(free), lacking + rng.random(len(share)), room)
        room -= np.bincount(part[free], minlength=len(share))
    return part


def _deal(n_items: int, lacking: NDArray[np.float64], room: Ints) -> Ints:
    """The parts that `n_items` go to, if each goes to the part with room that still lacks most."""
    turn = np.arange(n_items)
    need = np.where(turn < room[:, None], lacking[:, None] - turn, -np.inf)
    return np.argsort(-need, axis=None, kind="stable")[:n_items] // max(n_items, 1)
