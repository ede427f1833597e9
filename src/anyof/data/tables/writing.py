"""Write a table atomically, so that text stays text when a spreadsheet opens it."""

import json
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
lazy import openpyxl
lazy import pyarrow.parquet
lazy from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

from anyof.data.files import check_writable, format_of, open_bytes, written_atomically
from anyof.errors import InputError

_FORMATS = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")
_SHEET_LIMITS = (1_048_575, 16_384)
# What a spreadsheet would run as a formula. A plain signed number is harmless.
_FORMULA = r"^(?![+-]\d+(?:\.\d+)?$)('*[=+\-@])"


def check_table_name(path: Path) -> None:
    check_writable(path)
    if format_of(path) not in _FORMATS:
        raise InputError(f"Cannot tell which format to write {path} in. End its name in {', '.join(_FORMATS)}.")


def write_table(table: pd.DataFrame | Iterable[pd.DataFrame], path: Path) -> None:
    """A table may come as one or more parts with the same columns, which are written as they come."""
    check_table_name(path)
    frames = iter([table] if isinstance(table, pd.DataFrame) else table)
    with written_atomically(path) as temporary, open_bytes(temporary, "wb") as file:
        match format_of(path):
            case ".parquet":
                parts = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
                with pyarrow.parquet.ParquetWriter(file, (first := next(parts)).schema) as writer:
                    for part in chain([first], parts):
                        writer.write_table(part)
            case ".jsonl":
                for row in (row for frame in frames for row in frame.to_dict("records")):
                    file.write(json.dumps(row, ensure_ascii=False).encode() + b"\n")
            case ".xlsx":
                _write_workbook(pd.concat(frames), file)
            case suffix:
                write_delimited(frames, file, "\t" if suffix == ".tsv" else ",")


def write_delimited(frames: Iterable[pd.DataFrame], file: IO[bytes], separator: str = ",") -> None:
    for number, frame in enumerate(frames):
        file.write(as_delimited(frame, separator, with_header=number == 0).encode())


def as_delimited(frame: pd.DataFrame, separator: str = ",", *, with_header: bool = True) -> str:
    """CSV has no types, so text that looks like a formula gets a leading ', which reading takes off again."""
    texts = {name: frame[name].str.replace(_FORMULA, r"'\1", regex=True) for name in frame.select_dtypes("str")}
    header = frame.columns.str.replace(_FORMULA, r"'\1", regex=True).tolist()
    guarded = frame.copy(deep=False)
    guarded[list(texts)] = pd.DataFrame(texts)
    return guarded.to_csv(sep=separator, header=with_header and header, index=False, lineterminator="\n")


def _write_workbook(frame: pd.DataFrame, file: IO[bytes]) -> None:

    if any(size > limit for size, limit in zip(frame.shape, _SHEET_LIMITS, strict=True)):
        raise InputError(
            f"A sheet cannot hold {len(frame):,} rows by {frame.shape[1]:,} columns. Write .csv or .parquet."
        )
    rows = [tuple(frame.columns), *frame.itertuples(index=False, name=None)]
    if any(isinstance(value, str) and ILLEGAL_CHARACTERS_RE.search(value) for row in rows for value in row):
        raise InputError("An id or label holds a control character, which xlsx cannot store. Write .csv or .parquet.")
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()

    def as_cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, value)
        cell.data_type = "s"  # Otherwise "=..." would be stored as a formula.
        return cell

    for row in rows:
        sheet.append([as_cell(value) for value in row])
    workbook.save(file)
