"""Logits for only the cells that answers touch, which spares the product of items and labels."""

import warnings

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from anyof.answers.records import Ints
from anyof.learning.matrices import SparseRows, tensor


class Touched:
    """Some cells of an (items, labels) matrix. Values on them are a flat tensor, in the order of the rows."""

    def __init__(self, cells: Ints, shape: tuple[int, int], device: torch.device) -> None:
        item, label = np.divmod(cells, shape[1])
        starts = np.searchsorted(item, np.arange(shape[0] + 1)).astype(np.int32)
        places = sparse.csr_array((np.arange(len(cells), dtype=np.int32), label.astype(np.int32), starts), shape)
        self._shape, self._labels, self._starts = shape, tensor(places.indices, device), tensor(places.indptr, device)
        self._by_label = SparseRows.of(places.tocsc(), device)

    def of_product(self, by_item: Tensor, by_label: Tensor, biases: Tensor) -> Tensor:
        """(by_item @ by_label.T + biases) on the cells."""
        values = biases.index_select(0, self._labels)
        if not by_item.shape[1]:
            return values
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # PyTorch calls its CSR tensors beta.
            pattern = torch.sparse_csr_tensor(self._starts, self._labels, values, self._shape, check_invariants=False)
        return torch.sparse.sampled_addmm(pattern, by_item, by_label.T).values()

    def times(self, values: Tensor, by_label: Tensor) -> Tensor:
        return SparseRows(self._labels, self._starts, values).times(by_label)

    def transposed_times(self, values: Tensor, by_item: Tensor) -> Tensor:
        if not by_item.shape[1]:
            return by_item.new_zeros(self._shape[1], 0)
        return self._by_label._replace(values=values.index_select(0, self._by_label.values)).times(by_item)

    def label_sums(self, values: Tensor) -> Tensor:
        return values.new_zeros(self._shape[1]).index_add_(0, self._labels, values)
