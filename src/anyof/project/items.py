"""A project's items: what annotators see of them, and the features that the tagger gets."""

import hashlib
import io
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from anyof.data.features.columns import IMAGE_SUFFIXES
from anyof.data.files import read_bytes, written_atomically
from anyof.data.item_tables import item_features, item_ids
from anyof.data.tables import Table
from anyof.errors import InputError, counted, listed, quoted
from anyof.progress import track
from anyof.project.store import Store

IMAGES = "images"

_SHOWN = ("text", "image")
_CELLS_PER_RUN = 2**22
_MOST_COLUMNS_SHOWN = 30


def add_items(
    store: Store, folder: Path, table: Table, labels: Sequence[str], columns: Sequence[str] | None
) -> list[str]:
    """Add the table's items whose ids are new, and say what was done. Needs a transaction."""
    ids, known = item_ids(table), pd.Series(dict(store.rows("SELECT id, text FROM items")), dtype=object)
    is_new, notes = ~ids.isin(known.index), []
    if "text" in table and (n_changed := int((table.strings("text")[~is_new] != known[ids[~is_new]].to_numpy()).sum())):
        notes.append(
            f"Kept the project's text of {counted(n_changed, 'item')} whose text differs in {table.path.name}."
        )
    if not is_new.any():
        return notes
    table = table.where(is_new)
    X, feature_notes = item_features(table, labels, store.get("columns", columns))
    shown = item_features(table, (), names)[0] if (names := [name for name in _SHOWN if name in table]) else X[[]]
    if not names:
        lines = [f"{name}: " + X[name].astype(str).fillna("") for name in X.columns[:_MOST_COLUMNS_SHOWN]]
        shown = pd.DataFrame({"text": lines[0].str.cat(lines[1:], sep="\n") if lines[1:] else lines[0]})
    nothing = [None] * len(X)
    images = (
        [_copied(Path(path), folder) for path in track(shown["image"].tolist(), "Images")]
        if "image" in shown
        else nothing
    )
    rows = zip(range(len(known), len(known) + len(X)), ids[is_new], shown.get("text", nothing), images, strict=True)
    store.each("INSERT INTO items VALUES (?, ?, ?, ?)", list(rows))
    store.put("columns", store.get("columns", list(X.columns)))

    others = _in_order(X, store.get("columns")).drop(columns=list(_SHOWN), errors="ignore")
    step = max(1, _CELLS_PER_RUN // max(1, others.shape[1]))
    for start in range(0, len(others) * bool(others.shape[1]), step):
        run = others[start : start + step].to_parquet(index=False)
        store.rows("INSERT INTO features VALUES (?, ?)", len(known) + start, run)
    return [*feature_notes, *notes, f"Added {counted(len(X), 'item')}."]


def read_items(store: Store, folder: Path) -> tuple[pd.Index, pd.DataFrame]:
    """The ids and the features."""
    with store.transaction(writes=False):
        items = pd.DataFrame(
            store.rows("SELECT id, text, image FROM items ORDER BY position"), columns=["id", *_SHOWN], dtype=str
        )
        runs = [
            pd.read_parquet(io.BytesIO(run)) for run in store.column("SELECT parquet FROM features ORDER BY first_item")
        ]
        columns = store.get("columns")
    if not len(items):
        raise InputError(f"{folder} has no items yet. Add some with `anyof import`.")
    items["image"] = f"{folder / IMAGES}/" + items["image"]
    parts = [items[list(_SHOWN)], *([pd.concat(runs, ignore_index=True)] if runs else [])]
    return pd.Index(items["id"]), pd.concat(parts, axis=1)[columns]


def _in_order(X: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Later files may spell the columns in another case, or order them differently."""
    spelling = {name.casefold(): name for name in columns}
    return X.rename(columns=lambda name: name if name in columns else spelling.get(name.casefold(), name))[columns]


def _copied(path: Path, folder: Path) -> str:
    """The name of the project's own copy, which is the only kind of file that is ever served."""
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        raise InputError(f"The image {quoted(str(path))} is not named like one; expected {listed(IMAGE_SUFFIXES, 10)}.")
    content = read_bytes(path)
    copy = folder / IMAGES / (hashlib.sha256(content).hexdigest()[:32] + path.suffix.lower())
    copy.parent.mkdir(exist_ok=True)
    if not copy.exists():
        with written_atomically(copy) as temporary:
            temporary.write_bytes(content)
    return copy.name
