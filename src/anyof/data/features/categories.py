"""Categorical columns, one indicator for each value that recurs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

_MOST_VALUES = 10_000


@dataclass(frozen=True)
class Categories:
    """A gap is a value like any other. A value not seen at least twice in training has no indicator."""

    values: list[str]

    @property
    def summary(self) -> str:
        return f"as {len(self.values):,} categories" if self.values else "ignored, since no value recurs"

    @classmethod
    def fit(cls, column: pd.Series) -> Categories:
        counts = pd.Series(_keys(column)).value_counts()
        return cls(sorted(counts[counts > 1].index[:_MOST_VALUES]))

    def transform(self, column: pd.Series) -> sparse.csr_array:
        codes = pd.Index(self.values, dtype=object).get_indexer(_keys(column))
        (rows,) = np.nonzero(codes >= 0)
        return sparse.csr_array((np.ones(len(rows), np.float32), (rows, codes[rows])), (len(column), len(self.values)))


def _keys(column: pd.Series) -> np.ndarray:
    codes, values = pd.factorize(column.astype(str))
    return np.array([*map(_key, values), ""], object)[codes]


def _key(value: str) -> str:
    """One spelling for "Red" and "red ", and for 2 whether its file made it "2" or 2.0."""
    key = value.strip().casefold().removesuffix(".0")
    return {"true": "1", "false": "0"}.get(key, key)
