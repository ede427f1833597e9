"""The ids and features of an items table."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from anyof.data.features.columns import barred, folded
from anyof.data.tables import Table
from anyof.data.tables.numbers import typed_column
from anyof.data.yes_no import holds_answers
from anyof.errors import InputError, listed, quoted


def item_ids(table: Table) -> pd.Index:
    ids = table.names("id")
    if len(repeats := ids[ids.duplicated()]):
        first = ids.index[ids == repeats.iloc[0]][0]
        raise table.error(
            repeats.index[0],
            f"the id {quoted(repeats.iloc[0])} is a duplicate of row {first}. Each item needs its own id; several "
            "answers on one item go in an answers file.",
        )
    if len(ids) and ids.iloc[-1].casefold() in ("total", "grand total") and "text" not in table:
        raise table.error(ids.index[-1], "this looks like a row of totals. Remove it, or move it up if it is an item.")
    return pd.Index(ids)


def rows_in_split(table: Table, split: str | None, usual: str | None) -> tuple[Table, list[str]]:
    """The rows whose `split` column says `split` or, without one, `usual` if any row says that."""
    if split == "all" or (split is None and "split" not in table):
        return table, []
    if "split" not in table:
        raise InputError(f"--split {split} needs a column named split, and {table.path} has none.")
    parts, wanted = table.strings("split").str.casefold(), folded(split or usual or "")
    if not wanted or (parts == wanted).all():
        return table, []
    if not (parts == wanted).any():
        if split is None:
            return table, []
        raise InputError(f"No row of {table.path} is in the split {quoted(split)}; it has {listed(parts.unique())}.")
    chosen = table.where(parts == wanted)
    return chosen, [
        f"Kept the {len(chosen):,} of {len(table):,} rows whose split is {wanted!r}; --split all keeps all."
    ]


def own_answers(table: Table, labels: Collection[str], features: Collection[str] | None) -> Table | None:
    """The part of an items table that holds answers: a labels column, or columns that are named like labels."""
    if "labels" in table:
        return table
    known = set(map(folded, labels)) - {"id", "text", "image", *map(folded, features or ())}
    named = [name for name in table.frame.columns if folded(name) in known]
    # One column of answers is enough: a slip in another must be reported, not turn it into a feature.
    if not any(holds_answers(table.strings(name)) for name in named):
        return None
    return replace(table, frame=table.frame[list(dict.fromkeys(["id", *named, *["source"] * ("source" in table)]))])


def item_features(
    table: Table, labels: Collection[str], wanted: Sequence[str] | None
) -> tuple[pd.DataFrame, list[str]]:
    """The `wanted` columns; by default the text and image, or else all that are not reserved or labels."""
    banned = barred(table.frame.columns, labels if wanted is None else (), table.strings)
    usable = [name for name in table.frame.columns if name not in banned]
    notes = []
    if wanted is not None:
        # The column that a list of numbers was spread from is named before the bracket.
        keys = {folded(name) for name in wanted} | {folded(name.rpartition("[")[0]) for name in wanted}
        names = [name for name in usable if folded(name) in keys]
        found = set(map(folded, names))
        if missing := [n for n in wanted if not {folded(n), folded(n.rpartition("[")[0])} & found]:
            raise InputError(
                f"{table.path} lacks the feature columns {listed(missing)}; it has {listed(usable) or 'none'}."
            )
    else:
        names = [name for name in usable if name in ("text", "image")] or usable
        if unused := [name for name in usable if name not in names]:
            notes.append(f"Left out the columns {listed(unused)}; --column picks the ones to use.")
    if not names:
        raise InputError(f"{table.path} has no features; expected a text column, an image column, or feature columns.")
    return pd.concat([_feature(table, name) for name in names], axis=1), notes


def _feature(table: Table, name: str) -> pd.Series | pd.DataFrame:
    if name == "text":
        return table.strings(name).rename(name)
    if name == "image":
        paths = table.strings(name).str.replace("\\", "/", regex=False)
        if len(blank := paths[paths == ""]):
            raise table.error(blank.index[0], "the image is empty; expected the path of a picture.")
        return paths.map(lambda path: str(table.path.parent / path)).rename(name)
    cells = table.frame[name]
    if len(cells) and isinstance(cells.iloc[0], list | np.ndarray):
        try:
            vectors = np.stack(cells.tolist()).astype(float).reshape(len(cells), -1)
        except TypeError, ValueError:
            raise InputError(
                f"{table.path}: column {quoted(name)} holds lists, but not of equally many numbers."
            ) from None
        return pd.DataFrame(vectors, cells.index, [f"{name}[{index}]" for index in range(vectors.shape[1])])
    return typed_column(table, name).rename(name)
