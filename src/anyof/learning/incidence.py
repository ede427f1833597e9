"""Which answers speak of which cells and groups, as a linear map that error rates do not change."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from anyof.answers.records import Ints, Mask, Records, Says
from anyof.learning.rates import Doubles


@dataclass(frozen=True)
class Incidence:
    """A map between cells and groups on one side, and a table indexed by [source, column, answer] on the other.

    `spread` adds up the table's entries over the answers on each cell and group, which turns rates into
    evidence. `gather` is its transpose, which turns beliefs into counts of right and wrong answers.
    Its size follows the answers, not items × labels.
    """

    n_labels: int
    width: int
    lists: sparse.csr_array  # (items, sources): a no on every label, which `by_cell` corrects
    cells: Ints  # sorted item × n_labels + label, of the cells with an answer of their own or in a group
    by_cell: sparse.coo_array  # (cells, entries)
    group_item: Ints
    by_group: sparse.coo_array  # (groups, entries)
    group_cells: sparse.csr_array  # (groups, cells)

    @classmethod
    def of(cls, records: Records, n_items: int, errs: Mask, width: int) -> Incidence:
        """`errs` has an entry for each source, and `width` is as in `SourceRates`."""
        n_labels, sizes, is_yes = records.n_labels, records.sizes, records.says == Says.YES
        is_rest, is_tick = records.says == Says.REST_NO, records.covering_checklist() >= 0
        # An exact "no" rules out each label of its group, which keeps the group out of the costly overlaps.
        rules_out = (records.says == Says.NO) & ~errs[records.source]
        # A list of most labels is cheaper as all labels, less those left out.
        is_long = is_rest & (2 * sizes > n_labels)
        on_cells = ((sizes == 1) | is_rest | rules_out) & ~is_long
        on_group = ~on_cells & ~is_long

        def entries(source: Ints, column: Ints | int, answer: Mask | int) -> Ints:
            return np.asarray((source.astype(np.int64) * (width + 1) + column) * 2 + answer)

        cell_keys, cell_entries, signs = [], [], []
        # A tick takes the place of the "no" that its checklist gave to every label shown.
        for part, sign in ((records[on_cells], 1.0), (records[is_tick], -1.0), (_complement(records[is_long]), -1.0)):
            record, label = part.members()
            cell_keys.append(part.item[record].astype(np.int64) * n_labels + label)
            cell_entries.append(
                entries(part.source[record], label % width, (part.says[record] == Says.YES) & (sign > 0))
            )
            signs.append(np.full(len(record), sign))

        asked = records[on_group]
        keys = asked.item.astype(np.int64) * asked.groups.shape[0] + asked.group
        _, first, merged = np.unique(keys, return_index=True, return_inverse=True)
        groups = asked[first]
        group, label = groups.members()
        members = groups.item[group].astype(np.int64) * n_labels + label
        cells, index = np.unique(np.concatenate([members, *cell_keys]), return_inverse=True)

        n_entries, long = len(errs) * (width + 1) * 2, records[is_long]
        of_groups = entries(asked.source, width, is_yes[on_group])
        return cls(
            n_labels,
            width,
            sparse.csr_array((np.ones(len(long)), (long.item, long.source)), (n_items, len(errs))),
            cells,
            sparse.coo_array(
                (np.concatenate(signs), (index[len(members) :], np.concatenate(cell_entries))), (len(cells), n_entries)
            ),
            groups.item,
            sparse.coo_array((np.ones(len(asked)), (merged, of_groups)), (len(groups), n_entries)),
            sparse.csr_array((np.ones(len(group)), (group, index[: len(members)])), (len(groups), len(cells))),
        )

    def spread(self, table: Doubles) -> tuple[Doubles, Doubles, Doubles]:
        """From [source, column, answer, k] to the sums for unlisted cells (items, width, k), cells and groups."""
        k = table.shape[-1]
        rest = (self.lists @ table[:, :-1, 0].reshape(len(table), self.width * k)).reshape(-1, self.width, k)
        flat = table.reshape(-1, k)
        place = self.cells if self.width > 1 else self.cells // self.n_labels
        on_cells = rest.reshape(-1, k).take(place, axis=0) + (self.by_cell @ flat).reshape(-1, k)
        return rest, on_cells, (self.by_group @ flat).reshape(-1, k)

    def gather(self, of_items: Doubles, of_cells: Doubles, of_groups: Doubles) -> Doubles:
        """Sums by [source, column, answer]. `of_items` (items, width) has the values of all cells, listed or not."""
        sums = np.reshape(of_cells @ self.by_cell + of_groups @ self.by_group, (-1, self.width + 1, 2))
        sums[:, :-1, 0] += self.lists.T @ of_items
        return sums

    def tally(self, beliefs: np.ndarray, groups_on: Doubles, weights: np.ndarray) -> Doubles:
        """The weight of the answers whose truth is yes, given beliefs on every cell (items, labels) and group."""
        weighted = beliefs * weights[:, None]
        of_items = weighted if self.width > 1 else weighted.sum(axis=1, keepdims=True)
        return self.gather(of_items, weighted.take(self.cells), groups_on * weights[self.group_item])

    def totals(self, weights: np.ndarray) -> Doubles:
        """The weight of all answers."""
        of_items = weights[:, None] * float(self.n_labels // self.width)
        return self.gather(of_items, weights[self.cells // self.n_labels], weights[self.group_item])


def _complement(records: Records) -> Records:
    used, group = np.unique(records.group, return_inverse=True)
    others = sparse.csr_array(~records.groups[used].toarray())
    return Records.of(records.item, records.source, group, records.says, others)
