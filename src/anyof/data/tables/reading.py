"""Read a table in the format that its name says."""

import io
import json
import warnings
import zipfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
lazy import openpyxl
lazy import pyarrow.parquet

from anyof.data.files import check_size, format_of, read_bytes, read_lines, read_text
from anyof.data.tables.delimited import delimited_parts, read_delimited
from anyof.data.tables.table import MOST_TITLE_ROWS, Keys, Table, clean_name, is_header, no_header, tidy_table
from anyof.errors import InputError, quoted

_MOST_CELLS = 10**9
_PART_SIZE, _LINES_PER_PART, _MOST_ROWS_PER_PART = 2**24, 10_000, 100_000


def read_table(path: Path, keys: Keys = ("id",)) -> Table:
    if format_of(path) not in READERS:
        raise InputError(
            f"Cannot tell the format of {path} from its name. Tables end in .csv, .tsv, .xlsx, .parquet or .jsonl, "
            "with .gz, .bz2, .xz or .zip after that if compressed."
        )
    return READERS[format_of(path)](path, keys)


def table_parts(path: Path, keys: Keys = ("id",)) -> Iterator[Table]:
    """The table's rows in order. A large CSV, TSV, JSON Lines or Parquet file is never held whole."""
    reader, is_plain = READERS.get(format_of(path)), path.suffix.lower() == format_of(path)
    if not path.is_file() or (is_plain and reader is not _read_parquet and path.stat().st_size <= _PART_SIZE):
        yield read_table(path, keys)
    elif reader is read_delimited:
        yield from delimited_parts(path, keys, _PART_SIZE)
    elif reader is _read_parquet and is_plain:
        yield from _parquet_parts(path, keys, path, _PART_SIZE)
    elif format_of(path) in (".jsonl", ".ndjson"):
        lines, first_line = read_lines(path), 1
        while part := list(islice(lines, _LINES_PER_PART)):
            if rows := json_rows(path, "".join(part), first_line):
                yield _json_table(path, keys, rows)
            first_line += len(part)
    else:
        yield read_table(path, keys)


def _read_parquet(path: Path, keys: Keys) -> Table:
    return next(_parquet_parts(path, keys, pa.BufferReader(read_bytes(path)), None))


def _parquet_parts(path: Path, keys: Keys, source: Any, size: int | None) -> Iterator[Table]:
    """In parts of about `size` bytes, or whole."""
    try:
        file, first_row = pyarrow.parquet.ParquetFile(source, pre_buffer=False, buffer_size=2**16), 1
        about = file.metadata
        if not size and about.num_rows * about.num_columns > _MOST_CELLS:
            raise InputError(f"{path} has over {_MOST_CELLS:,} cells. Split it.")
        n_bytes = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        n_rows = max(1, min((size or 0) * about.num_rows // max(1, n_bytes), _MOST_ROWS_PER_PART))
        for part in file.iter_batches(n_rows) if size and about.num_rows else [file.read()]:
            # Without pandas' notes, ids that were saved as the index are a column like any other.
            frame = part.to_pandas(ignore_metadata=True, integer_object_nulls=True)
            frame = frame.loc[:, ~frame.columns.str.startswith("__index_level_")]
            frame.index += first_row
            first_row += len(frame)
            yield tidy_table(path, list(frame.columns), frame, keys)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from None


def json_rows(path: Path, text: str, first_line: int = 1) -> dict[int, dict[str, Any]]:
    """By row number: the objects of JSON Lines, of one array, or the one object that is all the file holds."""
    if (start := text.lstrip()).startswith("["):
        rows = dict(enumerate(_parsed(path, 1, text), start=1))
    elif start.startswith(("{\n", "{\r")):
        rows = {1: _parsed(path, 1, text)}
    else:
        lines = enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), start=first_line)
        rows = {number: _parsed(path, number, line) for number, line in lines if line.strip()}
    for number, row in rows.items():
        if not isinstance(row, dict):
            raise InputError(f'{path}, row {number}: got {quoted(row)}; expected an object such as {{"id": "a"}}.')
    return rows


def _read_json_lines(path: Path, keys: Keys) -> Table:
    return _json_table(path, keys, json_rows(path, read_text(path)))


def _json_table(path: Path, keys: Keys, rows: dict[int, dict[str, Any]]) -> Table:
    spelling = {key: clean_name(key) for key in set().union(*rows.values())}
    if len(rows) * len(spelling) > _MOST_CELLS // 10:
        raise InputError(f"{path} has {len(spelling):,} different keys in {len(rows):,} rows, too many for a table.")
    records = [{spelling[key]: value for key, value in row.items()} for row in rows.values()]
    frame = pd.DataFrame(records, index=list(rows), dtype=object)
    return tidy_table(path, list(frame.columns), frame, keys)


def _parsed(path: Path, first_line: int, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        reason = getattr(error, "msg", "nested too deeply, or a number too long")
        raise InputError(f"{path}, line {line}: not valid JSON ({reason}). Expected one object on each line.") from None


def _read_workbook(path: Path, keys: Keys) -> Table:
    """The first sheet that has a header."""

    content, first_row = io.BytesIO(read_bytes(path)), ()
    try:
        with zipfile.ZipFile(content) as archive, warnings.catch_warnings(action="ignore"):
            check_size(path, sum(member.file_size for member in archive.infolist()))
            sheets = openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()  # Many programs write a wrong size.
                rows = sheet.iter_rows(values_only=True)
                for number, header in enumerate(islice(rows, MOST_TITLE_ROWS), start=1):
                    first_row = first_row or header
                    if is_header(header, keys):
                        frame = pd.DataFrame([header, *rows], dtype=object)
                        frame.index += number
                        notes = (f"Read the sheet {sheet.title!r} of {path.name}.",) * (len(sheets) > 1)
                        return tidy_table(path, frame.iloc[0].tolist(), frame.iloc[1:], keys, notes=notes)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML layers raise.
        raise InputError(f"{path} cannot be read as an xlsx workbook: {error}") from None
    raise no_header(path, first_row)


READERS: dict[str, Callable[[Path, Keys], Table]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], read_delimited),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], _read_json_lines),
    **dict.fromkeys([".parquet", ".pq"], _read_parquet),
    ".xlsx": _read_workbook,
}
