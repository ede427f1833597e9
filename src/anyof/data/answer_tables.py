"""The three shapes of an answers table: questions, tags and a matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from anyof.answers import Answers
from anyof.answers.parsing import checklist_records, label_table
from anyof.answers.records import ChosenBy, Ints, Records
from anyof.data.features.columns import RESERVED
from anyof.data.label_cells import ALL, NONE, CellError, split_cells
from anyof.data.tables import Table
from anyof.data.yes_no import UNKNOWN, spelled_numbers
from anyof.errors import InputError, counted, listed, quoted, suggestion

# What an empty `labels` cell means. "note" takes it as not answered and says so; "ask" refuses to guess.
Empty = Literal["none", "unanswered", "note", "ask"]
# A source of this name is trusted, so that a corrected review needs no option to count.
TRUSTED = "trusted"
CHOSEN_BY = {"": ChosenBy.USER, "planner": ChosenBy.PLANNER, "chance": ChosenBy.CHANCE}


def errors_by_name(source: str) -> str:
    """How a source errs unless it is declared."""
    return TRUSTED if source.casefold() == TRUSTED else "auto"


@dataclass
class AnswerTable:
    """One table's answers, read in two steps, since all tables together decide what the labels are."""

    table: Table
    source: str
    known: Sequence[str] = ()
    nodes: Mapping[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        table = self.table
        if "answer" in table and "labels" not in table:
            raise InputError(f"{table.path} has an answer column but no labels column to say what was asked.")
        self.shape = "questions" if "answer" in table else "tags" if "labels" in table else "matrix"
        if self.shape == "matrix":
            self.names = [name for name in table.frame.columns if name not in (*RESERVED, "text", "image")]
            if not self.names:
                raise InputError(f"{table.path} holds no answers; expected a labels column, or one for each label.")
            return
        self._cells = pd.DataFrame({name: table.names(name) for name in ("labels", "shown") if name in table})
        shown = self._cells.get("shown", pd.Series("", self._cells.index))
        self._has_shown, self._shows_all = (shown != "").to_numpy(), (shown.str.casefold() == ALL).to_numpy()
        self._cells["shown"] = shown.mask(self._shows_all, "")
        # Among questions, a row that says what was shown and has no answer is a list of tags.
        self._is_list = (
            self._has_shown & (table.strings("answer") == "").to_numpy()
            if "answer" in table
            else np.ones(len(table), bool)
        )
        try:
            cells = pd.unique(self._cells.to_numpy(object).ravel())
            self._lists, split_loosely = split_cells(cells, [*self.known, *self.nodes])
        except CellError as error:
            raise table.error((self._cells == error.cell).any(axis=1).idxmax(), str(error)) from None
        if split_loosely:
            self.notes.append(f"Took commas or semicolons in {table.path.name} as separating labels.")
        if self.nodes:
            self._spell_out_nodes()
        self.names = sorted(set().union(*self._lists.values()))

    def _spell_out_nodes(self) -> None:
        """A taxonomy's node stands for the labels under it, except as a tick, which would claim them all."""
        named = [cell for cell, names in self._lists.items() if any(name in self.nodes for name in names)]
        if len(ticks := self._cells["labels"][self._is_list & self._cells["labels"].isin(named)]):
            raise self.table.error(
                ticks.index[0],
                f"{quoted(ticks.iloc[0])} ticks a parent, without saying which label under it applies. Name that "
                "label, or give the row as a question, with the answer yes.",
            )
        for cell in named:
            self._lists[cell] = [label for name in self._lists[cell] for label in self.nodes.get(name, [name])]

    def row_of(self, name: str) -> object:
        """Where a label first occurs."""
        if self.shape == "matrix":
            return 1
        cells = [cell for cell, labels in self._lists.items() if name in labels]
        return self._cells.isin(cells).any(axis=1).idxmax()

    def answers(self, ids: pd.Index, labels: list[str], spelling: dict[str, str], empty: Empty) -> Answers:
        """`spelling` gives the label that each of this table's names stands for."""
        table = self.table
        items = ids.get_indexer(table.names("id"))
        if len(unknown := table.names("id")[items < 0]):
            raise table.error(
                unknown.index[0],
                f"there is no item with the id {quoted(unknown.iloc[0])} ({counted(len(unknown), 'such row')}). Ids "
                f"are text, so 007 is not 7. The items' ids are {listed(ids, 3)}.",
            )
        sources, source_names = pd.factorize(self.sources())
        records = self.by_row(items, sources, labels, spelling, empty).placed(items, sources, self.chosen_by())
        errors = {name: errors_by_name(name) for name in source_names}
        answers = Answers.from_records(records, n_items=len(ids), labels=labels, errors=errors)
        noes, yeses = answers.counts().sum(axis=0)
        self.notes.insert(
            0,
            f"Read {table.path.name} as {self.shape}: {yeses:,} yes and {noes:,} no on "
            f"{counted(int(answers.answered.sum()), 'item')}, from {listed(source_names) or 'no source'}.",
        )
        return answers

    def by_row(self, items: Ints, sources: Ints, labels: list[str], spelling: dict[str, str], empty: Empty) -> Records:
        """Records whose items are the rows, in order. `items` and `sources` number each row's."""
        if self.shape == "matrix":
            records = self._matrix([labels.index(spelling[name]) for name in self.names], len(labels))
        else:
            cells = pd.Index(list(self._lists), dtype=object)
            offered = labels if self.known else [spelling[name] for name in self.names]
            lists = [[spelling[name] for name in names] for names in self._lists.values()]
            groups = label_table([*lists, labels, offered], labels)
            row_of = {name: cells.get_indexer(self._cells[name]) for name in self._cells}
            questions = [self._questions(row_of["labels"], groups)] if "answer" in self.table else []
            records = Records.chain([self._tags(items, sources, row_of, groups, empty), *questions])
        return records[np.argsort(records.item, kind="stable")]

    def sources(self) -> pd.Series:
        named = self.table.names("source") if "source" in self.table else pd.Series("", self.table.frame.index)
        named = named.mask(named == "", self.source)
        # Ana and ana are one person, whose repeat must not count as a second opinion.
        return named.groupby(named.str.casefold()).transform("first")

    def labels_of(self, row: int) -> tuple[str, ...]:
        return tuple(self._lists[self._cells["labels"].iat[row]])

    @property
    def assumes_shown(self) -> np.ndarray:
        """For each row, whether it does not list the labels that were shown."""
        return np.zeros(len(self.table), bool) if self.shape == "matrix" else ~self._has_shown | self._shows_all

    def chosen_by(self) -> Ints:
        if "chosen_by" not in self.table:
            return np.full(len(self.table), ChosenBy.USER)
        words = self.table.strings("chosen_by").str.casefold()
        if len(odd := words[~words.isin(CHOSEN_BY)]):
            raise self.table.error(
                odd.index[0], f"chosen_by is {quoted(odd.iloc[0])}; expected planner, chance or nothing."
            )
        return words.map(CHOSEN_BY).to_numpy(int)

    def _yes_no(self, column: str, hint: str = "") -> np.ndarray:
        codes, words = pd.factorize(self.table.strings(column))
        numbers = spelled_numbers(pd.Series(words)).to_numpy(np.float32)
        if (odd := np.flatnonzero(~np.isin(numbers, [0, 1]) & ~words.str.lower().isin(UNKNOWN))).size:
            if numbers[odd[0]] == -1:
                hint = " Some files mean no by -1 and others unknown: replace it with 0, or with nothing."
            raise self.table.error(
                self.table.frame.index[np.argmax(codes == odd[0])],
                f"{quoted(column)} is {quoted(words[odd[0]])}; expected yes or 1, no or 0, or nothing if "
                f"unknown.{hint}",
            )
        return numbers[codes]

    def _matrix(self, columns: list[int], n_labels: int) -> Records:
        hint = " If this column lists tags, name it labels."
        cells = np.column_stack([self._yes_no(name, hint) for name in self.names])
        by_row = Answers.from_matrix(cells).records
        placing = label_table([[column] for column in columns], [str(index) for index in range(n_labels)])
        return replace(by_row, groups=(by_row.groups @ placing).sorted_indices())

    def _questions(self, asked: Ints, groups: sparse.csr_array) -> Records:
        says = self._yes_no("answer")
        answered = ~np.isnan(says)
        if (blank := answered & (np.diff(groups.indptr)[asked] == 0)).any():
            raise self.table.error(self._cells.index[blank.argmax()], "this question has an answer but no labels.")
        if n_skipped := int((~answered & ~self._is_list).sum()):
            self.notes.append(f"Skipped {counted(n_skipped, 'question')} without an answer.")
        return Records.of(np.flatnonzero(answered), 0, asked[answered], says[answered], groups)

    def _tags(
        self, items: Ints, sources: Ints, row_of: dict[str, Ints], groups: sparse.csr_array, empty: Empty
    ) -> Records:
        all_labels, offered = groups.shape[0] - 2, groups.shape[0] - 1
        shown = np.select([self._shows_all, self._has_shown], [all_labels, row_of["shown"]], offered)
        blank = (self._cells["labels"] == "").to_numpy() & ~self._has_shown & self._is_list
        if blank.any():
            self._explain_blanks(int(blank.sum()), empty)
        kept = self._is_list & (~blank | (empty == "none"))
        ticks = groups[row_of["labels"][kept]]

        turns = pd.DataFrame({"item": items, "source": sources, "shown": shown, "ticks": row_of["labels"]})[kept]
        changes = turns.drop_duplicates().duplicated(["item", "source", "shown"])
        if changes.sum() >= 3 and np.diff(ticks.indptr).max() == 1:
            raise self.table.error(
                self._cells.index[changes.idxmax()],
                "this id came before with another label, as if each label had its own row. A row is a whole list "
                "and replaces the earlier one: join an item's labels with |, or name each row's source.",
            )
        if changes.any():
            self.notes.append(f"Kept the last word of {counted(int(changes.sum()), 'list')} that a source repeated.")
        return checklist_records(np.flatnonzero(kept), sources[kept], ticks, groups, shown[kept])

    def _explain_blanks(self, count: int, empty: Empty) -> None:
        cells = f"{counted(count, 'empty labels cell')} in {self.table.path.name}"
        if empty == "ask":
            raise InputError(
                f"Found {cells}, and the scores depend on what that means. Pass --empty none if no label "
                f"applies there (or write {NONE}), or --empty unanswered to leave those items out."
            )
        meaning = "'no label applies'" if empty == "none" else "not answered"
        advice = " If no label applies there, pass --empty none." if empty == "note" else ""
        self.notes.append(f"Took {cells} as {meaning}.{advice}")


def combine(tables: list[AnswerTable], ids: pd.Index, *, admit_new: bool, empty: Empty) -> Answers:
    """All the tables' answers, on the known labels and, if `admit_new`, on any others that they name."""
    labels, spelling = spelled_labels(tables, admit_new=admit_new)
    return reduce(add, (table.answers(ids, labels, spelling, empty) for table in tables))


def spelled_labels(tables: list[AnswerTable], *, admit_new: bool) -> tuple[list[str], dict[str, str]]:
    """The labels, and the one that each name in the tables stands for."""
    known = list(tables[0].known)
    spelling = {name: name for name in known}
    by_case = {name.casefold(): name for name in known}
    for table in tables:
        for name in (name for name in table.names if name not in spelling):
            twin = by_case.setdefault(name.casefold(), name)
            if twin == name and not admit_new:
                raise table.table.error(
                    table.row_of(name), f"{quoted(name)} is not in the list of labels.{suggestion(name, known)}"
                )
            if twin != name and not known:
                raise table.table.error(
                    table.row_of(name),
                    f"the labels {quoted(name)} and {quoted(twin)} differ only in letter case. Use one spelling, or "
                    "list the labels in a file and pass it as --labels.",
                )
            spelling[name] = twin
    labels = known + sorted(set(spelling.values()).difference(known))
    if not labels:
        raise InputError(f"{tables[0].table.path} names no label at all, so there is nothing to learn or score.")
    for table in tables:
        if table.shape == "tags" and not known and (unseen := sorted(set(labels).difference(table.names))):
            table.notes.append(
                f"{table.table.path.name} never names {listed(unseen, 3)}, so its lists say nothing there. If they "
                "offered every label, pass --labels."
            )
    return labels, spelling
