"""How answers are stored: one short record a statement, over a shared table of label groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


class Says(IntEnum):
    NO = 0  # none of the group applies
    YES = 1  # at least one of the group applies
    REST_NO = 2  # a separate "no" for each label of the group that this source did not say "yes" to


class ChosenBy(IntEnum):
    """Who picked the question."""

    USER = 0
    PLANNER = 1
    CHANCE = 2  # a whole list on a random item, which is scored and never trained on


@dataclass(frozen=True)
class Records:
    """Statements in the order given: `source` `says` something of row `group` of `groups` on `item`.

    A checklist is one REST_NO on the labels shown and then a YES for each tick, so it takes space
    for its ticks only.
    """

    item: Ints
    source: Ints
    group: Ints
    says: Ints
    groups: sparse.csr_array
    chosen_by: Ints

    @classmethod
    def of(
        cls,
        item: ArrayLike,
        source: ArrayLike,
        group: ArrayLike,
        says: ArrayLike,
        groups: sparse.csr_array,
        chosen_by: ArrayLike = ChosenBy.USER,
    ) -> Records:
        """Records from columns, of which any may be a single value."""
        item, source, group, says, chosen_by = np.broadcast_arrays(item, source, group, says, chosen_by)
        item, source, group = item.astype(np.int32), source.astype(np.int32), group.astype(np.int32)
        return cls(item, source, group, says.astype(np.int8), groups, chosen_by.astype(np.int8))

    @classmethod
    def on_labels(cls, item: ArrayLike, source: ArrayLike, label: ArrayLike, says: ArrayLike, n_labels: int) -> Records:
        """Records that each speak of a single label."""
        return cls.of(item, source, label, says, sparse.eye_array(n_labels, dtype=bool, format="csr"))

    @classmethod
    def chain(cls, parts: Sequence[Records]) -> Records:
        starts = np.cumsum([0] + [part.groups.shape[0] for part in parts[:-1]])
        return cls.of(
            np.concatenate([part.item for part in parts]),
            np.concatenate([part.source for part in parts]),
            np.concatenate([part.group + start for part, start in zip(parts, starts, strict=True)]),
            np.concatenate([part.says for part in parts]),
            sparse.vstack([part.groups for part in parts], format="csr"),
            np.concatenate([part.chosen_by for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.item)

    def __getitem__(self, which: Ints | Mask) -> Records:
        columns = self.item[which], self.source[which], self.group[which], self.says[which]
        return Records(*columns, self.groups, self.chosen_by[which])

    def placed(self, items: Ints, sources: Ints, chosen_by: Ints) -> Records:
        """For records whose items are the rows of some table: with each row's item, source and chooser."""
        return Records.of(
            items[self.item], sources[self.item], self.group, self.says, self.groups, chosen_by[self.item]
        )

    @property
    def n_labels(self) -> int:
        return int(self.groups.shape[1])

    @property
    def sizes(self) -> Ints:
        """The number of labels that each record speaks of."""
        return self.groups.indptr[self.group + 1] - self.groups.indptr[self.group]

    @property
    def first_label(self) -> Ints:
        return self.groups.indices[self.groups.indptr[self.group]]

    def members(self) -> tuple[Ints, Ints]:
        """Every (record, label) pair, as two arrays."""
        sizes = self.sizes
        entries = concatenated_ranges(self.groups.indptr[self.group], sizes)
        return np.repeat(np.arange(len(self)), sizes), self.groups.indices[entries]

    def turns(self) -> tuple[Ints, Ints]:
        """A turn is all that one source said of one item: each turn's last record, and each record's turn.

        Needs settled records.
        """
        ends = _ends_run(self.item, self.source)
        return np.flatnonzero(ends), np.cumsum(ends) - ends

    def places_of(self, items: Ints) -> tuple[Ints, Ints]:
        """Where the records of `items` are, and the place in `items` of each. Needs records sorted by item."""
        keys = items.astype(self.item.dtype)
        starts = np.searchsorted(self.item, keys)
        counts = np.searchsorted(self.item, keys, side="right") - starts
        return concatenated_ranges(starts, counts), np.repeat(np.arange(len(items), dtype=np.int32), counts)

    def of_items(self, items: Ints) -> Records:
        """The records of `items`, which become items 0, 1, 2 and so on, with only the groups that they use."""
        places, item = self.places_of(items)
        chosen = self[places]
        used, group = np.unique(chosen.group, return_inverse=True)
        return Records.of(item, chosen.source, group, chosen.says, self.groups[used], chosen.chosen_by)

    def settled(self) -> Records:
        """The same statements sorted by item, each source's last word on each question only.

        Afterwards equal groups share one row of `groups`, and an item has at most one REST_NO a source.
        """
        records = _one_checklist_each(self[self.sizes > 0])._interned()
        is_rest = records.says == Says.REST_NO
        order = np.lexsort((np.where(is_rest, -1, records.group), records.source, records.item))
        records, is_rest = records[order], is_rest[order]
        is_last = _ends_run(records.item, records.source, records.group, is_rest)
        rest = records.covering_checklist()
        # A checklist replaces what came before it, and already says any "no" that comes after it.
        superseded = (rest >= 0) & ((order < order[rest]) | (records.says == Says.NO))
        return records[is_last & ~superseded]

    def as_checklists(self) -> Records:
        """Settled records, with a checklist in place of a turn's separate answers on every label."""
        last, turn = self.turns()
        is_single, is_rest = self.sizes == 1, self.says == Says.REST_NO
        is_whole = (np.bincount(turn, is_single, len(last)) == self.n_labels) & ~np.isin(
            np.arange(len(last)), turn[is_rest]
        )
        if not is_whole.any():
            return self
        return self[~(is_whole[turn] & is_single & (self.says == Says.NO))].under_checklists(self[last[is_whole]])

    def under_checklists(self, turns: Records) -> Records:
        """Settled records, in which the sources of `turns` said no to all other labels of those items."""
        every_label = sparse.csr_array(np.ones((1, self.n_labels), bool))
        lists = Records.of(turns.item, turns.source, 0, Says.REST_NO, every_label, turns.chosen_by)
        return Records.chain([lists, self]).settled()

    def covering_checklist(self) -> Ints:
        """For each answer on one label, the REST_NO of its item and source that shows that label, or -1.

        Needs the order of settled records, in which that REST_NO comes first.
        """
        is_rest = self.says == Says.REST_NO
        rest = np.maximum.accumulate(np.where(is_rest, np.arange(len(self)), -1))
        same_turn = (rest >= 0) & (self.item[rest] == self.item) & (self.source[rest] == self.source)
        covered = same_turn & ~is_rest & (self.sizes == 1)
        if covered.any():
            covered[covered] = self.groups[self.group[rest[covered]], self.first_label[covered]]
        return np.where(covered, rest, -1)

    def _interned(self) -> Records:
        """The same records, with one row of `groups` for each distinct group in use."""
        # Sums of random 64-bit keys tell groups apart without a Python loop. Among a million distinct
        # groups, two collide with probability 3e-8.
        keys = np.random.default_rng(0).integers(2**64, size=self.n_labels, dtype=np.uint64)
        running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(keys[self.groups.indices])])
        used = np.flatnonzero(np.bincount(self.group, minlength=1))
        hashes = np.diff(running[self.groups.indptr])[used]
        _, first, distinct = np.unique(hashes, return_index=True, return_inverse=True)
        new_row = np.zeros(self.groups.shape[0], np.int32)
        new_row[used] = distinct
        return replace(self, group=new_row[self.group], groups=self.groups[used[first]])


