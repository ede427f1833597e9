"""Label Studio: its JSON, JSON-MIN and CSV exports, and tasks to import into it."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from anyof.answers import Question
from anyof.project.exchange import cards
from anyof.project.exchange.found import Context, Found, Names, Said, names_of, seconds_of, text_of

CONTROL = "tags"

_NOT_ANSWERS = {"id", "item_id", "text", "image", "question", "options", cards.KEY, "annotator", "annotation_id"}
_NOT_ANSWERS |= {"created_at", "updated_at", "lead_time", "agreement"}


def read_tasks(tasks: list[dict[str, Any]], context: Context) -> Found:
    found, values = Found("Label Studio JSON"), defaultdict[str, list[str]](list)
    for result in (result for task in tasks for done in _annotations(task) for result in done.get("result") or ()):
        if result.get("type") in ("choices", "taxonomy"):
            values[result["from_name"]] += _ticks(result["value"])
    control = CONTROL if cards.KEY in tasks[0]["data"] else context.pick_field(values, found)
    for task in tasks:
        data, annotations = task["data"], _annotations(task)
        item = text_of(data.get("item_id", data.get("id"))), text_of(data.get("text"))
        for _ in task.get("drafts") or ():
            found.drop("drafts", *item)
        if not annotations:
            found.drop("tasks that nobody answered", *item)
        for done in annotations:
            if done.get("was_cancelled") or done.get("skipped"):
                found.drop("skips", *item)
                continue
            results = [result for result in done.get("result") or () if result.get("from_name") == control]
            _add(
                found,
                item,
                data,
                done | {"annotator": done.get("completed_by")},
                [r["value"] for r in results],
                context,
            )
    return found


def read_rows(rows: list[dict[str, Any]], context: Context, name: str) -> Found:
    """JSON-MIN and CSV: a row for each annotation, the newest first."""
    found = Found(f"Label Studio {name}")
    columns = dict.fromkeys(key for row in rows for key in row if key not in _NOT_ANSWERS)
    values = {key: [tick for row in rows for tick in _ticks(row.get(key))] for key in columns}
    control = CONTROL if cards.KEY in rows[0] else context.pick_field(values, found)
    for row in sorted(rows, key=lambda row: str(row.get("created_at") or "")):
        # A number in the id column is Label Studio's own, or cannot be told from it.
        own_id = None if str(row.get("id", 0)).isdecimal() else row["id"]
        item = text_of(row.get("item_id", own_id)), text_of(row.get("_data_text", row.get("text")))
        if text_of(row.get("annotation_id")):
            _add(found, item, row, row, row.get(control), context)
        else:
            found.drop("tasks that nobody answered", *item)
    return found


def tasks(questions: Iterable[tuple[Question, dict[str, str]]]) -> list[dict[str, Any]]:
    """Each question comes with its item's item_id and text or image."""
    return [
        {
            "data": item
            | {
                "question": cards.prompt(q),
                "options": [{"value": name} for name in cards.options(q)],
                cards.KEY: cards.packed(q),
            }
        }
        for q, item in questions
    ]


def config(shown: Iterable[str]) -> str:
    """The labelling config for items that have a text, an image or both."""
    names = list(shown)
    views = [f'  <{name.capitalize()} name="{name}" value="${name}"/>' for name in names]
    choices = f'  <Choices name="{CONTROL}" toName="{names[0]}" choice="multiple" value="$options"/>'
    return "\n".join(["<View>", *views, '  <Header value="$question"/>', choices, "</View>\n"])


def _annotations(task: dict[str, Any]) -> list[dict[str, Any]]:
    return task.get("annotations", task.get("completions")) or []


def _add(
    found: Found,
    item: tuple[str | None, str | None],
    data: dict[str, Any],
    done: dict[str, Any],
    value: Any,
    context: Context,
) -> None:
    who, options = done.get("annotator"), _decoded(data.get("options"))
    source = text_of(who.get("email") or who.get("id") if isinstance(who, dict) else who) or context.source
    shown = (
        names_of([option.get("alias", option["value"]) for option in options]) if isinstance(options, list) else None
    )
    said = Said(
        *item,
        source,
        shown,
        _ticks(value),
        time=text_of(done.get("updated_at") or done.get("created_at")),
        seconds=seconds_of(done.get("lead_time")),
    )
    cards.add_card(found, said, data.get(cards.KEY))


def _ticks(value: Any) -> Names:
    """From a result's value, a list of them, or a cell of either export."""
    value = _decoded(value)
    if isinstance(value, dict):
        return names_of(value.get("choices", value.get("taxonomy", [])))
    return tuple(tick for part in value for tick in _ticks(part)) if isinstance(value, list) else names_of(value)


def _decoded(cell: Any) -> Any:
    return json.loads(cell) if isinstance(cell, str) and cell.startswith(('{"', '[{"')) else cell
