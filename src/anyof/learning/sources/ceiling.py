"""The highest miss rate that a source's numbers of ticks allow.

Missing labels at random makes lists of uneven length, and some empty. So lists that are seldom empty, or all about
equally long, cannot have lost much. Features alone cannot tell that from labels that are merely hard to predict.
"""

import numpy as np
from scipy.optimize import nnls
from scipy.stats import binom

from anyof.answers import Answers
from anyof.answers.records import Ints, Says
from anyof.learning.rates import Doubles

_MISSES = np.arange(0, 0.955, 0.01)
_FEWEST_LISTS, _MOST_TICKS, _MOST_LABELS = 100, 30, 200
# The rise in chi-squared at which a rate counts as ruled out.
_RULED_OUT = 4.0


def most_missed(answers: Answers, source: int, false_alarm: float) -> float:
    """1 if the source ticked too few whole lists, or too long ones, to tell."""
    records, n_labels = answers.records, answers.shape[1]
    own = records[records.source == source]
    whole = own.item[(own.says == Says.REST_NO) & (own.sizes == n_labels)]
    ticks = np.bincount(own.item, own.covering_checklist() >= 0, len(answers))[whole].astype(int)
    if len(ticks) < _FEWEST_LISTS or ticks.mean() > _MOST_TICKS / 2:
        return 1.0
    seen = np.bincount(ticks.clip(max=_MOST_TICKS))
    # A collection of tags often leaves out the items that have none, so their absence proves nothing.
    first = int(seen[0] == 0)
    misfits = np.array(
        [_misfit(seen[first:], _lengths(miss, false_alarm, n_labels, len(seen))[first:]) for miss in _MISSES]
    )
    return float(_MISSES[misfits <= misfits.min() + _RULED_OUT][-1])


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
