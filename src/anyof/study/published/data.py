"""The fully labelled training and test items of a study."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import sparse

from anyof.answers.records import Ints, Mask
from anyof.data import Dataset, load_openml
from anyof.data.features import Featurizer
from anyof.data.features.columns import Columns
from anyof.data.loading import Reading, read_files
from anyof.errors import InputError, counted, listed
from anyof.evaluation import stratified_split
from anyof.learning.gsmll.fitting import at_published_scale
from anyof.learning.held_out import FEWEST_ITEMS
from anyof.learning.matrices import Features
from anyof.study.simulators import complete_labels

# Copies of yeast differ in which part comes first, so the test part is found by its first row's features.
_YEAST_TEST_START, _YEAST_TEST_SIZE = (0.004168, -0.170975), 917


@dataclass(frozen=True)
class StudyData:
    name: str
    X_train: Features
    Y_train: Mask
    X_test: Features
    Y_test: Mask
    notes: list[str]

    def __post_init__(self) -> None:
        if len(self.Y_train) < FEWEST_ITEMS or self.Y_train.shape[1] < 2 or not self.Y_train.any():
            raise InputError(
                f"{self.name} has {counted(len(self.Y_train), 'training item')} and "
                f"{counted(self.Y_train.shape[1], 'label')}; a study needs at least {FEWEST_ITEMS} and 2, "
                "and some true labels."
            )

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for part in (self.X_train, self.Y_train, self.X_test, self.Y_test):
            for array in (part.data, part.indices, part.indptr) if isinstance(part, sparse.csr_array) else (part,):
                digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


def read_study_data(train: Path | None, test: Path | None, how: Reading, features: str) -> StudyData:
    """Without files, yeast in its standard split. One file is split by its split column, or else 70 to 30."""
    if train is None:
        yeast = load_openml("yeast")
        return _split("yeast", yeast, _yeast_test_rows(yeast), features)
    first = read_files(train, [], replace(how, usual_split="train"))
    if test is None and not first.left_out:
        note = "Held out a stratified 30% as the test items."
        rows = stratified_split(_truth(first, train)[0], 0.3, random_state=0)[1]
        return _split(train.name, replace(first, notes=[*first.notes, note]), rows, features)
    Y_train, labels = _truth(first, train)
    featurizer, X_train = at_published_scale(*Featurizer.fit_transform(first.X, features, labels, "cpu"))
    like_first = replace(how, labels=labels, admit_new_labels=True, columns=featurizer.columns, usual_split="test")
    second = read_files(test or train, [], replace(like_first, n_features=featurizer.n_numbers))
    if test is None and len(second.ids.intersection(first.ids)):
        raise InputError(f"No row of {train} is in the split 'test'. Name the split so, or pass a test file.")
    Y_test, test_labels = _truth(second, test or train)
    if missing := set(labels).difference(test_labels):
        raise InputError(f"{test} lacks the labels {listed(sorted(missing))} of {train}.")
    notes = first.notes + second.notes
    if unseen := sorted(set(test_labels).difference(labels)):
        notes.append(f"Left out {listed(unseen)}, which only test items have.")
    Y_test = Y_test[:, [test_labels.index(label) for label in labels]]
    return StudyData(train.name, X_train, Y_train, featurizer.transform(second.X, "cpu"), Y_test, notes)


def _truth(dataset: Dataset, path: Path | str) -> tuple[Mask, list[str]]:
    if dataset.answers is None:
        raise InputError(f"{path} holds no labels. Add a labels column, or name the label columns with --labels.")
    return complete_labels(dataset.answers)


def _split(name: str, dataset: Dataset, test: Ints, features: str) -> StudyData:
    (Y, labels), columns = _truth(dataset, name), Columns.of(dataset.X)
    train = np.delete(np.arange(len(Y)), test)
    featurizer, X_train = at_published_scale(*Featurizer.fit_transform(columns[train], features, labels, "cpu"))
    return StudyData(name, X_train, Y[train], featurizer.transform(columns[test], "cpu"), Y[test], dataset.notes)


def _yeast_test_rows(yeast: Dataset) -> Ints:
    starts = np.flatnonzero(np.isclose(Columns.of(yeast.X).numbers[:, :2], _YEAST_TEST_START).all(axis=1))
    if starts.tolist() not in ([0], [len(yeast.ids) - _YEAST_TEST_SIZE]):
        raise InputError("OpenML's yeast is not in a known order. Pass Mulan's yeast-train.arff and yeast-test.arff.")
    return starts[0] + np.arange(_YEAST_TEST_SIZE)
