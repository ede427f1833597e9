"""Scaling of numeric features, chosen by what they look like."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from anyof.data.features.columns import Numbers
from anyof.errors import InputError

# Far beyond any real value in standard deviations, and far from overflowing float32 when squared.
_LARGEST = 1e6
_CELLS_PER_PASS = 2**22
# For normal data the fences stand 16 standard deviations out.
_FENCE_WIDTHS, _FEWEST_FOR_FENCES = 3, 20


@dataclass(frozen=True)
class Raw:
    summary = "left as they are"

    def transform(self, X: Numbers) -> Numbers:
        X = X.astype(np.float32, copy=False)
        values = X.data if isinstance(X, sparse.csr_array) else X
        if values.size and not np.isfinite([values.min(), values.max()]).all():
            raise InputError("X holds NaN or inf, which features='raw' leaves alone. Use features='auto' for gaps.")
        return X


@dataclass(frozen=True)
class Standardised:
    """Mean 0 and variance 1. A gap becomes the mean, and a column that had gaps gains one that flags them.

    Values are first held within `fences`, since one 999999 would otherwise flatten its whole column.
    """

    summary = "standardised"
    fences: NDArray[np.float64]  # (2, columns)
    mean: NDArray[np.float64]
    scale: NDArray[np.float64]
    gappy: NDArray[np.intp]

    @classmethod
    def fit(cls, X: Numbers) -> Standardised:
        passes, fences = _passes(X), _fences(X)
        known = sum((~np.isnan(_dense(X[rows]))).sum(axis=0) for rows in passes)
        mean = sum(np.nansum(_dense(X[rows]).clip(*fences), axis=0) for rows in passes) / np.maximum(known, 1)
        squares = sum(np.nansum((_dense(X[rows]).clip(*fences) - mean) ** 2, axis=0) for rows in passes)
        deviation = np.sqrt(squares / np.maximum(known, 1))
        # A column that never varied teaches nothing, so later values in it must not count either.
        varies = deviation > 1e-12 * np.abs(mean)
        scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=varies)
        return cls(fences, np.asarray(mean), scale, np.flatnonzero((known > 0) & (known < X.shape[0])))

    def transform(self, X: Numbers) -> Numbers:
        features = np.empty((X.shape[0], X.shape[1] + len(self.gappy)), np.float32)
        for rows in _passes(X):
            scaled = np.clip((_dense(X[rows]).clip(*self.fences) - self.mean) * self.scale, -_LARGEST, _LARGEST)
            gaps = np.isnan(scaled)
            scaled[gaps] = 0
            features[rows] = np.hstack([scaled, gaps[:, self.gappy]])
        return features


def _fences(X: Numbers) -> NDArray[np.float64]:
    """Far beyond each column's middle 98%. A column with too few values or no spread there is not fenced."""
    sample = np.sort(_dense(X[:: 1 + X.shape[0] // 5000]), axis=0)
    n_known = (~np.isnan(sample)).sum(axis=0)
    tail = (1 + n_known // 100) * (n_known >= _FEWEST_FOR_FENCES)
    low, high = np.take_along_axis(sample, np.stack([tail, n_known - 1 - tail]), axis=0)
    margin = _FENCE_WIDTHS * (high - low)
    return np.where((tail > 0) & (margin > 0), [low - margin, high + margin], [[-np.inf], [np.inf]])


@dataclass(frozen=True)
class Weighted:
    """Sparse columns with a weight each. Counts are damped, and their rows brought to unit length (TF-IDF)."""

    columns: NDArray[np.integer[Any]]
    weights: NDArray[np.float32]
    counts: bool

    @property
    def summary(self) -> str:
        return "as counts, by TF-IDF" if self.counts else "kept sparse"

    @classmethod
    def fit(cls, X: sparse.csr_array, *, counts: bool) -> Weighted:
        columns, frequency = np.unique(X.indices, return_counts=True)
        lengths = np.sqrt((X * X).sum(axis=1))
        if counts:
            weights = 1 + np.log((1 + X.shape[0]) / (1 + frequency))
        elif np.allclose(lengths[lengths > 0], 1, atol=1e-2):
            weights = np.ones(len(columns))  # Someone has scaled these already.
        else:
            weights = 1 / np.nan_to_num(abs(X[:, columns]).nanmax(axis=0, explicit=True).toarray(), nan=1)
        return cls(columns, weights.astype(np.float32), counts)

    def transform(self, X: Numbers) -> sparse.csr_array:
        kept = sparse.csr_array(X, dtype=np.float32)[:, self.columns]
        values = np.nan_to_num(kept.data)
        if self.counts:
            values = np.sign(values) * np.log2(1 + np.abs(values))
        kept.data = np.clip(values * self.weights[kept.indices], -_LARGEST, _LARGEST)
        if self.counts:
            kept.data /= np.repeat(np.sqrt((kept * kept).sum(axis=1)).clip(min=1e-30), np.diff(kept.indptr))
        return kept


Scaler = Raw | Standardised | Weighted


def fit_scaler(X: Numbers) -> Scaler:
    """By content and not by container, so that a matrix is treated alike whether it comes dense or sparse."""
    is_sparse = isinstance(X, sparse.csr_array)
    filled = (X.nnz if isinstance(X, sparse.csr_array) else np.count_nonzero(X)) / (X.shape[0] * X.shape[1])
    if 0 < filled < 0.5 and (is_sparse or X.shape[1] >= 100):
        matrix = sparse.csr_array(X, dtype=np.float32)
        # A column that is usually large is a measurement, and would swamp the row's length.
        counts = bool((matrix.data >= 0).all() and (matrix.data % 1 == 0).all() and matrix.mean(axis=0).max() <= 5)
        if counts or is_sparse:
            return Weighted.fit(matrix, counts=counts and X.shape[1] >= 100)
    return Standardised.fit(X)


def _passes(X: Numbers) -> list[slice]:
    step = max(1, _CELLS_PER_PASS // X.shape[1])
    return [slice(start, start + step) for start in range(0, X.shape[0], step)]


def _dense(X: Numbers) -> NDArray[np.float64]:
    return np.asarray(X.toarray() if isinstance(X, sparse.csr_array) else X, float)
