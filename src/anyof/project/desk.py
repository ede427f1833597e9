"""Handing questions out and taking answers in. Each call is one short transaction, and none needs a model."""

import json
import math
import random
import time
from collections.abc import Collection, Iterable, Sequence
from itertools import batched
from typing import NamedTuple

from anyof.answers import Question
from anyof.answers.questions import Reply
from anyof.answers.records import ChosenBy
from anyof.asking.pools import reserve
from anyof.data.answer_tables import TRUSTED
from anyof.errors import ConflictError, InputError, listed, quoted
from anyof.project import entries
from anyof.project.entries import Entry
from anyof.project.project import Project

LEASE_SECONDS = 600
# Each label of a list this long can have a key of its own.
LONGEST = 30

_FILE_SECONDS = 7 * 86_400
_LOOKED_AT, _LISTS_AT_ONCE = 200, 4


class Asked(NamedTuple):
    id: int
    question: Question


class Desk:
    def __init__(self, project: Project) -> None:
        self._project, self._store = project, project.store
        self._next_list_at: dict[str, float] = {}

    def lease(self, source: str, count: int) -> list[Asked]:
        """The questions that this source holds, topped up to `count` with whole visits. Their time starts anew."""
        store = self._store
        with store.transaction():
            source, expires = entries.source_named(store, source), time.time() + LEASE_SECONDS
            held = self._asked("is_open AND holder = ? ORDER BY expires, id", source)
            while len(held) < count and (visit := self._free_visit(source) or self._whole_list(source)):
                store.each(
                    "UPDATE questions SET holder = ?, expires = ? WHERE id = ?",
                    [(source, expires, id_) for id_, _ in visit],
                )
                held += visit
            if count and not held:
                store.put("starved at", time.time())
            # Each a little later than the one before, which keeps them in order.
            store.each(
                "UPDATE questions SET expires = ? WHERE id = ?",
                [(expires + at / 1000, id_) for at, (id_, _) in enumerate(held)],
            )
        return held

    def answer(
        self, source: str, question_id: int, reply: Reply, added: Collection[str] = (), seconds: float | None = None
    ) -> None:
        """`added` are labels that apply and were not shown. The same answer again changes nothing."""
        store = self._store
        with store.transaction():
            source, question, at = entries.source_named(store, source), self._question(question_id), entries.now()
            reply = question.checked(reply)
            if added and (odd := set(added).difference(set(self._project.taxonomy.labels).difference(question.labels))):
                raise InputError(
                    f"added has {listed(sorted(odd))}; expected labels of the project that were not shown."
                )
            new = [Entry(question, reply, source, at, seconds)]
            new += [
                Entry(Question(question.item, "any", (name,), chosen_by=question.chosen_by), True, source, at)
                for name in sorted(set(added))
            ]
            if earlier := entries.standing(
                store, "item = ? AND source = ? AND question = ?", question.item, source, question_id
            ):
                if [entry[:2] for entry in earlier] != [entry[:2] for entry in new]:
                    raise ConflictError(f"Question {question_id} already has another answer of yours. Undo that first.")
                return
            entries.append(store, new, question_id)
            store.rows("UPDATE questions SET is_open = 0, holder = ? WHERE id = ?", source, question_id)

    def skip(self, source: str, question_id: int) -> None:
        """The item goes back to the others, and this source never sees it again."""
        with self._store.transaction():
            source, item = entries.source_named(self._store, source), self._question(question_id).item
            self._store.rows("INSERT OR IGNORE INTO skips VALUES (?, ?)", item, source)
            self._store.rows(
                "UPDATE questions SET expires = 0, holder = '' WHERE is_open AND item = ? AND holder = ?", item, source
            )

    def undo(self, source: str, question_id: int) -> None:
        """Take back this source's answer or skip, and make the question its next one."""
        store = self._store
        with store.transaction():
            source, item = entries.source_named(store, source), self._question(question_id).item
            own = "SELECT id FROM standing WHERE item = ? AND source = ? AND question = ?"
            n_undone = store.each(f"INSERT INTO undone {own}", [(item, source, question_id)])
            if n_undone + store.each("DELETE FROM skips WHERE item = ? AND source = ?", [(item, source)]):
                soonest = store.value("SELECT min(expires) FROM questions WHERE is_open AND holder = ?", source)
                expires = (soonest or time.time() + LEASE_SECONDS) - 1
                store.rows(
                    "UPDATE questions SET is_open = 1, holder = ?, expires = ? WHERE id = ?",
                    source,
                    expires,
                    question_id,
                )

    def correct(self, item_id: str, labels: Sequence[str], reply: bool) -> None:
        """A trusted answer on a question that nobody planned."""
        with self._store.transaction():
            item = self._store.value("SELECT position FROM items WHERE id = ?", item_id)
            if item is None or not set(labels) <= set(self._project.taxonomy.labels):
                raise InputError(f"The project lacks the item {quoted(item_id)}, or one of {listed(labels)}.")
            new = Entry(Question(item, "any", tuple(labels)), reply, TRUSTED, entries.now())
            earlier = entries.standing(self._store, "item = ? AND source = ?", item, TRUSTED)
            if not earlier or earlier[-1][:2] != new[:2]:
                entries.append(self._store, [new])

    def send_out(self, questions: Sequence[Question]) -> None:
        """Keep these questions' items from everyone else, until their replies are imported or a week has passed."""
        self._store.each(
            "DELETE FROM questions WHERE is_open AND holder IS NULL AND item = ?", [(q.item,) for q in questions]
        )
        self.add(questions, "", time.time() + _FILE_SECONDS)

    def n_annotators(self) -> int:
        """Those who hold questions, or have just answered their last."""
        active = (
            "SELECT holder FROM questions WHERE is_open AND holder != '' AND expires > ? UNION "
            "SELECT source FROM answers WHERE id > (SELECT max(id) - 500 FROM answers) "
            "AND question NOT NULL AND time > ?"
        )
        return len(self._store.rows(active, time.time(), entries.now(-LEASE_SECONDS)))

    def n_free(self) -> int:
        return int(self._store.value("SELECT count(*) FROM questions WHERE is_open AND holder IS NULL"))

    def is_finished(self) -> bool:
        return bool(self._store.get("is exhausted"))

    def busy_items(self) -> list[int]:
        """Those that someone holds, and those that were skipped by two annotators or by the only one."""
        return self._store.column(
            "SELECT item FROM questions WHERE is_open AND expires > ? UNION "
            "SELECT item FROM skips GROUP BY item HAVING count(*) >= ?",
            time.time(),
            min(2, self.n_annotators()),
        )

    def restock(self, questions: Iterable[Question], last_answer: int) -> int:
        """Replace the free questions by these, less those on items that were taken or answered in the meantime."""
        store = self._store
        with store.transaction():
            store.rows("DELETE FROM questions WHERE is_open AND holder IS NULL")
            store.rows("UPDATE questions SET is_open = 0 WHERE is_open AND expires <= ?", time.time())
            stale = {*self.busy_items(), *store.column("SELECT item FROM answers WHERE id > ?", last_answer)}
            store.put("is planned", True)
            return self.add([question for question in questions if question.item not in stale])

    def add(self, questions: Sequence[Question], holder: str | None = None, expires: float = 0) -> int:
        rows = [(q.item, q.kind, json.dumps(q.labels), q.node, q.chosen_by, holder, expires) for q in questions]
        return self._store.each("INSERT INTO questions VALUES (NULL, ?, ?, ?, ?, ?, 1, ?, ?)", rows)

    def _asked(self, condition: str, *values: object) -> list[Asked]:
        rows = self._store.rows(
            f"SELECT id, item, kind, labels, node, chosen_by FROM questions WHERE {condition}", *values
        )
        return [
            Asked(id_, Question(item, kind, json.loads(labels), node, chosen_by=ChosenBy(by)))
            for id_, item, kind, labels, node, by in rows
        ]

    def _question(self, question_id: int) -> Question:
        if not (found := self._asked("id = ? AND holder IS NOT NULL", question_id)):
            raise InputError(f"There is no question {question_id}. Answer one that was handed out.")
        return found[0].question

    def _free_visit(self, source: str) -> list[Asked]:
        free, at = "is_open AND expires <= ?1 AND holder IS NOT ?2", time.time()
        unskipped = "NOT EXISTS (SELECT 1 FROM skips WHERE skips.item = questions.item AND source = ?2)"
        items = self._store.column(
            f"SELECT item FROM questions WHERE {free} AND {unskipped} ORDER BY id LIMIT {_LOOKED_AT}", at, source
        )
        for item in dict.fromkeys(items):
            visit = self._asked(f"{free} AND item = ?3 ORDER BY id", at, source, item)
            # A second opinion has to come from someone else.
            own = entries.standing(self._store, "item = ? AND source = ?", item, source)
            said = {label for entry in own for label in entry.question.settled_by(entry.reply)}
            is_repeat = any(
                q.labels == entry.question.labels or said.intersection(q.labels) for entry in own for _, q in visit
            )
            if not is_repeat:
                return visit
        return []

    def _whole_list(self, source: str) -> list[Asked]:
        """Until there is a first plan, or while planning fails, nobody has to wait."""
        store, n_items, problem = self._store, self._project.n_items, self._store.get("problem")
        if not n_items or (store.get("is planned") and not problem):
            return []
        labels = self._project.taxonomy.labels
        # At a pace that no person reaches. A script would otherwise spend its whole budget before any plan.
        gap, at = self._project.cost.of_list(len(labels)) / 10, time.monotonic()
        due = max(self._next_list_at.get(source, -math.inf), at - _LISTS_AT_ONCE * gap) + gap
        if due > at and not problem:
            return []
        self._next_list_at[source] = due
        untouched = (
            "SELECT position FROM items WHERE position >= ? "
            "AND position NOT IN (SELECT item FROM questions WHERE is_open) "
            "AND NOT EXISTS (SELECT 1 FROM standing WHERE item = position) "
            "AND NOT EXISTS (SELECT 1 FROM skips WHERE item = position) ORDER BY position LIMIT 1"
        )
        if not (found := store.column(untouched, random.randrange(n_items)) or store.column(untouched, 0)):
            return []
        parts = batched(labels, LONGEST, strict=False)
        chosen_by = ChosenBy.CHANCE if found[0] in reserve(n_items) else ChosenBy.PLANNER
        self.add([Question(found[0], "tick", part, chosen_by=chosen_by) for part in parts])
        return self._asked("is_open AND item = ? ORDER BY id", found[0])
