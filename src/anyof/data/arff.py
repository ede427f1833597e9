"""Multi-label ARFF, as Mulan (labels in an XML file) and MEKA (`-C` in the relation's name) write it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from anyof.answers import Answers
from anyof.data.dataset import Dataset
from anyof.data.features.columns import Columns
from anyof.data.files import read_text, uncompressed_name
from anyof.data.label_cells import QUOTED
from anyof.data.label_lists import read_labels
from anyof.data.yes_no import YES_NO
from anyof.errors import InputError, listed, quoted

_VALUE = re.compile(rf"{QUOTED}|[^,\s][^,]*+")
_ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(\{{.*\}}|numeric|real|integer|string|date)", re.I)
_ENTRY = re.compile(rf"(\d{{1,9}})\s++({QUOTED}|[^,\s}}]++)")
_SPARSE_ROW = re.compile(rf"\{{\s*+(?:\d{{1,9}}\s++(?:{QUOTED}|[^,\s}}]++)\s*+,?\s*+)*+\}}")


class _Attribute(NamedTuple):
    name: str
    values: list[str] | None  # of a nominal attribute
    is_number: bool

    @property
    def is_binary(self) -> bool:
        return self.values is not None and all(value.lower() in YES_NO for value in self.values)


def read_arff(path: Path, labels: Sequence[str] | None = None, *, labels_are_a_hint: bool = False) -> Dataset:
    """The labels are the attributes that `labels` names, or else an XML file beside it, or else `-C`.

    As a hint, `labels` are a tagger's, and the file may lack some or all of them.
    """
    lines = enumerate(map(str.strip, re.split(r"\r\n?|\n", read_text(path))), start=1)
    content = {number: line for number, line in lines if line and not line.startswith("%")}
    relation, attributes, rows = _split_header(path, content)
    is_sparse = bool(rows) and next(iter(rows.values())).startswith("{")
    numbers, words = (_sparse_rows if is_sparse else _dense_rows)(path, attributes, rows)

    names = [attribute.name for attribute in attributes]
    label_names, basis = _label_names(path, relation, names, labels)
    position = {name: index for index, name in enumerate(names)}
    if not labels_are_a_hint and (missing := [name for name in labels or () if name not in position]):
        raise InputError(f"{path} has no attribute for the labels {listed(missing)}.")
    for name in label_names:
        if name in words:
            values = listed(attributes[position[name]].values or ["text"])
            raise InputError(
                f"{path}: the label {quoted(name)} takes the values {values}; "
                "expected 0 and 1. A target with more values is not a multi-label one."
            )
    features = [name for name in pd.Index(names).difference(label_names, sort=False) if name not in words]
    X = Columns(numbers[:, [position[name] for name in features]], features, words)
    answers = None
    if label_names:
        Y = numbers[:, [position[name] for name in label_names]]
        answers = Answers.from_matrix(Y, labels=label_names, source=uncompressed_name(path).stem)
    return Dataset.numbered(
        X, len(rows), answers, [f"Took the labels of {path.name} from {basis}."] * bool(label_names)
    )


def _split_header(path: Path, content: dict[int, str]) -> tuple[str, list[_Attribute], dict[int, str]]:
    relation, attributes = "", dict[str, _Attribute]()
    lines = iter(content.items())
    for number, line in lines:
        if line.lower().startswith("@relation"):
            relation = line
        elif line.lower().startswith("@data") and attributes:
            return relation, list(attributes.values()), dict(lines)
        elif (match := _ATTRIBUTE.match(line)) and (name := _unquoted(match[1])) not in attributes:
            kind = match[2].lower()
            values = [_unquoted(value) for value in _VALUE.findall(match[2][1:-1])] if kind[0] == "{" else None
            attributes[name] = _Attribute(name, values, kind in ("numeric", "real", "integer"))
        else:
            raise InputError(f"{path}, line {number}: got {quoted(line)}; expected a new @attribute and its type.")
    raise InputError(f"{path} has no @data line; it is cut short, or not ARFF.")


def _unquoted(value: str) -> str:
    value = value.strip()
    if len(value) < 2 or value[0] not in "'\"" or value[-1] != value[0]:
        return value
    return re.sub(r"\\(.)", lambda match: {"n": "\n", "r": "\r", "t": "\t"}.get(match[1], match[1]), value[1:-1])


def _dense_rows(path: Path, attributes: list[_Attribute], rows: dict[int, str]) -> tuple[Any, dict[str, pd.Series]]:
    """A matrix with a column for every attribute, and apart from it the attributes that are not numbers."""
    cells = np.empty((len(rows), len(attributes)), object)
    for index, (number, line) in enumerate(rows.items()):
        values = _VALUE.findall(line) if "'" in line or '"' in line else line.removesuffix(",").split(",")
        if len(values) != len(attributes):
            raise InputError(f"{path}, line {number}: {len(values)} values for {len(attributes)} attributes.")
        cells[index] = values
    numbers, words = np.zeros(cells.shape), {}
    for column, attribute in enumerate(attributes):
        if attribute.is_number or attribute.is_binary:
            numbers[:, column] = _as_numbers(path, cells[:, column], list(rows))
        else:
            words[attribute.name] = _as_words(cells[:, column])
    return numbers, words


def _sparse_rows(path: Path, attributes: list[_Attribute], rows: dict[int, str]) -> tuple[Any, dict[str, pd.Series]]:
    """As `_dense_rows`. An entry left out is 0 or, for a nominal attribute, its first value."""
    entries, counts = [], []
    for number, line in rows.items():
        if not _SPARSE_ROW.fullmatch(line):
            raise InputError(f"{path}, line {number}: got {quoted(line)}; expected {{index value, index value}}.")
        found = _ENTRY.findall(line)
        entries += found
        counts.append(len(found))
    row = np.repeat(np.arange(len(rows)), counts)
    line_numbers = np.array(list(rows))[row]
    cells = np.array(entries, object).reshape(-1, 2)
    column, values = cells[:, 0].astype(int), cells[:, 1]
    if (outside := np.flatnonzero(column >= len(attributes))).size:
        raise InputError(f"{path}, line {line_numbers[outside[0]]}: there is no attribute {column[outside[0]]}.")

    def filled_in(index: int) -> Any:
        whole = np.full(len(rows), (attributes[index].values or [""])[0], object)
        whole[row[column == index]] = values[column == index]
        return whole

    is_numeric = np.array([attribute.is_number or attribute.is_binary for attribute in attributes])
    words = {attributes[index].name: _as_words(filled_in(index)) for index in np.flatnonzero(~is_numeric).tolist()}
    # A binary attribute declared as {1,0} is 1 wherever it is left out.
    inverted = [i for i, a in enumerate(attributes) if a.is_binary and a.values and YES_NO[a.values[0].lower()]]
    plain = is_numeric[column] & ~np.isin(column, inverted)
    parts = [(_as_numbers(path, values[plain], line_numbers[plain]), row[plain], column[plain])]
    parts += [
        (_as_numbers(path, filled_in(i), list(rows)), np.arange(len(rows)), np.full(len(rows), i)) for i in inverted
    ]
    data, row, column = map(np.concatenate, zip(*parts, strict=True))
    return sparse.csr_array((data, (row, column)), (len(rows), len(attributes))), words


def _as_numbers(path: Path, values: Any, line_numbers: Any) -> Any:
    try:
        return values.astype(float)
    except ValueError:
        codes, distinct = pd.factorize(values)
    numbers = np.empty(len(distinct))
    for code, value in enumerate(map(_unquoted, distinct)):
        try:
            numbers[code] = np.nan if value == "?" else YES_NO.get(value.lower(), value)
        except ValueError:
            line = line_numbers[np.argmax(codes == code)]
            raise InputError(f"{path}, line {line}: got {quoted(value)}; expected a number, or ? for a gap.") from None
    return numbers[codes]


def _as_words(values: Any) -> pd.Series:
    return pd.Series([None if value.strip() == "?" else _unquoted(value) for value in values], dtype=str)


def _label_names(path: Path, relation: str, names: list[str], labels: Sequence[str] | None) -> tuple[list[str], str]:
    """The label attributes, in the file's order, and how they were found."""
    own_stem = uncompressed_name(path).stem
    stem = re.sub(r"[-_.](train|test|tra|tst|val)\w*$", "", own_stem, flags=re.I)
    if labels is not None:
        wanted = set(labels)
        return [name for name in names if name in wanted], "the list of labels"
    # The XML comes before -C, which tools leave behind unchanged when they move the labels.
    for xml in (path.with_name(f"{own_stem}.xml"), path.with_name(f"{stem}.xml")):
        if xml.is_file():
            wanted = set(read_labels(xml))
            if missing := wanted.difference(names):
                raise InputError(f"{xml} names {listed(sorted(missing))}, which {path.name} has no attribute for.")
            return [name for name in names if name in wanted], xml.name
    match = re.search(r"-C\s+(-?\d{1,9})", relation)
    if match is None or not 0 < abs(count := int(match[1])) <= len(names):
        raise InputError(
            f"{path} does not say which attributes are labels. Put Mulan's {stem}.xml beside it or pass it as "
            "--labels, or give MEKA's -C with their number in the @relation line."
        )
    return (names[:count] if count > 0 else names[count:]), f"its -C {count}"
