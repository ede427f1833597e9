"""Tell a column of numbers, however they were typed, from a column of words."""

import numpy as np
import pandas as pd
import pyarrow as pa

from anyof.data.tables.table import Table
from anyof.errors import quoted

GAPS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-")

# With this share of numbers, the odd word is a slip and not a category.
_MOSTLY = 0.8
_COMMA_THOUSANDS = r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"
_DECIMAL_COMMA = r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?([eE][+-]?\d+)?"
_LOOKS_NUMERIC = r"[+\-(]?[$€£¥]? ?\d[\d.,' ]*(\)|-|%| ?[$€£¥]| [a-zA-Z]{1,3})?"


def typed_column(table: Table, name: str) -> pd.Series:
    """The column as floats if it holds numbers, and otherwise as text, with gaps as missing values."""
    if table.frame[name].dtype.kind in "biufmM":
        return table.frame[name]
    cells = table.strings(name)
    try:
        numbers = pd.Series(pa.array(cells.mask(cells == "")).cast(pa.float64()).to_numpy(False), cells.index)
    except pa.ArrowInvalid:
        words = cells.mask(cells.str.lower().isin(GAPS))
        written = _plain_notation(table, name, words.dropna())
        numbers = pd.to_numeric(written, errors="coerce").astype(float)
        # Few distinct values, such as 1, 2 and 3+, are categories even if most look like numbers.
        if len(odd := written[numbers.isna()]):
            distinct = written.drop_duplicates()
            looks_numeric = numbers[distinct.index].notna() | distinct.str.fullmatch(_LOOKS_NUMERIC)
            if looks_numeric.mean() < _MOSTLY or len(distinct) < 8:
                return cells.mask(cells == "")
            raise table.error(
                odd.index[0],
                f"column {quoted(name)} holds numbers, but here {quoted(cells[odd.index[0]])}. Write plain numbers "
                "such as -1234.5, without units, and leave a gap empty.",
            ) from None
        numbers = numbers.reindex(cells.index)
    if len(endless := cells[np.isinf(numbers)]):
        raise table.error(endless.index[0], f"{quoted(name)} is {quoted(endless.iloc[0])}; expected a finite number.")
    return numbers


def _plain_notation(table: Table, name: str, cells: pd.Series) -> pd.Series:
    """Undo typographic digits and signs, separators of thousands, and decimal commas."""
    cells = cells.str.normalize("NFKC").str.replace("−", "-").str.replace(r"(\d) (\d{3})\b", r"\1\2", regex=True)
    with_comma = cells[cells.str.contains(",", regex=False) & cells.str.fullmatch(r"[\d.,eE+-]+")]
    if with_comma.empty:
        return cells
    as_thousands = with_comma.str.fullmatch(_COMMA_THOUSANDS).all()
    as_decimals = cells[cells.str.fullmatch(r"[\d.,eE+-]+")].str.fullmatch(_DECIMAL_COMMA).all()
    if as_decimals and (table.decimal_comma or not as_thousands):
        return cells.str.replace(".", "", regex=False).str.replace(",", ".", regex=False)
    if as_decimals:
        raise table.error(
            with_comma.index[0],
            f"{quoted(with_comma.iloc[0])} in column {quoted(name)} may have a decimal comma or a separator of "
            "thousands. Write numbers as 1234.5.",
        )
    return cells.str.replace(",", "", regex=False) if as_thousands else cells
