"""Logits for only the cells that answers touch, which spares the product of items and labels."""

import numpy as np
from scipy import sparse
from torch import Tensor

from anyof.learning.likelihood import Likelihood
from anyof.learning.matrices import SparseRows, tensor


class Touched:
    """The cells that a likelihood lists. Values on them are a flat tensor, in the order of the rows."""

    def __init__(self, likelihood: Likelihood) -> None:
        self._shape, self._labels, device = likelihood.shape, likelihood.cell_label, likelihood.cell_label.device
        item, label = likelihood.cell_item.cpu().numpy(), self._labels.cpu().numpy()
        starts = np.searchsorted(item, np.arange(self._shape[0] + 1)).astype(np.int32)
        places = sparse.csr_array((np.arange(len(label), dtype=np.int32), label, starts), self._shape)
        self._starts, self._by_label = tensor(starts, device), SparseRows.of(places.tocsc(), device)

    def of_product(self, by_item: Tensor, by_label: Tensor, biases: Tensor) -> Tensor:
        """(by_item @ by_label.T + biases) on the cells."""
        values = biases.index_select(0, self._labels)
        if not by_item.shape[1]:
            return values
        return SparseRows(self._labels, self._starts, values).sampled(by_item, by_label, beta=1)

    def times(self, values: Tensor, by_label: Tensor) -> Tensor:
        return SparseRows(self._labels, self._starts, values).times(by_label)

    def transposed_times(self, values: Tensor, by_item: Tensor) -> Tensor:
        if not by_item.shape[1]:
            return by_item.new_zeros(self._shape[1], 0)
        return self._by_label._replace(values=values.index_select(0, self._by_label.values)).times(by_item)

    def label_sums(self, values: Tensor) -> Tensor:
        return values.new_zeros(self._shape[1]).index_add_(0, self._labels, values)
