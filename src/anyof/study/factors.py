"""The factors by which Xu and Guo describe how much group answers leave unsaid.

A positive group is one that got a yes. A checklist counts as a group of one for each label shown.
"""

from typing import Any

import numpy as np
import pandas as pd

from anyof.answers import Answers
from anyof.answers.records import Ints, Mask, Records, Says
from anyof.errors import InputError
from anyof.study.simulators import complete_labels

FACTORS = ["ambiguity", "co_occurrence", "relevant_coverage", "irrelevant_coverage"]


def group_factors(answers: Answers, Y: Any) -> pd.DataFrame:
    """The positive groups of `answers.to_frame()`, with two more columns. `Y` holds the true labels.

    ambiguity : the true labels in the group / its size. Higher means less ambiguous.
    co_occurrence : (the true labels in the group - 1) / the item's true labels.
    """
    is_yes = answers.records.says == Says.YES
    ambiguity, co_occurrence = _of_groups(answers.records[is_yes], _truth(answers, Y))
    return answers.to_frame()[is_yes].assign(ambiguity=ambiguity, co_occurrence=co_occurrence)


def item_factors(answers: Answers, Y: Any) -> pd.DataFrame:
    """A row for each item, with NaN where a factor has nothing to be taken over.

    ambiguity : the mean over its positive groups.
    co_occurrence : the sum over its positive groups.
    relevant_coverage : the share of its true labels that lie in some positive group.
    irrelevant_coverage : the share of its false labels that lie in some negative group.
    """
    return pd.DataFrame(factors_of(answers.records, _truth(answers, Y)), columns=FACTORS).rename_axis("item")


def factors_of(records: Records, truth: Mask) -> np.ndarray:
    """(items, FACTORS)"""
    yeses, n_items = records[records.says == Says.YES], len(truth)
    ambiguity, co_occurrence = (np.bincount(yeses.item, values, n_items) for values in _of_groups(yeses, truth))
    n_groups = np.bincount(yeses.item, minlength=n_items)
    in_positive = _times_named(yeses, n_items) > 0
    ticks = records[records.covering_checklist() >= 0]
    in_negative = _times_named(records[records.says != Says.YES], n_items) > _times_named(ticks, n_items)
    with np.errstate(invalid="ignore"):
        return np.column_stack(
            [
                ambiguity / n_groups,
                np.where(n_groups > 0, co_occurrence, np.nan),
                (in_positive & truth).sum(axis=1) / truth.sum(axis=1),
                (in_negative & ~truth).sum(axis=1) / (~truth).sum(axis=1),
            ]
        )


def _of_groups(yeses: Records, truth: Mask) -> tuple[np.ndarray, np.ndarray]:
    group, label = yeses.members()
    n_true = np.bincount(group, truth[yeses.item[group], label], len(yeses))
    # A wrong yes holds no true label, and so none that co-occur.
    return n_true / yeses.sizes, np.maximum(n_true - 1, 0) / np.maximum(truth.sum(axis=1), 1)[yeses.item]


def _times_named(records: Records, n_items: int) -> Ints:
    record, label = records.members()
    cells = records.item[record].astype(np.int64) * records.n_labels + label
    return np.bincount(cells, minlength=n_items * records.n_labels).reshape(n_items, -1)


def _truth(answers: Answers, Y: Any) -> Mask:
    truth, _ = complete_labels(Y, answers.labels)
    if len(truth) != len(answers):
        raise InputError(f"Y has {len(truth)} rows, but the answers are on {len(answers)} items.")
    return truth
