"""Fully labelled training and test items, from which answers can be simulated."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from anyof.answers.records import Ints, Mask
from anyof.data import Dataset
from anyof.data.features.columns import Columns
from anyof.data.loading import Reading, read_files
from anyof.errors import InputError, counted, listed
from anyof.evaluation import stratified_split
from anyof.learning.held_out import FEWEST_ITEMS
from anyof.study.simulators import complete_labels


@dataclass(frozen=True)
class Labelled:
    name: str
    X_train: Columns
    Y_train: Mask
    X_test: Columns
    Y_test: Mask
    labels: list[str]
    notes: list[str]

    def __post_init__(self) -> None:
        if len(self.Y_train) < FEWEST_ITEMS or len(self.labels) < 2 or not self.Y_train.any():
            raise InputError(
                f"{self.name} has {counted(len(self.Y_train), 'training item')} and "
                f"{counted(len(self.labels), 'label')}; a study needs at least {FEWEST_ITEMS} and 2, "
                "and some true labels."
            )

    @classmethod
    def cut(cls, name: str, dataset: Dataset, test: Ints) -> Labelled:
        (Y, labels), columns = _truth(dataset, name), Columns.of(dataset.X)
        train = np.delete(np.arange(len(Y)), test)
        return cls(name, columns[train], Y[train], columns[test], Y[test], labels, dataset.notes)


def read_labelled(train: Path, test: Path | None, how: Reading) -> Labelled:
    """One file is split by its split column, or else 70 to 30."""
    first = read_files(train, [], replace(how, usual_split="train"))
    Y_train, labels = _truth(first, train)
    if test is None and not first.left_out:
        noted = replace(first, notes=[*first.notes, "Held out a stratified 30% as the test items."])
        return Labelled.cut(train.name, noted, stratified_split(Y_train, 0.3, random_state=0)[1])
    X = Columns.of(first.X).without(labels)
    like_first = replace(how, labels=labels, admit_new_labels=True, usual_split="test", n_features=X.numbers.shape[1])
    second = read_files(
        test or train, [], replace(like_first, columns=None if X.names is None else [*X.names, *X.others])
    )
    if test is None and len(second.ids.intersection(first.ids)):
        raise InputError(f"No row of {train} is in the split 'test'. Name the split so, or pass a test file.")
    Y_test, test_labels = _truth(second, test or train)
    if missing := set(labels).difference(test_labels):
        raise InputError(f"{test} lacks the labels {listed(sorted(missing))} of {train}.")
    notes = first.notes + second.notes
    if unseen := sorted(set(test_labels).difference(labels)):
        notes.append(f"Left out {listed(unseen)}, which only test items have.")
    Y_test = Y_test[:, [test_labels.index(label) for label in labels]]
    return Labelled(train.name, X, Y_train, Columns.of(second.X), Y_test, labels, notes)


def _truth(dataset: Dataset, path: Path | str) -> tuple[Mask, list[str]]:
    if dataset.answers is None:
        raise InputError(f"{path} holds no labels. Add a labels column, or name the label columns with --labels.")
    return complete_labels(dataset.answers)
