"""A check on a miss rate, by the source's numbers of ticks.

Missing labels at random makes lists of uneven length, and some empty. So lists that are seldom empty, or all about
equally long, cannot have lost much. Features alone cannot tell that from labels that are merely hard to predict.
"""

import numpy as np
from scipy.optimize import nnls
from scipy.stats import binom

from anyof.answers import Answers
from anyof.answers.records import Ints, Says
from anyof.learning.rates import Doubles

_STEP = 0.01
_FEWEST_LISTS, _MOST_TICKS, _MOST_LABELS = 100, 30, 200
# How far an estimate from features may be off, whatever the number of items.
_MODEL_ERROR = 0.07


def moderated_miss(answers: Answers, source: int, miss: float, false_alarm: float) -> float:
    """`miss`, lowered as far as the lengths of the source's whole lists call for."""
    records, n_labels = answers.records, answers.shape[1]
    own = records[records.source == source]
    whole = own.item[(own.says == Says.REST_NO) & (own.sizes == n_labels)]
    ticks = np.bincount(own.item, own.covering_checklist() >= 0, len(answers))[whole].astype(int)
    if len(ticks) < _FEWEST_LISTS or ticks.mean() > _MOST_TICKS / 2:
        return miss
    seen = np.bincount(ticks.clip(max=_MOST_TICKS))
    # A collection of tags often leaves out the items that have none, so their absence proves nothing.
    first = int(seen[0] == 0)
    candidates = np.arange(miss, 0, -_STEP)
    misfits = [_misfit(seen[first:], _lengths(m, false_alarm, n_labels, len(seen))[first:]) for m in candidates]
    return float(candidates[np.argmin(misfits + ((candidates - miss) / _MODEL_ERROR) ** 2)])


def _lengths(miss: float, false_alarm: float, n_labels: int, longest: int) -> Doubles:
    """P(ticks | true labels), for 0 to `longest` ticks. The last row takes in all longer lists."""
    true, ticks = np.arange(min(n_labels, _MOST_LABELS) + 1), np.arange(longest)[:, None]
    kept, added = binom.pmf(ticks, true, 1 - miss), binom.pmf(ticks, n_labels - true, false_alarm)
    exact = np.array([(kept[: count + 1] * added[count::-1]).sum(axis=0) for count in range(longest)])
    return np.vstack([exact, (1 - exact.sum(axis=0)).clip(min=0)])


def _misfit(seen: Ints, lengths: Doubles) -> float:
    """Chi-squared, under the spread of true label counts that fits best."""
    seen = np.append(seen, 0)
    deviations = np.sqrt(seen + 1)
    return float(nnls(lengths / deviations[:, None], seen / deviations, maxiter=10_000)[1] ** 2)
