"""Planned questions as a file for Label Studio, Prodigy or a spreadsheet."""

import json
import mimetypes
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from anyof.answers import Question
from anyof.data.files import check_writable, read_bytes, written_atomically
from anyof.data.tables import check_table_name, write_table
from anyof.errors import InputError
from anyof.project.exchange import label_studio, prodigy, tables
from anyof.project.items import IMAGES
from anyof.project.project import Project


def check_questions_name(path: Path) -> None:
    (check_writable if path.suffix.lower() in (".json", ".jsonl") else check_table_name)(path)
    if path.exists():
        raise InputError(f"{path} exists, and may hold answers. Choose another name, or delete it.")


def write_questions(
    project: Project, questions: Sequence[Question], path: Path, source: str | None = None
) -> list[str]:
    """.json is for Label Studio, .jsonl for Prodigy, and any other table for people. Returns what to do next."""
    suffix, asked = path.suffix.lower(), []
    for question in questions:
        id_, text, image = project.store.rows("SELECT id, text, image FROM items WHERE position = ?", question.item)[0]
        shown = {"text": text, "image": image and _address(project.folder / IMAGES / image, suffix)}
        asked.append((question, {"item_id": id_} | {key: value for key, value in shown.items() if value is not None}))
    if suffix == ".json":
        config = path.with_suffix(".xml")
        _write(config, label_studio.config(key for key in ("image", "text") if key in asked[0][1]))
        _write(path, json.dumps(label_studio.tasks(asked), ensure_ascii=False, indent=1))
        return [f"In Label Studio, use {config} as the labelling config and import {path}."]
    if suffix == ".jsonl":
        _write(path, "".join(json.dumps(task, ensure_ascii=False) + "\n" for task in prodigy.tasks(asked)))
        return ['In Prodigy, use the choice view, with choice_style set to "multiple".']
    write_table(tables.sheet(asked, source), path)
    return ["Fill in the answer column; blank rows are skipped."]


def _address(image: Path, suffix: str) -> str:
    """Both tools show a picture that is written into the task, with no server to set up."""
    if suffix not in (".json", ".jsonl"):
        return str(image)
    return f"data:{mimetypes.guess_file_type(image)[0]};base64,{b64encode(read_bytes(image)).decode()}"


def _write(path: Path, content: str) -> None:
    with written_atomically(path) as temporary:
        temporary.write_text(content, "utf-8")
