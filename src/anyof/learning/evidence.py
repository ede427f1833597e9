"""Answers and error rates, reduced to factors on single cells and on groups.

A factor is a pair: log P(its answers | off) and log P(its answers | on), where a cell is on if its label
applies, and a group is on if any of its labels does.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from anyof.answers import Answers
from anyof.answers.records import Ints, Mask, Records, Says
from anyof.learning.rates import LOG_NEVER_AT_WORD, SourceRates

Factors = NDArray[np.float64]


@dataclass(frozen=True)
class Evidence:
    """All that the answers say. Its size follows the answers, not items × labels."""

    n_labels: int
    rest: Factors  # (items, 2): the factor of every cell of the item that `cells` does not list
    cells: Ints  # sorted item × n_labels + label, of the cells with a factor of their own or in a group
    cell_factors: Factors
    group_item: Ints
    group_factors: Factors
    group_cells: sparse.csr_array  # (groups, cells)
    constant: NDArray[np.float64]  # (items,): log probability that depends on no label

    @classmethod
    def of(cls, answers: Answers, rates: SourceRates) -> Evidence:
        records, (n_items, n_labels) = answers.records, answers.shape
        table = rates.log_probabilities()
        factors, noes = (table[records.source, (records.says == Says.YES).astype(int)], table[records.source, 0])
        is_rest, is_single = records.says == Says.REST_NO, records.sizes == 1

        # A tick takes the place of the "no" that its checklist gave to every label shown.
        factors -= noes * (records.covering_checklist() >= 0)[:, None]
        # A "no" that cannot be a miss rules out each label of its group, which keeps the group out of the
        # costly overlaps.
        rules_out = (records.says == Says.NO) & ~is_single & (factors[:, 1] <= LOG_NEVER_AT_WORD)
        constant = np.bincount(records.item[rules_out], factors[rules_out, 0], n_items).astype(float)
        factors[rules_out, 0] = 0
        # A list of most labels is cheaper as all labels, less those left out.
        is_long = is_rest & (2 * records.sizes > n_labels)
        on_cells = (is_single | is_rest | rules_out) & ~is_long
        on_group = ~on_cells & ~is_long

        rest = _summed(records.item[is_long], factors[is_long], n_items)
        groups, group_factors = _merged_by_group(records[on_group], factors[on_group])
        named, named_cells = _cells_of(records[on_cells])
        left_out, left_out_cells = _cells_of(_complement(records[is_long]))
        group, member_cells = _cells_of(groups)
        cells, index = np.unique(np.concatenate([named_cells, left_out_cells, member_cells]), return_inverse=True)
        own = np.concatenate([factors[on_cells][named], -factors[is_long][left_out]])
        cell_factors = rest[cells // n_labels] + _summed(index[: len(own)], own, len(cells))
        group_cells = sparse.csr_array((np.ones(len(group)), (group, index[len(own) :])), (len(groups), len(cells)))
        return cls(n_labels, rest, cells, cell_factors, groups.item, group_factors, group_cells, constant)

    def contradicted(self) -> Mask:
        """For each item, whether no set of labels could make all of its exact answers true."""
        cannot_be_off, cannot_be_on = (self.cell_factors <= LOG_NEVER_AT_WORD + 1e-6).T
        must_be_on = self.group_factors[:, 0] <= LOG_NEVER_AT_WORD + 1e-6
        has_candidate = self.group_cells @ ~cannot_be_on > 0
        found = np.zeros(len(self.rest), bool)
        found[self.cells[cannot_be_off & cannot_be_on] // self.n_labels] = True
        found[self.group_item[must_be_on & ~has_candidate]] = True
        return found


def _summed(index: Ints, factors: Factors, length: int) -> Factors:
    return np.column_stack([np.bincount(index, column, length) for column in factors.T]).astype(float)


def _cells_of(records: Records) -> tuple[Ints, Ints]:
    record, label = records.members()
    return record, records.item[record].astype(np.int64) * records.n_labels + label


def _complement(records: Records) -> Records:
    used, group = np.unique(records.group, return_inverse=True)
    others = sparse.csr_array(~records.groups[used].toarray())
    return Records.of(records.item, records.source, group, records.says, others)


def _merged_by_group(records: Records, factors: Factors) -> tuple[Records, Factors]:
    """One factor for all the answers on one group of one item."""
    keys = records.item.astype(np.int64) * records.groups.shape[0] + records.group
    _, first, merged = np.unique(keys, return_index=True, return_inverse=True)
    return records[first], _summed(merged, factors, len(first))
