"""Expansions of the features that are learned without answers, and on which a model is then fitted."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from anyof.answers.records import Ints
from anyof.learning.matrices import Features, Floats, Sparse, matrix, squared_lengths, tensor
from anyof.learning.task import chunks

# The length of a row's topics, beside that of its own features.
_TOPIC_LENGTH = 0.7
_MOST_LANDMARKS, _FEWEST_LANDMARKS, _MOST_KERNEL_FEATURES = 1500, 200, 10**8


def usual_landmarks(n_items: int) -> int:
    """All the items of a small set; fewer as the features of all items would outgrow memory."""
    return min(n_items, int(np.clip(_MOST_KERNEL_FEATURES // n_items, _FEWEST_LANDMARKS, _MOST_LANDMARKS)))


def draw_landmarks(X: Features, rng: np.random.Generator, count: int | None = None) -> Features:
    n_items = X.shape[0]
    return X[rng.choice(n_items, min(count or usual_landmarks(n_items), n_items), replace=False)]


@dataclass(frozen=True)
class Kernel:
    """Nyström features, whose dot products approximate exp(-2 distance / mean distance).

    The distance is the squared Euclidean one (the Gaussian kernel) or, for dense features only, the
    Manhattan one (the Laplacian kernel, which minds outliers less).
    """

    landmarks: Features
    manhattan: bool
    sharpness: float
    projection: Floats

    @classmethod
    def fit(cls, landmarks: Features, device: torch.device, *, manhattan: bool = False) -> Kernel:
        distances = _distances(landmarks, landmarks, manhattan, device).double()
        sharpness = 2 / (distances.mean().item() or 1.0)
        # In the eigenbasis the features are uncorrelated, which suits a diagonal preconditioner.
        sizes, directions = torch.linalg.eigh((-sharpness * distances).exp())
        kept = sizes > 1e-6 * sizes[-1]
        return cls(landmarks, manhattan, sharpness, (directions[:, kept] / sizes[kept].sqrt()).float().cpu().numpy())

    def transform(self, X: Features, device: torch.device) -> Floats:
        features = np.empty((X.shape[0], self.projection.shape[1]), np.float32)
        for rows in chunks(X.shape[0], self.landmarks.shape[0]):
            likeness = _distances(X[rows], self.landmarks, self.manhattan, device).mul_(-self.sharpness).exp_()
            features[rows] = (likeness @ tensor(self.projection, device)).cpu().numpy()
        return features


def _distances(X: Features, landmarks: Features, manhattan: bool, device: torch.device) -> Tensor:
    if isinstance(X, sparse.csr_array):
        squares = squared_lengths(X)[:, None] + squared_lengths(landmarks) - 2 * (X @ landmarks.T).toarray()
        return tensor(squares, device).clamp_(min=0)
    # cdist expands squares into a product, which cancels badly far from the origin.
    centre = landmarks.mean(axis=0)
    distances = torch.cdist(tensor(X - centre, device), tensor(landmarks - centre, device), p=1 if manhattan else 2)
    return distances if manhattan else distances.square_()


@dataclass(frozen=True)
class Topics:
    """Sparse features, followed by each row's direction among their leading singular vectors.

    Words that occur together then share their evidence, which helps most when answers are few.
    """

    directions: Floats

    @classmethod
    def fit(cls, X: sparse.csr_array, n_topics: int, rng: np.random.Generator, device: torch.device) -> Topics:
        centred = Sparse(X, device, X.mean(axis=0))
        directions = tensor(rng.standard_normal((X.shape[1], n_topics), np.float32), device)
        for _ in range(4):
            directions = torch.linalg.qr(centred.transposed_times(centred.times(directions))).Q
        return cls(directions.cpu().numpy())

    def transform(self, X: Features, device: torch.device) -> sparse.csr_array:
        topics = torch.nn.functional.normalize(matrix(X, device).times(tensor(self.directions, device)))
        lengths = np.sqrt(squared_lengths(X))[:, None]
        return sparse.hstack([X, sparse.csr_array(_TOPIC_LENGTH * lengths * topics.cpu().numpy())], format="csr")


@dataclass(frozen=True)
class Frequent:
    """The sparse columns that occur most often. A network cannot afford a row of weights for each rare one."""

    columns: Ints

    @classmethod
    def fit(cls, X: sparse.csr_array, n_columns: int) -> Frequent:
        counts = np.bincount(X.indices, minlength=X.shape[1])
        return cls(np.sort(np.argsort(-counts, kind="stable")[:n_columns]))

    def transform(self, X: Features, device: torch.device) -> Features:
        return X[:, self.columns]


Basis = Kernel | Topics | Frequent


def on_basis(basis: Basis | None, X: Features, device: torch.device) -> Features:
    return X if basis is None else basis.transform(X, device)
