"""Dense and sparse features behind one set of products, so that no model needs twin code."""

import warnings
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

Floats = NDArray[np.float32]
type Features = Floats | sparse.csr_array


def tensor(array: NDArray[Any], device: torch.device) -> Tensor:
    """The array on the device, sharing its memory where PyTorch can."""
    return torch.as_tensor(np.require(array, requirements=["C", "W"]), device=device)


def squared_lengths(X: Features) -> Floats:
    return (X * X).sum(axis=1) if sparse.issparse(X) else np.einsum("ij,ij->i", X, X)


def spread(X: Features) -> float:
    """The mean squared distance of a row from the mean row, or 1 if rows do not differ."""
    sample = X[:: 1 + X.shape[0] // 5000].astype(float)
    if not sparse.issparse(sample):
        return float(sample.var(axis=0).sum()) or 1.0
    variance = squared_lengths(sample).mean() - (sample.mean(axis=0) ** 2).sum()
    return float(variance) if variance > 1e-9 else 1.0


class Dense:
    def __init__(self, X: Floats, device: torch.device, centre: Floats | None = None) -> None:
        self._values = tensor(X if centre is None else X - centre, device)

    def times(self, weights: Tensor, dropout: float = 0) -> Tensor:
        return dropped(self._values, dropout) @ weights

    def to_items(self, by_feature: Tensor) -> Tensor:
        """From (rows, features) to (rows, items), without autograd."""
        return row_products(by_feature, self._values)

    def to_features(self, by_item: Tensor) -> Tensor:
        """From (rows, items) to (rows, features), without autograd."""
        return row_products(by_item, self._values.T)

    def transposed_times(self, rows: Tensor) -> Tensor:
        return self._values.T @ rows

    def squares_transposed_times(self, rows: Tensor) -> Tensor:
        return self._values.square().T @ rows

    def column_squares(self) -> Tensor:
        return torch.linalg.vector_norm(self._values, dim=0).square()

    def dense(self) -> Tensor:
        return self._values


def row_products(a: Tensor, b: Tensor) -> Tensor:
    """a @ b.T. On AMD processors oneDNN is twice as fast as MKL, where PyTorch sends plain products."""
    if a.is_cpu and torch.backends.mkldnn.is_available():
        return torch.ops.mkldnn._linear_pointwise(a, b, None, "none", [], "")
    return a @ b.T


class Sparse:
    """Subtracts `centre` inside the products, which keeps the matrix sparse."""

    def __init__(self, X: sparse.csr_array, device: torch.device, centre: Floats | None = None) -> None:
        self._X, self._device = X, device
        self._centre = None if centre is None else tensor(centre, device)
        self._by_row = SparseRows.of(X, device)

    def times(self, weights: Tensor, dropout: float = 0) -> Tensor:
        product = _SparseProduct.apply(weights, dropped(self._by_row.values, dropout), self)
        return product if self._centre is None else product.sub_(self._centre @ weights)

    def to_items(self, by_feature: Tensor) -> Tensor:
        return self.times(by_feature.T).T.contiguous()

    def to_features(self, by_item: Tensor) -> Tensor:
        return self.transposed_times(by_item.T).T

    def transposed_times(self, rows: Tensor) -> Tensor:
        product = self._by_column.times(rows)
        return product if self._centre is None else product.addr_(self._centre, rows.sum(dim=0), alpha=-1)

    def squares_transposed_times(self, rows: Tensor) -> Tensor:
        """Ignores the centre, which is small beside the values; this only feeds a preconditioner."""
        return self._by_column._replace(values=self._by_column.values.square()).times(rows)

    def column_squares(self) -> Tensor:
        """Each column's sum of squares, about the centre."""
        X, centre = self._X, 0 if self._centre is None else self._centre.cpu().numpy()
        sums, squares = (np.bincount(X.indices, values, X.shape[1]) for values in (X.data, X.data**2))
        about_centre = (squares - 2 * centre * sums + X.shape[0] * centre**2).clip(min=0)
        return tensor(about_centre.astype(np.float32), self._device)

    def dense(self) -> Tensor:
        return tensor(self._X.toarray(), self._device)

    @cached_property
    def _by_column(self) -> SparseRows:
        return self._places._replace(values=self._by_row.values[self._places.values])

    @cached_property
    def _places(self) -> SparseRows:
        """The transpose, holding the place of each value in the original."""
        X = self._X
        places = sparse.csr_array((np.arange(X.nnz, dtype=X.indices.dtype), X.indices, X.indptr), X.shape)
        return SparseRows.of(places.tocsc(), self._device)


class SparseRows(NamedTuple):
    columns: Tensor
    starts: Tensor
    values: Tensor

    @classmethod
    def of(cls, X: sparse.csr_array, device: torch.device) -> SparseRows:
        return cls(tensor(X.indices, device), tensor(X.indptr, device), tensor(X.data, device))

    def times(self, dense: Tensor) -> Tensor:
        # On the CPU this is about 1.5 times as fast as a product with a CSR tensor.
        table, weights = dense.detach().contiguous(), self.values
        return embedding_bag(
            self.columns, table, self.starts, mode="sum", per_sample_weights=weights, include_last_offset=True
        )

    def sampled(self, by_row: Tensor, by_column: Tensor, beta: float = 0) -> Tensor:
        """These cells of by_row @ by_column.T, plus beta times their values."""
        shape = len(by_row), len(by_column)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # PyTorch calls its CSR tensors beta.
            cells = torch.sparse_csr_tensor(self.starts, self.columns, self.values, shape, check_invariants=False)
        return torch.sparse.sampled_addmm(cells, by_row, by_column.T, beta=beta).values()


class _SparseProduct(torch.autograd.Function):
    """The gradient is the product with the transpose. Left to autograd, a step takes twice as long."""

    @staticmethod
    def forward(ctx: Any, weights: Tensor, values: Tensor, X: Sparse) -> Tensor:
        ctx.values, ctx.X = values, X
        return X._by_row._replace(values=values).times(weights)

    @staticmethod
    def backward(ctx: Any, rows: Tensor) -> tuple[Tensor, None, None]:
        places = ctx.X._places
        return places._replace(values=ctx.values[places.values]).times(rows), None, None


Matrix = Dense | Sparse


def matrix(X: Features, device: torch.device, centre: Floats | None = None) -> Matrix:
    return (Sparse if sparse.issparse(X) else Dense)(X, device, centre)


def dropped(values: Tensor, share: float) -> Tensor:
    """Dropout. A uniform draw is several times faster on the CPU than PyTorch's Bernoulli one."""
    return values * torch.rand_like(values).ge_(share).div_(1 - share) if share else values
