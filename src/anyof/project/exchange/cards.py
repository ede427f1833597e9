"""Planned questions as cards of options, for tools that know only checklists, and the way back."""

import json
from typing import Any

from anyof.answers import Question
from anyof.answers.questions import KINDS
from anyof.data.answer_tables import CHOSEN_BY
from anyof.project.exchange.found import Found, Names, Said, names_of

# The key under which a card carries its question, as JSON text, which even a CSV export keeps whole.
KEY = "anyof"
_YES_NO = ("yes", "no")


def prompt(question: Question) -> str:
    if question.kind == "any":
        return (
            f"Does any of these apply? {', '.join(question.labels)}"
            if question.labels[1:] and not question.node
            else f"Does this apply? {question.node or question.labels[0]}"
        )
    return "Pick the first that applies, or none." if question.kind == "find" else "Pick all that apply, or none."


def options(question: Question) -> Names:
    return _YES_NO if question.kind == "any" else question.labels


def packed(question: Question) -> str:
    about = {"kind": question.kind, "labels": question.labels, "node": question.node}
    return json.dumps(about | {"chosen_by": list(CHOSEN_BY)[question.chosen_by]}, ensure_ascii=False)


def add_card(found: Found, said: Said, card: Any) -> None:
    """`said` is read as a plain checklist. If it came from one of our cards, it answers that card's question."""
    if not card:
        found.add(said)
        return
    about = json.loads(card) if isinstance(card, str) else card
    kind, labels = KINDS[KINDS.index(about["kind"])], names_of(about["labels"])
    if kind == "any" and (len(said.ticks) != 1 or said.ticks[0] not in _YES_NO):
        found.drop("yes-or-no questions with neither or both picked", said.id, said.text)
        return
    ticks = labels * (said.ticks == ("yes",)) if kind == "any" else said.ticks
    found.add(
        said._replace(kind=kind, shown=labels, ticks=ticks, node=about["node"], chosen_by=CHOSEN_BY[about["chosen_by"]])
    )
