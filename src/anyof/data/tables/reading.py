"""Read a table in the format that its name says."""

import io
import json
import warnings
import zipfile
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
lazy import openpyxl
lazy import pyarrow.parquet

from anyof.data.files import check_size, format_of, read_bytes, read_text
from anyof.data.tables.delimited import read_delimited
from anyof.data.tables.table import MOST_TITLE_ROWS, Keys, Table, clean_name, is_header, no_header, tidy_table
from anyof.errors import InputError, quoted

_MOST_CELLS = 10**9


def read_table(path: Path, keys: Keys = ("id",)) -> Table:
    if format_of(path) not in READERS:
        raise InputError(
            f"Cannot tell the format of {path} from its name. Tables end in .csv, .tsv, .xlsx, .parquet or .jsonl, "
            "with .gz, .bz2, .xz or .zip after that if compressed."
        )
    return READERS[format_of(path)](path, keys)


def _read_parquet(path: Path, keys: Keys) -> Table:

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(read_bytes(path)))
        if file.metadata.num_rows * file.metadata.num_columns > _MOST_CELLS:
            raise InputError(f"{path} has over {_MOST_CELLS:,} cells. Split it.")
        # Without pandas' notes, ids that were saved as the index are a column like any other.
        frame = file.read().to_pandas(ignore_metadata=True, integer_object_nulls=True)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from None
    frame = frame.loc[:, ~frame.columns.str.startswith("__index_level_")]
    frame.index += 1
    return tidy_table(path, list(frame.columns), frame, keys)


def json_rows(path: Path, text: str) -> dict[int, dict[str, Any]]:
    """By row number: the objects of JSON Lines, of one array, or the one object that is all the file holds."""
    if (start := text.lstrip()).startswith("["):
        rows = dict(enumerate(_parsed(path, 1, text), start=1))
    elif start.startswith(("{\n", "{\r")):
        rows = {1: _parsed(path, 1, text)}
    else:
        lines = enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), start=1)
        rows = {number: _parsed(path, number, line) for number, line in lines if line.strip()}
    for number, row in rows.items():
        if not isinstance(row, dict):
            raise InputError(f'{path}, row {number}: got {quoted(row)}; expected an object such as {{"id": "a"}}.')
    return rows


def _read_json_lines(path: Path, keys: Keys) -> Table:
    rows = json_rows(path, read_text(path))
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
