"""How well scores rank each row of cells. Rows are items for LRAP, labels for the macro means, or all cells at once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array = NDArray[Any]

_CELLS_PER_PASS = 2**21
_NUMBERS_PER_STEP = 2**17


class Ranking(NamedTuple):
    """Each is (rows, weightings), with NaN where a row has no positive, or no pair to order."""

    average_precision: Array
    auc: Array
    misordered: Array


def rank_items(scores: Array, actual: Array, ks: Sequence[int]) -> tuple[Ranking, Array, Array]:
    """Also how deep each row's last positive lies, and its precision at each k."""
    runs = (_Runs(scores[rows], actual[rows]) for rows in _passes(scores))
    rankings, depths, precisions = zip(
        *((part.plain(), part.depth(), part.precision_at(ks)) for part in runs), strict=True
    )
    return _joined(rankings, 0), np.concatenate(depths), np.concatenate(precisions)


def rank_weighted(scores: Array, actual: Array, units: Array, weights: Array) -> Ranking:
    """Under each column of `weights`, the first being all ones. Cells in column c weigh `weights[units[c]]`."""
    runs = (_Runs(scores[rows], actual[rows]) for rows in _passes(scores))
    return _joined([part.plain() if weights.shape[1] == 1 else part.weighted(units, weights) for part in runs], 0)


def ratio(numerator: Any, denominator: Any) -> Array:
    shape = np.broadcast_shapes(np.shape(numerator), np.shape(denominator))
    return np.divide(numerator, denominator, out=np.full(shape, np.nan), where=denominator > 0)


def _passes(scores: Array) -> list[slice]:
    step = max(1, _CELLS_PER_PASS // max(1, scores.shape[1]))
    return [slice(start, start + step) for start in range(0, len(scores), step)]


def _joined(parts: Sequence[Ranking], axis: int) -> Ranking:
    return Ranking(*(np.concatenate(figures, axis) for figures in zip(*parts, strict=True)))


class _Runs:
    """The rows sorted and laid end to end. For each positive, `_marks` has four places along them.

    They are the start of its row, the start and the end of the run of cells that tie with it, and the end of its
    row's known cells. Every figure follows from the cells and the positives that lie before those places.
    """

    def __init__(self, scores: Array, actual: Array) -> None:
        keys = np.where(np.isnan(actual), np.nan, -scores)  # NaN sorts last.
        self._order = np.argsort(keys, axis=1)
        keys, (n_rows, width) = np.take_along_axis(keys, self._order, 1), keys.shape
        self._hits = np.flatnonzero(np.take_along_axis(actual, self._order, 1) == 1)
        opens_run = np.ones(keys.shape, bool)
        opens_run[:, 1:] = keys[:, 1:] != keys[:, :-1]
        bounds = np.append(np.flatnonzero(opens_run), keys.size)
        run, self._row = np.searchsorted(bounds, self._hits, side="right"), self._hits // max(1, width)
        self._n_known, self._n_true = (~np.isnan(keys)).sum(axis=1), np.bincount(self._row, minlength=n_rows)
        start = self._row * width
        self._marks = np.stack([start, bounds[run - 1], bounds[run], start + self._n_known[self._row]])
        self._hit_marks = np.searchsorted(self._hits, self._marks)
        entries = np.arange(len(self._hits))
        self._by_row = sparse.csr_array((np.ones(len(entries)), (self._row, entries)), (n_rows, len(entries)))

    def plain(self) -> Ranking:
        return self._figures(self._marks[..., None], self._hit_marks[..., None], np.ones(1))

    def weighted(self, units: Array, weights: Array) -> Ranking:
        unit = units[self._order].ravel()
        cuts, place = np.unique(self._marks, return_inverse=True)
        between_cuts = sparse.csr_array(
            (np.ones(unit.size), unit, np.concatenate([[0], cuts, [unit.size]])), (len(cuts) + 1, len(weights))
        )
        between_cuts.sum_duplicates()
        of_hits, parts = units[self._order.ravel()[self._hits]], []
        step = max(1, _NUMBERS_PER_STEP // max(1, len(of_hits)))
        for some in (weights[:, start : start + step] for start in range(0, weights.shape[1], step)):
            own = some[of_hits]
            hits_before = np.vstack([np.zeros(some.shape[1]), own]).cumsum(axis=0)
            parts.append(self._figures((between_cuts @ some).cumsum(axis=0)[place], hits_before[self._hit_marks], own))
        return _joined(parts, 1)

    def depth(self) -> Array:
        depth = np.full(len(self._n_true), np.nan)
        np.fmax.at(depth, self._row, self._marks[2] - self._marks[0])
        return depth

    def precision_at(self, ks: Sequence[int]) -> Array:
        """A tie across the k-th place counts by its share, so that the order of the labels cannot matter."""
        above, through = (self._marks[1:3] - self._marks[0])[..., None]
        in_top = self._by_row @ np.clip((np.array(ks) - above) / (through - above), 0, 1)
        return ratio(in_top, np.minimum(ks, self._n_known[:, None]) * (self._n_true > 0)[:, None])

    def _figures(self, cells_before: Array, hits_before: Array, own: Array) -> Ranking:
        (above, through, n_known), (hits_above, hits_through, n_true) = (
            before[1:] - before[0] for before in (cells_before, hits_before)
        )
        share, has_true = own / n_true, (self._n_true > 0)[:, None]
        has_pairs, of_pairs = has_true & (self._n_known > self._n_true)[:, None], ratio(share, n_known - n_true)
        misordered = ratio(self._by_row @ (of_pairs * (through - hits_through)), has_pairs)
        auc = 1 - (misordered + self._by_row @ (of_pairs * (above - hits_above))) / 2
        return Ranking(ratio(self._by_row @ (share * hits_through / through), has_true), auc, misordered)
