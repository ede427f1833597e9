"""The public data sets, and the ways in which the benchmarks weaken their labels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from anyof import Answers

SETS = ["yeast", "scene", "emotions", "enron", "medical", "bibtex", "corel5k"]


@dataclass
class Split:
    X_train: np.ndarray | sparse.csr_array
    Y_train: np.ndarray
    X_test: np.ndarray | sparse.csr_array
    Y_test: np.ndarray


def load_split(data: Path, name: str, labels: str = "Y") -> Split:
    """The standard split, or a seeded 70/30 one for a set that has none."""
    file = np.load(data / "features" / f"{name}.npz")
    if "X" in file:
        X = file["X"]
    else:
        X = sparse.csr_array((file["X_data"], file["X_indices"], file["X_indptr"]), shape=file["X_shape"])
    Y = file[labels]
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
    def draw(cls, Y: np.ndarray, rng: np.random.Generator) -> Groups:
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


def missed50(Y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each true label is dropped with probability 0.5."""
    return Y * (rng.random(Y.shape) >= 0.5)


def noisy(Y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A miss rate of 0.3, and a false-alarm rate of 0.3 × the share of ones."""
    return (rng.random(Y.shape) < np.where(Y, 0.7, 0.3 * Y.mean())).astype(Y.dtype)


def planted(Y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A tenth of the true labels are dropped, and about as many false ones added."""
    return (rng.random(Y.shape) < np.where(Y, 0.9, 0.1 * Y.mean() / (1 - Y.mean()))).astype(Y.dtype)


@dataclass
class Crowd:
    """`table` has a row for each answer: item, annotator, label and answer."""

    table: pd.DataFrame
    items: pd.Index
    labels: pd.Index
    folder: Path

    @classmethod
    def load(cls, data: Path, name: str) -> Crowd:
        folder = data / "crowd" / name
        table = pd.read_parquet(folder / "answers.parquet").astype({"item": str, "annotator": str})
        return cls(table, pd.Index(table["item"].unique()), pd.Index(table["label"].unique()), folder)

    def answers(self, table: pd.DataFrame | None = None) -> Answers:
        table = self.table if table is None else table
        groups = {label: [label] for label in self.labels}
        return Answers.from_groups(
            self.items.get_indexer(table["item"]),
            [groups[label] for label in table["label"].tolist()],
            table["answer"].to_numpy(bool),
            labels=list(self.labels),
            n_items=len(self.items),
            source=table["annotator"].tolist(),
        )

    def positions(self) -> tuple[np.ndarray, np.ndarray]:
        """Each answer's item and label."""
        return self.items.get_indexer(self.table["item"]), self.labels.get_indexer(self.table["label"])

    def gold(self) -> np.ndarray:
        """1, 0, or NaN where the experts gave no label."""
        gold = pd.read_csv(self.folder / "gold.csv", dtype={"item": str})
        return gold.pivot(index="item", columns="label", values="truth").reindex(self.items)[self.labels].to_numpy()
