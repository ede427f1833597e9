"""The public data sets, and the ways in which the benchmarks weaken their labels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from anyof import Answers

SETS = ["yeast", "scene", "emotions", "enron", "medical", "bibtex", "corel5k"]


@dataclass
class Split:
    X_train: np.ndarray | sparse.csr_array
    Y_train: np.ndarray
    X_test: np.ndarray | sparse.csr_array
    Y_test: np.ndarray


def load_split(data: Path, name: str) -> Split:
    """The standard split, or a seeded 70/30 one for a set that has none."""
    file = np.load(data / "features" / f"{name}.npz")
    if "X" in file:
        X = file["X"]
    else:
        X = sparse.csr_array((file["X_data"], file["X_indices"], file["X_indptr"]), shape=file["X_shape"])
    Y = file["Y"]
    test = file["is_test"].astype(bool) if "is_test" in file else np.random.default_rng(0).random(len(Y)) < 0.3
    return Split(X[~test], Y[~test], X[test], Y[test])


def known30(Y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random 30% of the cells, and NaN for the others."""
    return np.where(rng.random(Y.shape) < 0.3, Y, np.nan)


@dataclass
class Groups:
    """Up to 4 disjoint random groups an item, of max(2, 0.5 / share of ones) labels, answered correctly."""

    members: np.ndarray  # (items, groups, size)
    says: np.ndarray  # (items, groups)
    n_labels: int

    @classmethod
    def draw(cls, Y: np.ndarray, rng: np.random.Generator) -> "Groups":
        n_items, n_labels = Y.shape
        size = max(2, round(0.5 / Y.mean()))
        count = min(4, n_labels // size)
        members = rng.random(Y.shape).argsort(axis=1)[:, : count * size].reshape(n_items, count, size)
        return cls(members, Y[np.arange(n_items)[:, None, None], members].any(axis=2), n_labels)

    def answers(self) -> Answers:
        n_items, count, size = self.members.shape
        return Answers.from_groups(
            np.repeat(np.arange(n_items), count),
            self.members.reshape(-1, size).tolist(),
            self.says.ravel(),
            labels=[str(label) for label in range(self.n_labels)],
            n_items=n_items,
        )

    def smeared(self) -> np.ndarray:
        """Every label of a group gets the group's answer."""
        Y = np.full((len(self.members), self.n_labels), np.nan)
        Y[np.arange(len(Y))[:, None, None], self.members] = self.says[:, :, None]
        return Y
