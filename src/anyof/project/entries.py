"""The log of answers: what one line of it holds, and how lines are added and read."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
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


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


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
    list_id, source_of, seen, rows = (
        cache(store.list_id),
        cache(lambda name: source_named(store, name)),
        Counter[bytes](),
        [],
    )
    for entry in entries:
        asked, source = entry.question, source_of(entry.source)
        reply = json.dumps(sorted(entry.reply) if isinstance(entry.reply, list) else entry.reply)
        shown = list_id(asked.labels)
        # A file that is imported again, after labels were added, has not come to speak of those.
        content = repr(
            (asked.item, source, asked.kind, None if entry.is_assumed else shown, reply, entry.time)
        ).encode()
        # A file may say yes, no and yes again, and the last one must stand.
        seen[content] += 1
        fingerprint = hashlib.blake2b(content + str(seen[content]).encode(), digest_size=16).digest()
        rows.append(
            (
                fingerprint,
                question_id,
                asked.item,
                source,
                asked.kind,
                shown,
                asked.node,
                reply,
                asked.chosen_by,
                entry.time,
                entry.seconds,
            )
        )
    return store.each("INSERT OR IGNORE INTO answers VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def standing(store: Store, condition: str = "1", *values: object) -> list[Entry]:
    """The answers that were not undone, oldest first. `condition` is SQL."""
    columns = "item, kind, list, node, chosen_by, reply, source, time, seconds"
    rows = store.rows(f"SELECT {columns} FROM standing WHERE {condition} ORDER BY id", *values)
    labels_of = cache(lambda number: tuple(json.loads(store.value("SELECT labels FROM lists WHERE id = ?", number))))
    return [
        Entry(Question(item, kind, labels_of(shown), node, chosen_by=ChosenBy(by)), json.loads(reply), *rest)
        for item, kind, shown, node, by, reply, *rest in rows
    ]
