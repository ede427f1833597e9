"""The ways in which files spell yes, no and unknown."""

import pandas as pd

YES_NO = {
    **dict.fromkeys(["1", "1.0", "1,0", "yes", "y", "true", "t"], 1.0),
    **dict.fromkeys(["0", "0.0", "0,0", "no", "n", "false", "f"], 0.0),
}
UNKNOWN = ("", "na", "n/a", "nan", "null", "?")


def spelled_numbers(words: pd.Series) -> pd.Series:
    """1 for a yes, 0 for a no, any other number as itself, and NaN for the rest."""
    plain = words.str.normalize("NFKC").str.strip().str.lower()
    return plain.map(YES_NO).astype(float).fillna(pd.to_numeric(plain, errors="coerce").astype(float))


def holds_answers(cells: pd.Series) -> bool:
    """Whether a column that is named like a label is one. Features and labels may both be called 0, 1, 2."""
    words = cells.dropna().head(1000).astype(str)
    words = words[~words.str.lower().isin(UNKNOWN)]
    return words.empty or spelled_numbers(words).isin([-1, 0, 1]).mean() > 0.9
