"""A table as it was read, whatever its format."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from anyof.data.features.columns import RESERVED, folded
from anyof.errors import InputError, listed, quoted

# A header further down than this is not looked for.
MOST_TITLE_ROWS = 50

# The names that a table's id column may have, the preferred one first.
type Keys = tuple[str, ...]


@dataclass(frozen=True)
class Table:
    """The frame's index is the row number that an editor shows. Reserved columns are named in lower case."""

    path: Path
    frame: pd.DataFrame
    # Whether 1,500 is known to mean one and a half, as it does where semicolons part the cells.
    decimal_comma: bool = False
    # Whether a leading ' may be the guard that writing puts before text that looks like a formula.
    guarded: bool = False
    notes: tuple[str, ...] = ()

    def __contains__(self, column: str) -> bool:
        return column in self.frame.columns

    def __len__(self) -> int:
        return len(self.frame)

    def where(self, keep: Any) -> Table:
        return replace(self, frame=self.frame[np.asarray(keep)])

    def strings(self, column: str) -> pd.Series:
        """The cells as trimmed text. A gap is the empty string, and a list is its JSON."""
        cells = self.frame[column]
        if not isinstance(cells.dtype, pd.StringDtype):
            cells = cells.astype(object).map(as_text, na_action="ignore").astype(str)
        return cells.fillna("").str.strip()

    def names(self, column: str) -> pd.Series:
        """As `strings`, for ids and labels: in one Unicode form, and without the guard that writing adds."""
        cells = self.strings(column)
        cells = cells.str.replace(r"^'('*[=+\-@])", r"\1", regex=True) if self.guarded else cells
        return cells if cells.str.isascii().all() else cells.str.normalize("NFC")

    def error(self, row: object, problem: str) -> InputError:
        return InputError(f"{self.path}, row {row}: {problem}")


def as_text(value: Any) -> str:
    if isinstance(value, list | dict | np.ndarray):
        return json.dumps(value, default=lambda odd: odd.tolist() if hasattr(odd, "tolist") else str(odd))
    # Spreadsheets, and columns of integers with gaps, turn 7 into 7.0.
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def clean_name(name: object) -> str:
    text = "" if name is None else unicodedata.normalize("NFC", as_text(name)).strip()
    text = text[1:] if text.startswith("'") and text.lstrip("'")[:1] in tuple("=+-@") else text
    key = folded(text).replace(" ", "_").replace("-", "_")
    return key if key in (*RESERVED, "text", "image") else text


def is_header(cells: Iterable[object], keys: Keys) -> bool:
    return any(isinstance(cell, str) and folded(cell) in keys for cell in cells)


def no_header(path: Path, first_row: Sequence[object]) -> InputError:
    found = f"its first row is {listed(first_row)}" if first_row else "it is empty"
    return InputError(f"{path} has no column named 'id'; {found}. Every table needs a header row with an id column.")


def tidy_table(path: Path, header: Sequence[object], frame: pd.DataFrame, keys: Keys, **more: Any) -> Table:
    """Name the columns, and drop empty rows and the columns that have no name."""
    names = [clean_name(name) for name in header]
    if repeated := [name for name, count in Counter(filter(None, names)).items() if count > 1]:
        raise InputError(f"{path} has more than one column named {listed(repeated)}. Rename or remove the others.")
    if not (found := [at for key in keys for at, name in enumerate(names) if folded(name) == key]):
        raise no_header(path, names)
    first = found[0]
    # Where another column takes the place of the ids, they are dropped.
    frame = frame.iloc[:, [at for at, name in enumerate(names) if at == first or name != "id"]]
    names = ["id" if at == first else name for at, name in enumerate(names) if at == first or name != "id"]
    first = names.index("id")
    table = Table(path, frame.set_axis([name or index for index, name in enumerate(names)], axis=1), **more)
    # Before the ids, a column without a name is the index that pandas or R wrote. After them, it is overflow.
    for index, name in enumerate(names):
        if not name and index > first and len(stray := table.strings(index).loc[lambda cells: cells != ""]):  # type: ignore[arg-type]
            raise table.error(
                stray.index[0],
                f"{quoted(stray.iloc[0])} is in a column without a name. Name the column, or remove the cell.",
            )
    table = replace(table, frame=table.frame[[name for name in names if name]])

    without_id = table.where(table.strings("id") == "")
    for name in without_id.frame.columns if len(without_id) else ():
        if len(filled := without_id.strings(name).loc[lambda cells: cells != ""]):
            raise table.error(filled.index[0], f"the id is empty, although {name} is {quoted(filled.iloc[0])}.")
    return replace(table, frame=table.frame.drop(without_id.frame.index)) if len(without_id) else table
