"""Answers reduced to cells that are yes, no or unknown."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from anyof.answers import Answers
from anyof.answers.records import Ints, Mask
from anyof.learning.evidence import Evidence
from anyof.learning.matrices import Floats
from anyof.learning.rates import SourceRates

# Evidence for and against that differs by less than this is a tie.
_TIE = 1e-6


@dataclass(frozen=True)
class Cells:
    """Weights are the items' sample weights, and 0 stands for unknown."""

    listed: sparse.csr_array  # the weight of a yes, or minus that of a no; stored zeros count
    rest: Floats  # for each item, the weight of the no on every cell that is not listed
    unplaced: Mask  # whether an item has a yes on a group that no single cell accounts for

    @classmethod
    def of(cls, answers: Answers, rates: SourceRates, weights: Floats) -> Cells:
        """Where answers on a cell disagree, the likelier side by their sources' rates decides."""
        evidence = Evidence.of(answers, rates)
        incidence = evidence.incidence
        members, by_group = incidence.group_cells, np.diff(evidence.group_factors)[:, 0]
        votes = _signs(np.diff(evidence.cell_factors)[:, 0] + np.minimum(by_group, 0) @ members)

        # A yes on a group can be placed once all its other labels are ruled out.
        wanting = (by_group > _TIE) & (members @ (votes > 0) == 0)
        votes[(votes == 0) & ((wanting & (members @ (votes == 0) == 1)) @ members > 0)] = 1
        unplaced = wanting & (members @ (votes > 0) == 0) & (members @ (votes == 0) > 0)

        item, label = np.divmod(incidence.cells, incidence.n_labels)
        starts = np.searchsorted(item, np.arange(len(answers) + 1)).astype(np.int32)
        listed = sparse.csr_array((votes * weights[item], label.astype(np.int32), starts), answers.shape)
        rest = weights * (_signs(np.diff(evidence.rest).mean(axis=(1, 2))) < 0)
        return cls(listed, rest, np.bincount(incidence.group_item[unplaced], minlength=len(rest)) > 0)

    def __getitem__(self, rows: slice | Ints) -> Cells:
        return Cells(self.listed[rows], self.rest[rows], self.unplaced[rows])

    @property
    def shape(self) -> tuple[int, int]:
        return self.listed.shape

    @property
    def ones(self) -> sparse.csr_array:
        return (self.listed > 0).astype(np.float32)

    def counts(self) -> np.ndarray:
        """The weight of each label's yeses and that of its noes, as (2, labels)."""
        values, label, n_labels = self.listed.data, self.listed.indices, self.shape[1]
        displaced = np.repeat(self.rest, np.diff(self.listed.indptr))
        noes = self.rest.sum(dtype=float) + np.bincount(label, np.maximum(-values, 0) - displaced, n_labels)
        return np.stack([np.bincount(label, np.maximum(values, 0), n_labels), noes.clip(min=0)])

    def log_odds(self) -> Floats:
        """Of a yes, for each label. With few answers it leans towards that of all labels."""
        yeses, noes = self.counts()
        usual = (yeses.sum() + 1) / (noes.sum() + 1)
        return np.log((yeses + 0.5) / (noes + 0.5 / min(usual, 1))).astype(np.float32)


def _signs(evidence: np.ndarray) -> Floats:
    return (np.sign(evidence) * (np.abs(evidence) > _TIE)).astype(np.float32)
