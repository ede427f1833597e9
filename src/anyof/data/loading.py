"""From file names to items and their answers."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from anyof.answers import Answers
from anyof.data.answer_tables import AnswerTable, Empty, combine
from anyof.data.arff import read_arff
from anyof.data.dataset import Dataset
from anyof.data.features.columns import folded
from anyof.data.files import PathLike, format_of, uncompressed_name
from anyof.data.item_tables import item_features, item_ids, own_answers, rows_in_split
from anyof.data.label_lists import read_taxonomy
from anyof.data.libsvm import looks_like_libsvm, read_libsvm
from anyof.data.openml import load_openml
from anyof.data.tables import Table, read_table
from anyof.data.tables.reading import table_parts
from anyof.errors import InputError, counted, quoted

_LIBSVM = (".svm", ".libsvm", ".svmlight")


@dataclass(frozen=True)
class Reading:
    """How files are read. Training, tagging and scoring each want something slightly different."""

    labels: Sequence[str] | None = None
    admit_new_labels: bool = False
    columns: Sequence[str] | None = None
    n_features: int | None = None
    empty: Empty = "note"
    split: str | None = None
    usual_split: str | None = None
    # Whether to read the answers that the items file holds itself.
    own_answers: bool = True
    # The labels under each node of a taxonomy.
    nodes: Mapping[str, list[str]] = field(default_factory=dict)

    def with_labels(self, path: Path | None) -> Reading:
        taxonomy = read_taxonomy(path) if path else None
        return replace(self, labels=taxonomy.labels, nodes=taxonomy.nodes) if taxonomy else self


def read_dataset(
    items: PathLike,
    *answers: PathLike,
    labels: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    empty: Empty = "note",
    split: str | None = None,
) -> Dataset:
    """Read items, with their own answers and those in further files, as `anyof fit` does.

    `items` is a table, .npy, ARFF or LIBSVM file, or "openml:ID". `labels` fixes the labels, `columns`
    picks the features, `empty="none"` reads an empty labels cell as "no label applies", and `split` keeps
    the rows whose split column says that.
    """
    if empty not in ("none", "unanswered", "note", "ask"):
        raise InputError(f"empty is {quoted(empty)}; expected 'none' or 'unanswered'.")
    return read_files(Path(items), list(map(Path, answers)), Reading(labels, columns=columns, empty=empty, split=split))


def read_files(items: Path, answer_files: Sequence[Path], how: Reading) -> Dataset:
    sources = _source_names(answer_files) | {items: uncompressed_name(items).stem}
    tables = {path: read_table(path) for path in answer_files if path != items}
    dataset = _read_whole(items, how)
    if dataset is None:
        dataset = _from_table(read_table(items), tables, sources, how, is_matrix=items in answer_files)
    elif tables:
        own = dataset.answers if how.own_answers else None
        labels = how.labels if own is None else own.labels
        answers, notes = _answers(tables, sources, dataset.ids, replace(how, labels=labels))
        dataset = replace(dataset, answers=answers if own is None else own + answers, notes=dataset.notes + notes)
    if len(dataset.ids) == 0:
        raise InputError(f"{items} holds no items.")
    return replace(dataset, notes=[f"Read {counted(len(dataset.ids), 'item')} from {items.name}.", *dataset.notes])


def item_parts(items: Path, how: Reading) -> Iterator[Dataset]:
    """The items, without their answers, in parts that keep memory bounded. Only 8 bytes stay of each id."""
    how = replace(how, own_answers=False)
    if (whole := _read_whole(items, how)) is not None:
        yield whole
        return
    hashes, n_items = [], 0
    for table in table_parts(items):
        hashes.append(pd.util.hash_array(table.names("id").to_numpy(object), categorize=False))
        lacks_split = (
            how.split not in (None, "all")
            and "split" in table
            and not table.strings("split").str.casefold().eq(folded(how.split or "")).any()
        )
        if len(table) and not lacks_split:
            part = _from_table(table, {}, {}, how, is_matrix=False)
            n_items += len(part.ids)
            yield part
    if not n_items:
        raise InputError(f"{items} holds no items" + (f" in the split {quoted(how.split)}." if how.split else "."))
    if n_repeats := int((np.diff(np.sort(np.concatenate(hashes))) == 0).sum()):
        raise InputError(f"{items} has {counted(n_repeats, 'duplicate id')}. Each item needs its own id.")


def read_answers(files: Sequence[Path], how: Reading) -> tuple[pd.Index, Answers, list[str]]:
    """Answers without an items file: the ids in order of appearance, the answers, and notes on them."""
    tables = {path: read_table(path) for path in files}
    ids = pd.Index(pd.concat([table.names("id") for table in tables.values()]).unique())
    return ids, *_answers(tables, _source_names(files), ids, how)


def _read_whole(path: Path, how: Reading) -> Dataset | None:
    """The formats that are not tables, or None for a table."""
    labels, suffix = list(how.labels) if how.labels else None, format_of(path)
    if str(path).startswith("openml:"):
        dataset = load_openml(str(path).removeprefix("openml:"))
    elif suffix == ".npy":
        dataset = _read_npy(path)
    elif suffix == ".arff":
        dataset = read_arff(path, labels, labels_are_a_hint=how.admit_new_labels)
    elif suffix in _LIBSVM or (suffix in (".txt", "") and looks_like_libsvm(path)):
        dataset = read_libsvm(path, labels, how.n_features)
    else:
        return None
    if how.split not in (None, "all"):
        raise InputError(f"--split needs a table with a split column, which {path} is not.")
    return dataset


def _read_npy(path: Path) -> Dataset:
    try:
        X = np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError, EOFError, OverflowError) as error:
        reason = getattr(error, "strerror", None) or f"expected a whole, uncompressed array of numbers ({error})"
        raise InputError(f"Cannot read {path}: {reason}.") from None
    if X.ndim != 2 or X.dtype.kind not in "biuf" or X.shape[1] == 0:
        raise InputError(f"{path} holds {X.dtype} of shape {X.shape}; expected numbers, with a row for each item.")
    return Dataset.numbered(X, len(X), None, ["Its ids are the row numbers, from 0."])


def _from_table(
    whole: Table, tables: dict[Path, Table], sources: dict[Path, str], how: Reading, *, is_matrix: bool
) -> Dataset:
    all_ids = item_ids(whole)
    table, notes = rows_in_split(whole, how.split, how.usual_split)
    ids = all_ids if len(table) == len(whole) else item_ids(table)
    if len(left_out := all_ids.difference(ids, sort=False)):
        tables = {path: other.where(~other.names("id").isin(left_out)) for path, other in tables.items()}

    if len(table) and (how.own_answers or is_matrix):
        own = own_answers(table, how.labels or (), how.columns) or (table if is_matrix else None)
        tables = ({table.path: own} if own else {}) | tables
    answers, answer_notes = _answers(tables, sources, ids, how) if tables and len(table) else (None, [])
    labels = (how.labels or ()) if answers is None else answers.labels
    X, feature_notes = item_features(table, labels, how.columns)
    notes = list(dict.fromkeys([*table.notes, *notes, *feature_notes, *answer_notes]))
    splits = table.strings("split").str.casefold() if "split" in table else None
    return Dataset(ids, X, answers, notes, len(left_out), splits)


def _answers(
    tables: dict[Path, Table], sources: dict[Path, str], ids: pd.Index, how: Reading
) -> tuple[Answers, list[str]]:
    parts = [AnswerTable(table, sources[path], how.labels or (), how.nodes) for path, table in tables.items()]
    answers = combine(parts, ids, admit_new=how.admit_new_labels or not how.labels, empty=how.empty)
    return answers, [note for part in parts for note in (*part.table.notes, *part.notes)]


def _source_names(paths: Sequence[Path]) -> dict[Path, str]:
    """A file is a source named by its stem, or by its whole path if another file has that stem too."""
    stems = {path: uncompressed_name(path).stem for path in paths}
    counts = Counter(stems.values())
    return {path: stem if counts[stem] < 2 else str(path) for path, stem in stems.items()}
