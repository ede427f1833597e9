"""The log of answers: what one line of it holds, and how lines are added and read."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from typing import NamedTuple

from anyof.answers import Question
from anyof.answers.questions import Reply
from anyof.answers.records import ChosenBy
from anyof.errors import InputError, quoted
from anyof.project.store import Store

MOST_NAME_LENGTH = 200


class Entry(NamedTuple):
    question: Question
    reply: Reply
    source: str
    time: str | None = None
    seconds: float | None = None
    # Whether the file did not say which labels were shown, so that all of today's were assumed.
    is_assumed: bool = False


def now(offset: float = 0) -> str:
    return (datetime.now(UTC) + timedelta(seconds=offset)).isoformat(timespec="microseconds")


def source_named(store: Store, name: str) -> str:
    """The source's first spelling: Ana and ana are one person. A new source is added."""
    name = name.strip()
    if not 0 < len(name) <= MOST_NAME_LENGTH or not name.isprintable():
        raise InputError(
            f"The source is {quoted(name)}; expected a name of 1 to {MOST_NAME_LENGTH} printable characters."
        )
    known: str | None = store.value("SELECT name FROM sources WHERE folded = ?", name.casefold())
    if known is None:
        store.rows("INSERT INTO sources (name, folded) VALUES (?, ?)", name, name.casefold())
    return known or name


def append(store: Store, entries: Iterable[Entry], question_id: int | None = None) -> int:
    """Add the entries that the log does not hold yet, and count them. Needs a transaction."""
    list_id, source_of, seen = cache(store.list_id), cache(partial(source_named, store)), Counter[object]()

    def fingerprint(*content: object) -> bytes:
        # A file may say yes, no and yes again, and the last one must stand.
        seen[content] += 1
        return hashlib.blake2b(json.dumps([content, seen[content]]).encode(), digest_size=16).digest()

    rows = []
    for asked, reply, name, time, seconds, is_assumed in entries:
        said, shown = (asked.item, source_of(name), asked.kind, json.dumps(reply), time), list_id(asked.labels)
        prints = fingerprint(*said, shown), fingerprint(*said) if is_assumed else None
        rows.append((*prints, *said, shown, question_id, asked.node, asked.chosen_by, seconds))
    columns = (
        "fingerprint, listless_fingerprint, item, source, kind, reply, time, list, question, node, chosen_by, seconds"
    )
    return store.each(f"INSERT OR IGNORE INTO answers ({columns}) VALUES ({', '.join('?' * 12)})", rows)


def standing(store: Store, condition: str = "1", *values: object) -> list[Entry]:
    """The answers that were not undone, oldest first. `condition` is SQL."""
    columns = "item, kind, list, node, chosen_by, reply, source, time, seconds"
    rows = store.rows(f"SELECT {columns} FROM standing WHERE {condition} ORDER BY id", *values)
    labels_of = cache(lambda number: tuple(json.loads(store.value("SELECT labels FROM lists WHERE id = ?", number))))
    return [
        Entry(Question(item, kind, labels_of(shown), node, chosen_by=ChosenBy(by)), json.loads(reply), *rest)
        for item, kind, shown, node, by, reply, *rest in rows
    ]
