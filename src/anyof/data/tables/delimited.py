"""CSV and TSV, with whichever separator the header row uses."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from anyof.data.files import MAX_BYTES, check_size, read_lines, read_text
from anyof.data.tables.table import MOST_TITLE_ROWS, Keys, Table, is_header, no_header, tidy_table
from anyof.errors import InputError, quoted

_SEPARATORS = ",\t;|"
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_LAST_ROW = "end of the file"


def read_delimited(path: Path, keys: Keys) -> Table:
    text = read_text(path)
    header_row, separator, header, start = _find_header(path, text, keys)
    return _parsed(path, keys, text[start:], separator, header, header_row)


def delimited_parts(path: Path, keys: Keys, size: int) -> Iterator[Table]:
    """The same rows, in tables of about `size` characters."""
    lines = read_lines(path)
    head = list(islice(lines, MOST_TITLE_ROWS))
    row_before, separator, header, _ = _find_header(path, "".join(head), keys)
    part: list[str] = []
    length = n_rows = 0

    def kept(lines: Iterator[str]) -> Iterator[str]:
        nonlocal length
        for line in lines:
            part.append(line)
            length += len(line)
            check_size(path, length)
            yield line

    # This reader only finds where rows end, since a quoted cell may hold line breaks.
    csv.field_size_limit(MAX_BYTES)
    for _ in csv.reader(kept(chain(head[row_before:], lines)), delimiter=separator, skipinitialspace=True):
        n_rows += 1
        if length > size:
            yield _parsed(path, keys, "".join(part), separator, header, row_before)
            part.clear()
            length, n_rows, row_before = 0, 0, row_before + n_rows
    yield _parsed(path, keys, "".join(part), separator, header, row_before)


def _parsed(path: Path, keys: Keys, text: str, separator: str, header: list[str], row_before: int) -> Table:
    body, width = _without_spaces_before_quotes(text, separator), len(header)
    skipped: list[int] = []
    ragged: list[Any] = []

    def on_ragged(row: Any) -> str:
        if row.text.strip(f" \t{separator}"):
            ragged.append(row)
            return "error"
        skipped.append(row.number)
        return "skip"

    # A quote that is never closed would swallow the rest of the file unnoticed, and this row with it.
    content = f"{body}\n{_LAST_ROW}{separator * (width - 1)}\n".encode()
    columns = [str(index) for index in range(width)]
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=columns, use_threads=False, block_size=len(content) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=on_ragged
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"{path} cannot be read as a table: {error}") from None
        row = ragged[0]
        raise InputError(
            f"{path}, row {row_before + row.number}: {row.actual_columns} cells where the header has {width}, in "
            f"{quoted(row.text)}. Put quotes around a cell that holds {separator!r}, close every quote, and join "
            "labels with |."
        ) from None
    frame = cells.to_pandas()
    frame.index = row_before + np.delete(np.arange(1, len(frame) + len(skipped) + 1), np.array(skipped, int) - 1)
    if frame.iat[-1, 0] != _LAST_ROW:
        raise InputError(f'{path}, row {frame.index[-1]}: a cell opens with " and is never closed.')
    return tidy_table(path, header, frame.iloc[:-1], keys, decimal_comma=separator == ";", guarded=True)


def _find_header(path: Path, text: str, keys: Keys) -> tuple[int, str, list[str], int]:
    """The header's row number, separator and cells, and where it ends. Titles above it are passed over."""
    first = ""
    for number, match in enumerate(islice(_LINE.finditer(text), MOST_TITLE_ROWS), start=1):
        line = match[1]
        first = first or line.strip()
        try:
            splits = {mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True), []) for mark in _SEPARATORS}
        except csv.Error:
            continue
        if fitting := [mark for mark, cells in splits.items() if is_header(cells, keys)]:
            return number, fitting[0], splits[fitting[0]], match.end()
    if "\0" in first:
        raise InputError(f"{path}: the encoding is not UTF-8 (it holds zero bytes). Save the file as UTF-8.")
    raise no_header(path, [first] if first else [])


def _without_spaces_before_quotes(body: str, separator: str) -> str:
    """`a, "b, c"` is two cells to the person who typed it. Quoted cells are matched whole, and so left alone."""
    mark = re.escape(separator)
    if f'{separator} "' not in body:
        return body
    return re.sub(rf'(^|{mark}) *("[^"]*+(?:""[^"]*+)*+")', r"\1\2", body, flags=re.MULTILINE)
