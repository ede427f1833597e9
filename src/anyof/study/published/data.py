"""The items of the published study, with features at its scale."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from anyof.answers.records import Ints, Mask
from anyof.data import Dataset, load_openml
from anyof.data.features import Featurizer
from anyof.data.features.columns import Columns
from anyof.data.loading import Reading
from anyof.errors import InputError
from anyof.learning.gsmll.fitting import at_published_scale
from anyof.learning.matrices import Features
from anyof.study.labelled import Labelled, read_labelled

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

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for part in (self.X_train, self.Y_train, self.X_test, self.Y_test):
            for array in (part.data, part.indices, part.indptr) if isinstance(part, sparse.csr_array) else (part,):
                digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


def read_study_data(train: Path | None, test: Path | None, how: Reading, features: str) -> StudyData:
    """Without files, yeast in its standard split."""
    if train is None:
        yeast = load_openml("yeast")
        data = Labelled.cut("yeast", yeast, _yeast_test_rows(yeast))
    else:
        data = read_labelled(train, test, how)
    featurizer, X_train = at_published_scale(*Featurizer.fit_transform(data.X_train, features, data.labels, "cpu"))
    return StudyData(
        data.name, X_train, data.Y_train, featurizer.transform(data.X_test, "cpu"), data.Y_test, data.notes
    )


def _yeast_test_rows(yeast: Dataset) -> Ints:
    starts = np.flatnonzero(np.isclose(Columns.of(yeast.X).numbers[:, :2], _YEAST_TEST_START).all(axis=1))
    if starts.tolist() not in ([0], [len(yeast.ids) - _YEAST_TEST_SIZE]):
        raise InputError("OpenML's yeast is not in a known order. Pass Mulan's yeast-train.arff and yeast-test.arff.")
    return starts[0] + np.arange(_YEAST_TEST_SIZE)
