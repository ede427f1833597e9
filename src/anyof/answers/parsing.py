"""Turn what users pass to the constructors of `Answers` into checked arrays."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from anyof.answers.records import Ints, Mask, Records, Says
from anyof.errors import InputError, InputTypeError, listed, quoted, suggestion

MAX_ITEMS = 2**31 - 1
MAX_LABELS = 1_000_000

Label = str | int


def parse_labels(labels: Iterable[str]) -> tuple[str, ...]:
    if isinstance(labels, str | set | frozenset) or not isinstance(labels, Iterable):
        raise InputTypeError(f"labels is {quoted(labels)}; expected an ordered list of names, such as ['bug'].")
    names = tuple(labels)
    check_label_count(len(names))
    for name in names:
        if not isinstance(name, str) or not name:
            raise InputTypeError(
                f"labels holds {quoted(name)}; a label's name is a non-empty string, and an integer always "
                "means a position. Try labels=[str(name) for name in labels]."
            )
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"labels names {listed(repeated)} more than once; each label needs its own name.")
    return tuple(map(str, names))


def check_label_count(count: int) -> None:
    if not 0 < count <= MAX_LABELS:
        raise InputError(f"There are {count:,} labels; expected from 1 to {MAX_LABELS:,}.")


def parse_n_items(n_items: object) -> int:
    if isinstance(n_items, bool) or not isinstance(n_items, int | np.integer) or not 0 <= n_items <= MAX_ITEMS:
        raise InputError(f"n_items is {quoted(n_items)}; expected the number of rows of X, up to {MAX_ITEMS:,}.")
    return int(n_items)


def parse_items(items: Any, n_items: int) -> Ints:
    rows = np.asarray(items)
    if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "iu"):
        raise InputTypeError(f"items is {quoted(items)}; expected a flat list of row positions in X (integers).")
    if (outside := rows[(rows < 0) | (rows >= n_items)]).size:
        raise InputError(f"Item {outside[0]} is not a row position from 0 to n_items - 1 = {n_items - 1}.")
    return rows.astype(np.int32)


def parse_yes_no(answers: Any) -> Mask:
    values = np.asarray(answers)
    if values.ndim != 1:
        raise InputTypeError(f"answers is {quoted(answers)}; expected a flat list of True and False.")
    if values.dtype != bool:
        for value in values.tolist():
            if not isinstance(value, int | float | np.bool_ | np.number) or value not in (0, 1):
                raise InputTypeError(
                    f"An answer is {quoted(value)}; expected a boolean, True or False. Convert words yourself "
                    "(answer == 'yes'), and leave out the questions that were not answered."
                )
    return values.astype(bool)


def is_missing(value: object) -> bool:
    """None, or what pandas puts in its place."""
    return value is None or (isinstance(value, float) and value != value) or type(value).__name__ == "NAType"


def parse_lists(lists: Iterable[Any], what: str) -> list[Collection[Label]]:
    """Check that each entry is a collection of labels, before anything iterates over a string."""
    parsed = list(lists)
    for entry in {type(entry): entry for entry in parsed}.values():
        if isinstance(entry, str | bytes | Mapping) or not isinstance(entry, Collection):
            raise InputTypeError(
                f"{what} holds a bare {quoted(entry)}; expected a list of labels. Try [{quoted(entry)}]."
            )
    return parsed


def names_in(lists: Iterable[Collection[Label]]) -> list[str]:
    """The sorted names, for a user who gave no `labels`."""
    names = set(chain.from_iterable(lists))
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError("The labels cannot be told from the answers. Pass labels=[...], a list of names.")
    return sorted(map(str, names))


def label_table(lists: Sequence[Collection[Label]], labels: Sequence[str]) -> sparse.csr_array:
    """One row of indicators for each list of names or positions."""
    flat = list(chain.from_iterable(lists))
    for label in {type(label): label for label in flat}.values():
        if isinstance(label, bool) or not isinstance(label, str | int | np.integer):
            raise InputTypeError(
                f"{quoted(label)} is not a label; expected a name (string) or a position (integer). "
                "For rows of 0 and 1, use Answers.from_matrix."
            )
    position: dict[Label, int] = {key: index for index, name in enumerate(labels) for key in (name, index)}
    try:
        columns = np.fromiter(map(position.__getitem__, flat), np.int32, len(flat))
    except KeyError as error:
        unknown = error.args[0]
        hint = suggestion(unknown, labels) if isinstance(unknown, str) else " An integer is a position, from 0."
        raise InputError(
            f"Label {quoted(unknown)} is not among the {len(labels)} labels ({listed(labels)}).{hint}"
        ) from None
    starts = np.concatenate([[0], np.cumsum(np.fromiter(map(len, lists), np.int64, len(lists)))])
    table = sparse.csr_array((np.ones(len(flat), bool), columns, starts), shape=(len(lists), len(labels)))
    table.sum_duplicates()
    return table


def parse_shown(shown: Iterable[Any] | None, n_items: int) -> tuple[list[Collection[Label]], Ints]:
    """The lists that were shown, and which one each item saw. One past the last list means all labels."""
    if shown is None:
        return [], np.zeros(n_items, np.int32)
    (entries,) = parse_lists([shown if isinstance(shown, Collection) else list(shown)], "shown")
    if all(isinstance(entry, str | int | np.integer) for entry in entries):
        return [entries], np.zeros(n_items, np.int32)
    if len(entries) != n_items:
        raise InputError(f"shown has {len(entries)} lists; expected one list, or one for each item ({n_items}).")
    given = np.array([not is_missing(entry) for entry in entries])
    lists = parse_lists(compress(entries, given), "shown")
    return lists, np.where(given, np.cumsum(given) - 1, len(lists))


def parse_selection(rows: Any, n_items: int) -> Ints:
    """The positions that `answers[rows]` selects. Takes time for the rows chosen, not for all items."""
    # scikit-learn indexes with (rows, ...).
    if isinstance(rows, tuple):
        if len(rows) != 2 or not (rows[1] is ... or (isinstance(rows[1], slice) and rows[1] == slice(None))):
            raise InputTypeError("Answers can be indexed by items only: answers[rows].")
        rows = rows[0]
    if isinstance(rows, slice):
        return np.arange(*rows.indices(n_items))
    positions = np.atleast_1d(np.asarray(rows.cpu() if hasattr(rows, "cpu") else rows))
    if positions.dtype == bool and positions.shape == (n_items,):
        return np.flatnonzero(positions)
    if positions.ndim != 1 or (positions.size and positions.dtype.kind not in "iu"):
        raise InputTypeError(f"Got rows {quoted(rows)}; expected positions, a slice or a mask of {n_items}.")
    if (outside := positions[(positions < -n_items) | (positions >= n_items)]).size:
        raise IndexError(f"Item {outside[0]} is out of range for answers on {n_items} items.")
    return positions.astype(np.int64) % max(n_items, 1)


def checklist_records(
    items: Ints, sources: Ints, ticks: sparse.csr_array, lists: sparse.csr_array, shown: Ints | int
) -> Records:
    """A checklist for each row of `ticks`, on which the labels in row `shown` of `lists` were offered."""
    tick_row, tick_label = ticks.nonzero()
    rests = Records.of(items, sources, shown, Says.REST_NO, lists)
    yeses = Records.on_labels(items[tick_row], sources[tick_row], tick_label, Says.YES, ticks.shape[1])
    order = np.argsort(np.concatenate([np.arange(len(items)), tick_row]), kind="stable")
    return Records.chain([rests, yeses])[order]


def parse_matrix(Y: Any, labels: Iterable[str] | None) -> tuple[Any, tuple[str, ...]]:
    """A dense or CSR matrix of 0, 1 and NaN, and the names of its columns."""
    names = None if labels is None else parse_labels(labels)
    if hasattr(Y, "columns") and all(isinstance(column, str) for column in Y.columns):
        columns = parse_labels(Y.columns)
        if names is not None and (odd := set(names) ^ set(columns)):
            raise InputError(
                f"The frame's columns and labels differ in {listed(sorted(odd))}. Columns are matched by "
                "name; select or rename them, or pass Y.to_numpy() to match by position."
            )
        names = names or columns
        Y = Y[list(names)]
    if sparse.issparse(Y) and Y.ndim == 2:
        check_label_count(Y.shape[1])
        matrix = sparse.csr_array(Y, copy=True)
        matrix.sum_duplicates()
        _check_cells(matrix.data)
    else:
        matrix = _dense_cells(Y)
        _check_cells(matrix)
    names = names or parse_labels(map(str, range(matrix.shape[1])))
    if len(names) != matrix.shape[1]:
        raise InputError(f"Y has {matrix.shape[1]} columns but labels has {len(names)} names; they must agree.")
    return matrix, names


def _dense_cells(Y: Any) -> NDArray[Any]:
    try:
        matrix = np.ma.filled(Y.astype(float), np.nan) if np.ma.isMaskedArray(Y) else np.asarray(Y)
        if matrix.dtype.kind == "O":
            matrix = np.where(np.vectorize(is_missing, [bool])(matrix), np.nan, matrix).astype(float)
        usable = matrix.dtype.kind in "biuf"
    except TypeError, ValueError:
        usable = False
    if not usable:
        raise InputTypeError(
            f"Unknown label type: y is {quoted(Y)}; expected a matrix of 1, 0 and NaN with a column for each "
            "label. For lists of names, use Answers.from_tags."
        )
    if matrix.ndim != 2:
        raise InputError(
            f"y has shape {matrix.shape}; expected (items, labels). For a single label, try y.reshape(-1, 1)."
        )
    return matrix


def _check_cells(cells: NDArray[Any]) -> None:
    odd = cells[(cells != 0) & (cells != 1) & (cells == cells)]
    if (odd == -1).any():
        raise InputError(
            "y holds -1, which means 'no' in some files and 'unknown' in others. Say which: "
            "np.where(Y == -1, 0, Y) for no, or np.where(Y == -1, np.nan, Y) for unknown."
        )
    if odd.size:
        raise InputError(f"y holds {quoted(odd[0])}; expected 1 (yes), 0 (no) or NaN (unknown) in each cell.")


def matrix_records(matrix: Any, sources: Ints) -> Records:
    """Rows that are known throughout become checklists; the others, an answer for each known cell."""
    n_labels = matrix.shape[1]
    unknown = matrix != matrix
    n_unknown = np.asarray(unknown.sum(axis=1))
    whole = np.flatnonzero(n_unknown == 0)
    all_labels = sparse.csr_array(np.ones((1, n_labels), bool))
    parts = [checklist_records(whole, sources[whole], sparse.csr_array(matrix == 1)[whole], all_labels, 0)]
    partial = np.flatnonzero((n_unknown > 0) & (n_unknown < n_labels))
    for rows in np.array_split(partial, 1 + len(partial) * n_labels // 2**24):
        cells = matrix[rows].toarray() if sparse.issparse(matrix) else matrix[rows]
        row, label = np.nonzero(cells == cells)
        parts.append(Records.on_labels(rows[row], sources[rows[row]], label, cells[row, label], n_labels))
    return Records.chain(parts)
