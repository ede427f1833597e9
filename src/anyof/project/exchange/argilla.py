"""Argilla's records, nested or flattened."""

from collections import defaultdict
from typing import Any

from anyof.project.exchange.found import Context, Found, Said, names_of, text_of


def read_records(records: list[dict[str, Any]], settings: dict[str, Any], context: Context) -> Found:
    """`settings` is the content of the export's settings.json, if there is one."""
    found, values = Found("Argilla"), defaultdict[str, list[str]](list)
    responses = [_responses(record) for record in records]
    for name, given in (pair for by_question in responses for pair in by_question.items()):
        values[name] += [tick for value, _, _ in given for tick in names_of(value)]
    name = context.pick_field(values, found)
    question: dict[str, Any] = next((entry for entry in settings.get("questions", ()) if entry["name"] == name), {})
    shown = names_of([option["value"] for option in question.get("settings", {}).get("options", ())]) or None
    for record, by_question in zip(records, responses, strict=True):
        item = text_of(record.get("id")), text_of(record.get("fields", record).get("text"))
        if not by_question.get(name):
            found.drop("records that nobody answered", *item)
        for value, user, status in by_question.get(name, ()):
            if status in ("submitted", "completed"):
                found.add(Said(*item, text_of(user) or context.source, shown, names_of(value)))
            else:
                found.drop("responses that are drafts or discarded, or on records that are not completed", *item)
    if any("responses" in record for record in records):
        found.notes.append(
            "This form does not mark drafts, so a completed record's may count. The flattened form does."
        )
    return found


def _responses(record: dict[str, Any]) -> dict[str, list[tuple[Any, Any, Any]]]:
    """For each question: the value, the user and the status of each response."""
    if "responses" in record:
        nested = (record["responses"] or {}).items()
        return {
            name: [(one["value"], one.get("user_id"), record.get("status")) for one in given] for name, given in nested
        }
    return {
        key.removesuffix(".responses"): list(zip(given, record[f"{key}.users"], record[f"{key}.status"], strict=True))
        for key, given in record.items()
        if key.endswith(".responses") and given
    }
