"""`Answers`: every kind of supervision, as answers to "does any of these labels apply to this item?"."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
lazy import pandas as pd

from anyof.answers import parsing
from anyof.answers.parsing import Label
from anyof.answers.questions import Question, Reply, reply_records
from anyof.answers.records import ChosenBy, Mask, Records, Says
from anyof.answers.sources import Errors, ErrorsLike, declare_sources, merge_sources, parse_errors
from anyof.errors import InputError, InputTypeError, counted, listed, quoted, suggestion

Source = str | Iterable[str] | None


class Answers:
    """Fallible answers about `n_items` items and a fixed list of labels. Immutable.

    An item is a row position in X. A label is a name (always a string) or a position in `labels`
    (always an integer). `Answers(n_items=, labels=)` holds no answers yet; the `from_` constructors
    make some. `a + b` overlays answers on the same items, `Answers.concat` appends items, and
    `answers[rows]` selects items. When a source repeats a question, its last answer stands.

    Every constructor takes `source`, one name or one for each entry, and `errors`, which says how
    those sources err: "auto", "trusted", "misses", "extras", "both", or known rates such as
    `{"miss": 0.5, "false_alarm": 0}`.
    """

    def __init__(self, *, n_items: int, labels: Iterable[str]) -> None:
        self._n_items = parsing.parse_n_items(n_items)
        self._labels = parsing.parse_labels(labels)
        self._errors: dict[str, Errors] = {}
        self._records = Records.on_labels([], 0, 0, 0, len(self._labels))

    @classmethod
    def from_groups(
        cls,
        items: Any,
        groups: Iterable[Collection[Label]],
        answers: Any,
        *,
        labels: Iterable[str] | None = None,
        n_items: int,
        source: Source = None,
        errors: ErrorsLike = "auto",
    ) -> Answers:
        """`answers[k]` says whether any label of `groups[k]` applies to item `items[k]`."""
        lists = parsing.parse_lists(groups, "groups")
        empty = cls(n_items=n_items, labels=parsing.names_in(lists) if labels is None else labels)
        rows, says = parsing.parse_items(items, len(empty)), parsing.parse_yes_no(answers)
        if not len(rows) == len(lists) == len(says):
            raise InputError(
                f"Got {len(rows)} items, {len(lists)} groups and {len(says)} answers; expected one of each "
                "for every question."
            )
        table = parsing.label_table(lists, empty._labels)
        if (blank := np.flatnonzero(np.diff(table.indptr) == 0)).size:
            raise InputError(f"Group {blank[0]} is empty; a question needs at least one label.")
        sources, declared = declare_sources(source, errors, len(rows), "answer")
        return empty._holding(Records.of(rows, sources, np.arange(len(rows)), says, table).settled(), declared)

    @classmethod
    def from_matrix(
        cls, Y: Any, *, labels: Iterable[str] | None = None, source: Source = None, errors: ErrorsLike = "auto"
    ) -> Answers:
        """A row for each item and a column for each label: 1, 0, or NaN for unknown.

        `Y` is dense, sparse (a cell left out is 0) or a frame, whose columns name the labels.
        """
        matrix, names = parsing.parse_matrix(Y, labels)
        sources, declared = declare_sources(source, errors, matrix.shape[0], "row")
        records = parsing.matrix_records(matrix, sources).settled()
        return cls(n_items=matrix.shape[0], labels=names)._holding(records, declared)

    @classmethod
    def from_tags(
        cls,
        tags: Iterable[Collection[Label] | None],
        *,
        labels: Iterable[str] | None = None,
        shown: Iterable[Label] | Iterable[Collection[Label] | None] | None = None,
        source: Source = None,
        errors: ErrorsLike = "auto",
    ) -> Answers:
        """The ticked labels of each item: `[]` if none applies, `None` if the item was not answered.

        Labels that were shown and not ticked are a "no"; the others stay unknown. `shown` is one list
        for all items or a list for each, and None stands for all labels.
        """
        entries = list(tags)
        rows = np.flatnonzero([not parsing.is_missing(entry) for entry in entries])
        ticks = parsing.parse_lists((entries[row] for row in rows), "tags")
        lists, list_of_item = parsing.parse_shown(shown, len(entries))
        empty = cls(n_items=len(entries), labels=parsing.names_in(ticks + lists) if labels is None else labels)
        sources, declared = declare_sources(source, errors, len(entries), "item")
        records = parsing.checklist_records(
            rows,
            sources[rows],
            parsing.label_table(ticks, empty._labels),
            parsing.label_table([*lists, empty._labels], empty._labels),
            list_of_item[rows],
        )
        return empty._holding(records.settled(), declared)

    @classmethod
    def from_replies(
        cls,
        questions: Iterable[Question],
        replies: Iterable[Reply],
        *,
        source: Source = None,
        errors: ErrorsLike = "auto",
        labels: Iterable[str] | None = None,
        n_items: int | None = None,
    ) -> Answers:
        """A reply for each question: True or False to "any", a name or None to "find", a list of names to "tick".

        None skips an "any" or a "tick". Questions from `plan` know `labels`, `n_items` and the `source` planned for.
        """
        asked, replies = list(questions), list(replies)
        if len(asked) != len(replies) or not all(isinstance(question, Question) for question in asked):
            raise InputError(f"Got {quoted(asked)} and {len(replies)} replies; expected Questions, and one reply each.")
        origins = [entry.origin for entry in (*asked, questions) if getattr(entry, "origin", None)]  # type: ignore[attr-defined]
        if not origins and (labels is None or n_items is None):
            raise InputError("These questions did not come from plan, so labels= and n_items= are needed.")
        empty = cls(
            n_items=max(origin.n_items for origin in origins) if n_items is None else n_items,
            labels=origins[-1].labels if labels is None else labels,
        )
        if source is None and any(origin.source for origin in origins) and asked:
            source = [(q.origin and q.origin.source) or "default" for q in asked]
        sources, declared = declare_sources(source, errors, len(asked), "question")
        items = parsing.parse_items([q.item for q in asked], len(empty))
        chosen_by = np.array([q.chosen_by for q in asked])
        records = reply_records(asked, replies, empty._labels).placed(items, sources, chosen_by)
        return empty._holding(records.settled(), declared)

    @classmethod
    def from_records(
        cls, records: Records, *, n_items: int, labels: Iterable[str], errors: Mapping[str, Errors]
    ) -> Answers:
        """For readers, which have checked their input. `records.source` counts along `errors`."""
        return cls(n_items=n_items, labels=labels)._holding(records.settled(), dict(errors))

    @classmethod
    def concat(cls, parts: Iterable[Answers]) -> Answers:
        """The items of each part, one part after another. Labels are aligned by name."""
        parts = list(parts)
        if not parts or not all(isinstance(part, Answers) for part in parts):
            raise InputTypeError(f"concat got {quoted(parts)}; expected a list of one or more Answers.")
        starts = np.cumsum([0] + [len(part) for part in parts])
        return parts[0]._merged(parts, starts[:-1], parsing.parse_n_items(starts[-1]))

    def __add__(self, other: Answers) -> Answers:
        if not isinstance(other, Answers):
            return NotImplemented
        if len(other) != len(self):
            raise InputError(
                f"Cannot overlay answers on {len(self)} items with answers on {len(other)}. Build both with the "
                "same n_items, or append items with Answers.concat."
            )
        return self._merged([self, other], [0, 0], len(self))

    def __getitem__(self, rows: Any) -> Answers:
        """The answers of some items, chosen by positions, a slice or a mask."""
        positions = parsing.parse_selection(rows, len(self))
        return self._holding(self._records.of_items(positions), self._errors, len(positions))

    def with_errors(self, errors: Mapping[str, ErrorsLike]) -> Answers:
        """The same answers, with new declarations of how some sources err."""
        if not isinstance(errors, Mapping):
            raise InputTypeError(f"with_errors got {quoted(errors)}; expected {{source: errors}}.")
        for name in errors:
            if name not in self._errors:
                raise InputError(
                    f"There is no source {quoted(name)}; the sources are {listed(self._errors)}."
                    + suggestion(str(name), self._errors)
                )
        changes = {name: parse_errors(value) for name, value in errors.items()}
        return self._holding(self._records, self._errors | changes)

    @property
    def labels(self) -> list[str]:
        return list(self._labels)

    @property
    def n_items(self) -> int:
        return self._n_items

    @property
    def shape(self) -> tuple[int, int]:
        return self._n_items, len(self._labels)

    @property
    def errors(self) -> dict[str, Errors]:
        """How each source was declared to err."""
        return dict(self._errors)

    @property
    def records(self) -> Records:
        """The stored form, for the layers above. Not a stable interface."""
        return self._records

    @property
    def answered(self) -> Mask:
        """Whether each item has any answer."""
        return np.bincount(self._records.item, minlength=len(self)) > 0

    @property
    def trusted_items(self) -> Mask:
        """Whether trusted sources answered each item as a whole: over half as many labels as any other source.

        Spot checks do not count. They are often picked for being doubtful, so they are no fair sample.
        """
        records = self._records
        labels_asked = records.sizes * (records.covering_checklist() < 0)
        by_source = sparse.csr_array((labels_asked, (records.item, records.source)), (len(self), len(self._errors) + 1))
        trusted = np.bincount(records.item, labels_asked * self.is_trusted[records.source], len(self))
        return 2 * trusted > by_source.max(axis=1).toarray()

    @property
    def held_out_items(self) -> Mask:
        """Whether each item got one of the planner's random whole lists, which keeps it out of training."""
        return np.bincount(self._records.item, self._records.chosen_by == ChosenBy.CHANCE, len(self)) > 0

    @property
    def planned_items(self) -> Mask:
        """Whether each item has answers, and the planner chose them all."""
        others = np.bincount(self._records.item, self._records.chosen_by != ChosenBy.PLANNER, len(self))
        return self.answered & (others == 0)

    @property
    def is_trusted(self) -> Mask:
        """For each source."""
        return np.array([errors == "trusted" for errors in self._errors.values()], bool)

    def with_records(self, records: Records) -> Answers:
        """Other settled records on the same items, labels and sources, for the layers above."""
        return self._holding(records, self._errors)

    def counts(self) -> NDArray[np.int64]:
        """For each source, its number of "no" and of "yes" answers. A checklist has one a label shown."""
        records = self._records
        noes = np.where(records.says == Says.REST_NO, records.sizes, records.says == Says.NO)
        noes -= records.covering_checklist() >= 0
        columns = [np.bincount(records.source, n, len(self._errors)) for n in (noes, records.says == Says.YES)]
        return np.column_stack(columns).astype(np.int64)

    def to_matrix(self) -> NDArray[np.float32]:
        """What the answers say of single cells: 1, 0, or NaN, as a dense (items, labels) array.

        A "no" on a group speaks of each of its labels, a "yes" on a group of none. Where answers
        disagree, trusted sources decide, and otherwise the majority; a tie is unknown.
        """
        records = self._records
        weight = np.where(self.is_trusted[records.source], len(records) + 1.0, 1.0)
        yes = (records.sizes == 1) * (1.0 + (records.covering_checklist() >= 0))
        votes = weight * np.where(records.says == Says.YES, yes, -1.0)
        tally = self.per_cell(votes)
        return np.where(tally == 0, np.float32(np.nan), tally > 0)

    def spoken_of(self) -> Mask:
        """Whether any answer speaks of each single cell, as in `to_matrix`, whether or not the answers agree."""
        records = self._records
        return self.per_cell((records.sizes == 1) | (records.says != Says.YES)) > 0

    def to_frame(self) -> pd.DataFrame:
        """A row for each stored statement: item, source, labels, answer ("yes", "no" or "rest: no")."""

        records, names = self._records, np.array(self._labels, object)
        groups = [tuple(names[row]) for row in np.split(records.groups.indices, records.groups.indptr[1:-1])]
        return pd.DataFrame(
            {
                "item": records.item,
                "source": np.array(list(self._errors), object)[records.source],
                "labels": [groups[group] for group in records.group],
                "answer": np.array(["no", "yes", "rest: no"])[records.says],
            }
        )

    def __len__(self) -> int:
        return self._n_items

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise InputTypeError(
            "Answers cannot become an array, since an answer on a group belongs to no single cell. Pass it to "
            "anyof's estimators and scorers as it is, or call to_matrix() for the cells that are known."
        )

    def __repr__(self) -> str:
        noes, yeses = self.counts().sum(axis=0)
        return (
            f"<Answers: {counted(len(self), 'item')}, {counted(len(self._labels), 'label')}, "
            f"{yeses:,} yes and {noes:,} no from {counted(len(self._errors), 'source')}>"
        )

    def per_cell(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """For each cell, the sum of `values` over the records that speak of it."""
        records = self._records
        by_group = sparse.csr_array((values * 1.0, (records.item, records.group)), (len(self), records.groups.shape[0]))
        return (by_group @ records.groups).toarray()

    def _holding(self, records: Records, errors: dict[str, Errors], n_items: int | None = None) -> Answers:
        new = object.__new__(type(self))
        new._n_items = self._n_items if n_items is None else n_items
        new._labels, new._records, new._errors = self._labels, records, errors
        return new

    def _merged(self, parts: list[Answers], starts: Iterable[int], n_items: int) -> Answers:
        errors = merge_sources(part._errors for part in parts)
        position = {name: index for index, name in enumerate(errors)}
        moved = []
        for part, start in zip(parts, starts, strict=True):
            records = part.reordered(self._labels)._records
            source = np.array([position[name] for name in part._errors], np.int32)[records.source]
            moved.append(replace(records, item=records.item + start, source=source))
        return self._holding(Records.chain(moved).settled(), errors, n_items)

    def reordered(self, labels: Iterable[str]) -> Answers:
        """The same answers, with the same labels in another order."""
        names = tuple(labels)
        if names == self._labels:
            return self
        if odd := set(names) ^ set(self._labels):
            raise InputError(
                f"The label sets differ: {listed(sorted(odd))} in one and not in the other. Build both with the "
                "same labels=; a checklist that did not offer them all takes shown=."
            )
        position = {name: index for index, name in enumerate(self._labels)}
        groups = self._records.groups[:, [position[name] for name in names]].sorted_indices()
        records = replace(self._records, groups=groups)
        return Answers.from_records(records, n_items=len(self), labels=names, errors=self._errors)


def as_answers(y: Any, labels: Iterable[str] | None = None) -> Answers:
    """`y` as `Answers`, in the order of `labels` if those are given."""
    if isinstance(y, Answers):
        return y if labels is None else y.reordered(labels)
    if y is None:
        raise InputError("This requires y to be passed, but the target y is None. Pass Answers or a matrix.")
    return Answers.from_matrix(y, labels=labels)
