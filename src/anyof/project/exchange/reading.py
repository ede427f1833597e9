"""Telling a file's format from its content."""

import json
import zipfile
from pathlib import Path
from typing import Any

from anyof.data.files import check_size, format_of, read_text
from anyof.data.tables import read_table
from anyof.data.tables.reading import json_rows
from anyof.errors import InputError
from anyof.project.exchange import argilla, doccano, fasttext, label_studio, prodigy, tables
from anyof.project.exchange.found import Context, Found

_JSON = (".json", ".jsonl", ".ndjson")
_ID_COLUMNS = ("id", "task", "item")


def read_any(path: Path, context: Context) -> Found:
    try:
        return _read_other_tools(path, context) or _read_table(path, context)
    except InputError:
        raise
    except (
        KeyError,
        TypeError,
        AttributeError,
        ValueError,
        OverflowError,
        RecursionError,
        zipfile.BadZipFile,
    ) as error:
        problem = (
            f"the key {error} is missing" if isinstance(error, KeyError) else f"a value has the wrong form ({error})"
        )
        raise InputError(f"{path} looks like an annotation tool's export, but {problem}. Export it again.") from None


def _read_other_tools(path: Path, context: Context) -> Found | None:
    if path.is_dir():
        path = path / "records.json"
    if path.suffix.lower() == ".zip" and not format_of(path):
        return doccano.read_members(_members(path), context)
    if format_of(path) in (".txt", ".train", ".valid", ".test", "") and fasttext.PREFIX in (content := read_text(path)):
        return fasttext.read_lines(content, context)
    if format_of(path) not in _JSON or not (rows := list(json_rows(path, read_text(path)).values())):
        return None
    keys = set().union(*rows)
    if "data" in keys and keys & {"annotations", "completions"}:
        return label_studio.read_tasks(rows, context)
    if "annotation_id" in keys:
        return label_studio.read_rows(rows, context, "JSON-MIN")
    if "responses" in keys or any(key.endswith(".responses") for key in keys):
        settings = path.parent / ".argilla" / "settings.json"
        return argilla.read_records(rows, json.loads(read_text(settings)) if settings.exists() else {}, context)
    if keys & {"_task_hash", "_input_hash", "options"} or {"text", "label", "answer"} <= keys:
        return prodigy.read_cards(rows, context)
    if keys & {"label", "cats"} and keys & {"text", "item_id"} and not keys & {"worker", "annotator", "labels"}:
        return doccano.read_members({context.source: rows}, context)
    return None


def _read_table(path: Path, context: Context) -> Found:
    table = read_table(path, _ID_COLUMNS)
    if "annotation_id" in table:
        return (
            label_studio.read_rows(table.frame.to_dict("records"), context, "CSV") if len(table) else Found("a table")
        )
    return tables.read_table_of_any_kind(table, context)


def _members(path: Path) -> dict[str, list[dict[str, Any]]]:
    with zipfile.ZipFile(path) as archive:
        files = [
            file for file in archive.infolist() if file.filename.endswith(".jsonl") and "__MACOSX" not in file.filename
        ]
        check_size(path, sum(file.file_size for file in files))
        if not files:
            raise InputError(f"{path} holds no .jsonl file; expected doccano's export. Unpack it first.")
        contents = {Path(file.filename).stem: archive.read(file).decode("utf-8-sig") for file in files}
    return {member: list(json_rows(path, content).values()) for member, content in contents.items()}
