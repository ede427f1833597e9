"""Tables: items, the three shapes of answers, crowd-kit's long table, and the sheet that `ask` writes."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd

from anyof.answers import Question
from anyof.answers.questions import KINDS
from anyof.answers.records import ChosenBy, Says
from anyof.data.answer_tables import CHOSEN_BY, AnswerTable, spelled_labels
from anyof.data.features.columns import RESERVED, folded
from anyof.data.item_tables import own_answers, rows_in_split
from anyof.data.label_cells import NONE, CellError, join_labels, split_cells
from anyof.data.tables import Table
from anyof.data.yes_no import YES_NO
from anyof.errors import quoted
from anyof.project.exchange.found import Context, Found, Names, Said, seconds_of

_CROWD_COLUMNS = {"worker": "source", "annotator": "source", "label": "labels"}


def read_table_of_any_kind(table: Table, context: Context) -> Found:
    columns = {folded(name): name for name in table.frame.columns}
    if "label" in columns and columns.keys() & {"worker", "annotator"}:
        renamed = table.frame.rename(
            columns={columns[old]: new for old, new in _CROWD_COLUMNS.items() if old in columns}
        )
        return _read_answers(replace(table, frame=renamed), context, Found("a crowd's long table"))
    if {"kind", "answer", "question"} <= columns.keys():
        return _read_sheet(replace(table, frame=table.frame.rename(columns=folded)), context)
    found, labels = Found("a table", notes=list(table.notes)), context.taxonomy.labels
    others = columns.keys() - {*RESERVED, *map(folded, labels), "time"}
    if others and "answer" not in table and table.names("id").is_unique:
        table, notes = rows_in_split(table, context.options.split, "train")
        found.items, found.notes = table, found.notes + notes
    own = table if "answer" in table else own_answers(table, labels, context.options.columns)
    if own is None and found.items is None:
        found.items = table
    return found if own is None else _read_answers(own, context, found)


def sheet(questions: Iterable[tuple[Question, dict[str, str]]], source: str | None) -> pd.DataFrame:
    """Each question comes with its item's item_id and text or image."""
    rows = [
        {key.removeprefix("item_"): value for key, value in item.items()}
        | {"question": _INSTRUCTIONS[q.kind], "node": q.node or "", "labels": join_labels(q.labels), "answer": ""}
        | {"source": source or "", "kind": q.kind, "chosen_by": list(CHOSEN_BY)[q.chosen_by]}
        for q, item in questions
    ]
    frame = pd.DataFrame(rows, dtype=str)
    return frame if frame["node"].any() else frame.drop(columns="node")


_INSTRUCTIONS = {
    "any": "Does any apply? yes or no",
    "find": f"The first that applies, or {NONE}",
    "tick": f"All that apply, joined by |, or {NONE}",
}


def _read_answers(table: Table, context: Context, found: Found) -> Found:
    taxonomy = context.taxonomy
    reader = AnswerTable(table, context.source, taxonomy.labels, taxonomy.nodes)
    labels, spelling = spelled_labels([reader], admit_new=True)
    ids, sources = table.names("id"), reader.sources()
    records = reader.by_row(pd.factorize(ids)[0], pd.factorize(sources)[0], labels, spelling, context.options.empty)
    found.notes += reader.notes
    by_position = np.array(labels, object)
    groups = [tuple(by_position[group]) for group in np.split(records.groups.indices, records.groups.indptr[1:-1])]
    about, is_assumed = _about(table, sources, reader), reader.assumes_shown
    in_order = _lists(table, [name for name in ("shown", "listed") if name in table and "kind" in table], context)
    for row, statements in groupby(
        zip(records.item.tolist(), records.says.tolist(), records.group.tolist(), strict=True), lambda s: s[0]
    ):
        said = [(says, groups[group]) for _, says, group in statements]
        ticks = tuple(name for says, names in said if says == Says.YES for name in names)
        shown = tuple(dict.fromkeys(name for _, names in said for name in names))
        kind = "any" if reader.shape == "questions" and said[0][0] != Says.REST_NO else "tick"
        # A project's own export has each list in the order shown.
        if kind == "tick" and in_order:
            listed = in_order.get("listed", in_order["shown"])[row]
            kind, shown = ("find", listed) if about[row].kind == "find" else (kind, in_order["shown"][row])
        elif kind == "any" and "kind" in table:
            shown = reader.labels_of(row)
        found.add(
            about[row]._replace(kind=kind, shown=None if is_assumed[row] and kind == "tick" else shown, ticks=ticks)
        )
    return found


def _read_sheet(table: Table, context: Context) -> Found:
    found = Found("a sheet of questions", notes=list(table.notes))
    reader = AnswerTable(table, context.source, context.taxonomy.labels)
    words, about = table.strings("answer").str.casefold(), _about(table, reader.sources(), reader)
    is_any = table.strings("kind").str.casefold() == "any"
    replies = _lists(
        replace(table, frame=table.frame.assign(answer=table.frame["answer"].mask(is_any))), ["answer"], context
    )["answer"]
    for row, (number, word) in enumerate(words.items()):
        said, shown = about[row], reader.labels_of(row)
        offered = {name.casefold() for name in shown}
        if not word:
            found.drop("questions without an answer", None, None)
        elif said.kind not in KINDS or (said.kind == "any" and word not in YES_NO):
            raise table.error(
                number, f"a question of the kind {quoted(said.kind)} got {quoted(word)}; expected yes or no, to 'any'."
            )
        elif said.kind == "any":
            found.add(said._replace(shown=shown, ticks=shown * int(YES_NO[word])))
        else:
            is_none = word in ("none", "no", "-") and word not in offered
            found.add(said._replace(shown=shown, ticks=() if is_none else replies[row]))
    return found


def _about(table: Table, sources: pd.Series, reader: AnswerTable) -> list[Said]:
    """All that each row says beside its answer."""
    kinds, nodes, times, seconds = (
        table.names(name) if name in table else [""] * len(table) for name in ("kind", "node", "time", "seconds")
    )
    columns = zip(table.names("id"), sources, kinds, nodes, reader.chosen_by().tolist(), times, seconds, strict=True)
    return [
        Said(id_, None, source, None, (), kind.casefold(), node or None, ChosenBy(by), time or None, seconds_of(taken))
        for id_, source, kind, node, by, time, taken in columns
    ]


def _lists(table: Table, columns: list[str], context: Context) -> dict[str, list[Names]]:
    lists = {}
    for column in columns:
        cells = table.names(column)
        try:
            parsed = {cell: tuple(names) for cell, names in split_cells(cells, context.taxonomy.labels)[0].items()}
        except CellError as error:
            raise table.error((cells == error.cell).idxmax(), str(error)) from None
        lists[column] = [parsed[cell] for cell in cells]
    return lists
