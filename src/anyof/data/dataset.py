"""Items as a file gives them: ids, features, and perhaps their own answers."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from anyof.answers import Answers


@dataclass(frozen=True)
class Dataset:
    """`X` and `answers` are ready for `Tagger.fit`. `notes` say what was read and what was assumed."""

    ids: pd.Index
    X: Any
    answers: Answers | None
    notes: list[str] = field(default_factory=list)
    # How many of the file's items belong to another split.
    left_out: int = 0

    @classmethod
    def numbered(cls, X: Any, n_items: int, answers: Answers | None, notes: list[str]) -> Dataset:
        """For formats without ids, whose items are known by their position: "0", "1" and so on."""
        return cls(pd.RangeIndex(n_items).astype(str), X, answers, notes)
