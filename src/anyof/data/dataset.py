"""Items as a file gives them: ids, features, and perhaps their own answers."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from anyof.answers import Answers
from anyof.answers.records import Mask


@dataclass(frozen=True)
class Dataset:
    """`X` and `answers` are ready for `Tagger.fit`. `notes` say what was read and what was assumed."""

    ids: pd.Index
    X: Any
    answers: Answers | None
    notes: list[str] = field(default_factory=list)
    # How many of the file's items belong to another split.
    left_out: int = 0
    # What the split column says, in lower case.
    splits: pd.Series | None = None

    @property
    def is_test(self) -> Mask:
        return np.zeros(len(self.ids), bool) if self.splits is None else (self.splits == "test").to_numpy()

    @property
    def shown(self) -> dict[str, np.ndarray]:
        """The columns that a person can judge an item by."""
        return {name: self.X[name].to_numpy() for name in ("text", "image") if name in getattr(self.X, "columns", ())}

    @classmethod
    def numbered(cls, X: Any, n_items: int, answers: Answers | None, notes: list[str]) -> Dataset:
        """For formats without ids, whose items are known by their position: "0", "1" and so on."""
        return cls(pd.RangeIndex(n_items).astype(str), X, answers, notes)
