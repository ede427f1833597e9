"""Whether more answers would still help."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from anyof.answers import Answers, as_answers
from anyof.data.features.columns import Columns
from anyof.errors import InputError, counted
from anyof.estimators import Tagger
from anyof.evaluation.metrics import USUAL_RESAMPLES, evaluate
from anyof.learning.held_out import FEWEST_ITEMS
from anyof.progress import track
from anyof.settings import checked_rng

_SHARES = np.array([1 / 8, 1 / 4, 1 / 2, 1])


def has_curve(answers: Answers) -> bool:
    return 2 <= int(answers.held_out_items.sum()) <= int(answers.answered.sum()) - FEWEST_ITEMS


def learning_curve(X: Any, y: Any, *, tagger: Tagger | None = None, metric: str = "lrap") -> pd.DataFrame:
    """The score on the planner's held-out lists, after training on 1/8, 1/4, 1/2 and all of the other answered items.

    A row has the `value` and its 95% interval, and the `gain` over the row before with its own. Once the last gain is
    too small to be worth doubling the time, stop.
    """
    answers, tagger, columns = as_answers(y), tagger or Tagger("linear", random_state=0), Columns.of(X)
    held = np.flatnonzero(answers.held_out_items)
    order = checked_rng(tagger.random_state).permutation(np.flatnonzero(answers.answered & ~answers.held_out_items))
    if not has_curve(answers):
        raise InputError(
            f"There are {counted(len(held), 'held-out list')} and {counted(len(order), 'other answered item')}; a "
            f"learning curve needs 2 and {FEWEST_ITEMS}. Answer more of the planner's questions."
        )
    rows, before = {}, None
    sizes = np.round(_SHARES * len(order)).astype(int)
    for size in track(sizes[sizes >= FEWEST_ITEMS].tolist(), "Learning curve"):
        fitted = clone(tagger).fit(columns[order[:size]], answers[order[:size]])
        now = evaluate(
            answers[held], fitted.predict_proba(columns[held]), threshold=fitted.threshold_, resamples=USUAL_RESAMPLES
        )
        gain: pd.Series | None = (
            now.lead_over(before).loc[metric].set_axis(["gain", "gain_low", "gain_high"]) if before else None
        )
        rows[size], before = pd.concat([now.intervals.loc[metric], gain]), now
    return (
        pd.DataFrame(rows)
        .T.reindex(columns=["value", "low", "high", "gain", "gain_low", "gain_high"])
        .rename_axis("items")
    )
