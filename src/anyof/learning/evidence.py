"""Answers and error rates, reduced to factors on single cells and on groups.

A factor is a pair: log P(its answers | off) and log P(its answers | on), where a cell is on if its label
applies, and a group is on if any of its labels does.
"""

from dataclasses import dataclass

import numpy as np

from anyof.answers import Answers
from anyof.answers.records import Mask
from anyof.learning.incidence import Incidence
from anyof.learning.rates import LOG_NEVER_AT_WORD, Doubles, SourceRates


@dataclass(frozen=True)
class Evidence:
    """All that the answers say."""

    incidence: Incidence
    rest: Doubles  # (items, 1 or labels, 2): the factors of the cells that `incidence.cells` does not list
    cell_factors: Doubles
    group_factors: Doubles

    @classmethod
    def of(cls, answers: Answers, rates: SourceRates) -> Evidence:
        return cls.on(Incidence.of(answers.records, len(answers), rates.errs, rates.width), rates)

    @classmethod
    def on(cls, incidence: Incidence, rates: SourceRates) -> Evidence:
        table = rates.log_probabilities()
        if not rates.correlation:
            return cls(incidence, *incidence.spread(table))
        errs = rates.errs[:, None, None, None]
        totals = incidence.spread(table * ~errs)
        # n equal answers whose errors have the correlation r are worth n / (1 + (n - 1) r) independent ones.
        with_count = np.concatenate([table, np.ones_like(table[..., :1])], axis=-1) * errs
        for is_answer in np.eye(2)[..., None]:
            for total, sums in zip(totals, incidence.spread(with_count * is_answer), strict=True):
                total += sums[..., :2] / (1 + (sums[..., 2:] - 1).clip(min=0) * rates.correlation)
        return cls(incidence, *totals)

    def contradicted(self) -> Mask:
        """For each item, whether no set of labels could make all of its exact answers true."""
        incidence = self.incidence
        cannot_be_off, cannot_be_on = (self.cell_factors <= LOG_NEVER_AT_WORD + 1e-6).T
        must_be_on = self.group_factors[:, 0] <= LOG_NEVER_AT_WORD + 1e-6
        has_candidate = incidence.group_cells @ ~cannot_be_on > 0
        found = np.zeros(len(self.rest), bool)
        found[incidence.cells[cannot_be_off & cannot_be_on] // incidence.n_labels] = True
        found[incidence.group_item[must_be_on & ~has_candidate]] = True
        return found