def _one_checklist_each(records: Records) -> Records:
    """Where a source ticked several lists on one item, spell out all but the longest, keeping the order."""
    rests = np.flatnonzero(records.says == Says.REST_NO)
    rests = rests[np.lexsort((records.sizes[rests], records.source[rests], records.item[rests]))]
    spare = rests[~_ends_run(records.item[rests], records.source[rests])]
    # A list of all labels that was ticked again has no word left, and would be costly to spell out.
    partial = spare[records.sizes[spare] < records.n_labels]
    if len(spare) == 0:
        return records
    record, label = records[partial].members()
    origin = partial[record]
    spelled = Records.on_labels(records.item[origin], records.source[origin], label, Says.NO, records.n_labels)
    spelled = replace(spelled, chosen_by=records.chosen_by[origin])
    kept = np.delete(np.arange(len(records)), spare)
    return Records.chain([records[kept], spelled])[np.argsort(np.concatenate([kept, origin]), kind="stable")]


def _ends_run(*columns: NDArray[Any]) -> Mask:
    """True at the last row of each run of equal rows."""
    ends = np.ones(len(columns[0]), bool)
    ends[:-1] = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    return ends


def concatenated_ranges(starts: Ints, lengths: Ints) -> Ints:
    """start, start + 1, ..., start + length - 1 for each pair, in one array."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
