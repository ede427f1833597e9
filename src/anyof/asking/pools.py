"""Which items a plan may ask about, and which it keeps for held-out lists."""

from collections.abc import Iterable

import numpy as np

from anyof.answers import Answers, parsing
from anyof.answers.questions import Question
from anyof.answers.records import Ints, Mask, Says

HELD_OUT = 0.05  # the usual share of the time

_MOST_RESERVED = 2000


def free_and_reserved(answers: Answers, exclude: Iterable[int | Question], held_out: float) -> tuple[Mask, Ints]:
    """The items that the planner may choose, and what is left of those that it may not."""
    is_free = ~answers.held_out_items
    excluded = [entry.item if isinstance(entry, Question) else entry for entry in exclude]
    is_free[parsing.parse_items(excluded, len(answers))] = False
    reserved = reserve(len(answers), held_out)
    reserved = reserved[(is_free & ~answers.answered)[reserved]]
    is_free[reserved] = False
    return is_free, reserved


def reserve(n_items: int, held_out: float = HELD_OUT) -> Ints:
    """The items kept for held-out lists, in order. They are the same in every plan, and when items are added.

    Drawn from what the planner has left, they would be the dull ones, and no fair sample.
    """
    draws = np.random.default_rng(0).random(n_items)
    # It runs out once half the time of ticking every list is spent, long after planning has stopped paying.
    items = np.flatnonzero(draws < held_out / 2)
    return items[np.argsort(draws[items])][:_MOST_RESERVED]


def sampled_pool(answers: Answers, is_free: Mask, most: int, rng: np.random.Generator) -> Ints:
    """A sample in random order, which has room for the yeses on groups that wait to be followed up."""
    records = answers.records
    has_group_yes = np.bincount(records.item, (records.says == Says.YES) & (records.sizes > 1), len(answers)) > 0
    items = rng.permutation(np.flatnonzero(is_free))
    is_kept = has_group_yes[items] & (np.cumsum(has_group_yes[items]) <= most // 2)
    return items[is_kept | (np.cumsum(~is_kept) <= most - is_kept.sum())]
