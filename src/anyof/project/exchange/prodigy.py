"""Prodigy's JSON Lines: binary and choice cards."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from anyof.answers import Question
from anyof.project.exchange import cards
from anyof.project.exchange.found import Context, Found, Said, names_of, text_of


def read_cards(rows: list[dict[str, Any]], context: Context) -> Found:
    found = Found("Prodigy")
    for row in rows:
        item = text_of(row.get("item_id", row.get("id"))), text_of(row.get("text"))
        source = text_of(row.get("_annotator_id") or row.get("_session_id")) or context.source
        time = datetime.fromtimestamp(row["_timestamp"], UTC).isoformat() if row.get("_timestamp") else None
        verdict, picked = row.get("answer"), names_of(row.get("accept") or [])
        if verdict not in ("accept", "reject"):
            found.drop("cards that were ignored or not answered", *item)
        elif "options" not in row:
            label = names_of(row["label"])
            found.add(Said(*item, source, label, label * (verdict == "accept"), "any", time=time))
        elif verdict == "accept":
            shown = names_of([option["id"] for option in row["options"]])
            cards.add_card(found, Said(*item, source, shown, picked, time=time), row.get(cards.KEY))
        elif picked and not context.options.drop_rejected and cards.KEY not in row:
            found.count("Took the options picked on {} rejected cards as not applying; --drop-rejected drops them.")
            found.add(Said(*item, source, picked, (), time=time))
        else:
            found.drop("rejected choice cards", *item)
    return found


def tasks(questions: Iterable[tuple[Question, dict[str, str]]]) -> list[dict[str, Any]]:
    """Choice cards. Each question comes with its item's item_id and text or image."""
    return [
        item
        | {
            "label": cards.prompt(q),
            "options": [{"id": name, "text": name} for name in cards.options(q)],
            cards.KEY: cards.packed(q),
        }
        for q, item in questions
    ]
