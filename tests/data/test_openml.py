from urllib.error import URLError

import numpy as np
import pandas as pd
import pytest
from sklearn.utils import Bunch

from anyof.data import load_openml, read_dataset
from anyof.errors import InputError


def serve(monkeypatch, targets):
    """Stand in for scikit-learn's download, in the form that it returns."""

    def fetch(data_id, **options):
        target = pd.DataFrame(targets, dtype="category")
        data = pd.DataFrame({"x": [0.5, 1.5]})
        return Bunch(data=data, target=target.squeeze(axis=1), target_names=list(targets), details={"id": data_id})

    monkeypatch.setattr("anyof.data.openml.fetch_openml", fetch)


def test_targets_become_answers_and_yeast_is_the_multi_label_version(monkeypatch):
    serve(monkeypatch, {"a": ["TRUE", "FALSE"], "b": [None, "TRUE"]})
    dataset = read_dataset("openml:yeast")
    np.testing.assert_array_equal(dataset.answers.to_matrix(), [[1, np.nan], [0, 1]])
    assert "40597" in dataset.notes[1]


def test_a_set_of_classes_is_refused(monkeypatch):
    serve(monkeypatch, {"class": ["cat", "dog"]})
    with pytest.raises(InputError, match="not multi-label"):
        load_openml(61)


def test_no_connection_says_what_to_do(monkeypatch):
    def offline(**options):
        raise URLError("no route")

    monkeypatch.setattr("anyof.data.openml.fetch_openml", offline)
    with pytest.raises(InputError, match="download the ARFF file"):
        load_openml("emotions")
