"""Questions, and what their replies say."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from anyof.answers import parsing
from anyof.answers.records import ChosenBy, Records, Says
from anyof.errors import InputError, InputTypeError, listed, quoted

KINDS = ("any", "find", "tick")

Reply = bool | str | Collection[str] | None


class Origin(NamedTuple):
    """What a plan's questions share, and their answers need."""

    n_items: int
    labels: tuple[str, ...]
    source: str | None


@dataclass(frozen=True)
class Question:
    """One question on one item. `labels` are in the order to show them.

    "any" asks whether any of them applies, "find" for the first that does, and "tick" for all that do. `node` is
    the name that stands for the labels of an "any" question, if they are a node of a taxonomy.
    """

    item: int
    kind: str
    labels: tuple[str, ...]
    node: str | None = None
    seconds: float = field(default=0.0, compare=False)  # expected, with the item's own if it opens a run
    chosen_by: ChosenBy = ChosenBy.USER
    origin: Origin | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"kind is {quoted(self.kind)}; expected one of {listed(KINDS)}.")
        (labels,) = parsing.parse_lists([self.labels], "A question's labels")
        if not len(labels):
            raise InputError("A question needs at least one label.")
        object.__setattr__(self, "labels", tuple(labels))

    def heard(self, reply: Any) -> tuple[tuple[str, ...], list[str]]:
        """The labels that a reply to "find" or "tick" speaks of, and those of them that apply."""
        if self.kind == "find" and reply is None:
            return self.labels, []
        if isinstance(reply, str) != (self.kind == "find") or not isinstance(reply, Collection):
            expected = "one label's name, or None" if self.kind == "find" else "a list of names"
            raise InputTypeError(f"{self._named} got the reply {quoted(reply)}; expected {expected}.")
        ticks = [reply] if isinstance(reply, str) else list(reply)
        if odd := [name for name in ticks if name not in self.labels]:
            raise InputError(f"{self._named} got the reply {listed(odd)}, but showed only {listed(self.labels)}.")
        return (self.labels[: self.labels.index(ticks[0]) + 1] if self.kind == "find" else self.labels), ticks

    def checked(self, reply: Any) -> Reply:
        """The reply in its plain form, with ticks sorted."""
        if self.kind == "any":
            return self.says_yes(reply)
        ticks = self.heard(reply)[1]
        return sorted(set(ticks)) if self.kind == "tick" else next(iter(ticks), None)

    def settled_by(self, reply: Reply) -> tuple[str, ...]:
        """The labels that a reply says yes or no to, one by one."""
        return self.heard(reply)[0] if self.kind != "any" else () if reply and self.labels[1:] else self.labels

    def says_yes(self, reply: Any) -> bool:
        """The reply to "any"."""
        if not isinstance(reply, int | np.bool_ | np.integer) or reply not in (0, 1):
            raise InputTypeError(f"{self._named} got the reply {quoted(reply)}; expected True or False.")
        return bool(reply)

    @property
    def _named(self) -> str:
        return f"The {self.kind!r} question on item {self.item}"


class Plan(list[Question]):
    """A list of questions that knows its origin even when it is empty."""

    def __init__(self, questions: Iterable[Question] = (), origin: Origin | None = None) -> None:
        super().__init__(questions)
        self.origin = origin


def reply_records(questions: Sequence[Question], replies: Sequence[Reply], labels: Sequence[str]) -> Records:
    """Records in the order given, whose items are places in `questions`. None skips all kinds but "find"."""
    asked = [(at, q, reply) for at, (q, reply) in enumerate(zip(questions, replies, strict=True))]
    on_groups = [(at, q.labels, q.says_yes(reply)) for at, q, reply in asked if q.kind == "any" and reply is not None]
    on_lists = [
        (at, *q.heard(reply)) for at, q, reply in asked if q.kind == "find" or (q.kind == "tick" and reply is not None)
    ]
    (places, groups, says), (list_places, shown, ticks) = (
        zip(*rows, strict=True) if rows else ((), (), ()) for rows in (on_groups, on_lists)
    )
    rows, lists = np.array(list_places, int), {names: at for at, names in enumerate(dict.fromkeys(shown))}
    of_groups = Records.of(
        places, 0, np.arange(len(places)), np.where(says, Says.YES, Says.NO), parsing.label_table(groups, labels)
    )
    tables = parsing.label_table(ticks, labels), parsing.label_table(list(lists), labels)
    records = Records.chain(
        [
            of_groups,
            parsing.checklist_records(rows, 0 * rows, *tables, np.array([lists[names] for names in shown], int)),
        ]
    )
    return records[np.argsort(records.item, kind="stable")]
