import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import planted
from scipy import sparse

from anyof import Tagger
from anyof.learning import linear, task
from anyof.study import simulated_annotators

X, Y = planted(300, n_labels=12)
ANSWERS = simulated_annotators(Y, {"ana": (0.1, 0.05)}, group_size=3, errors={"miss": 0.1}, random_state=0)


@pytest.mark.parametrize(("rank", "form"), [(None, np.asarray), (3, np.asarray), (3, sparse.csr_array)])
def test_computing_only_the_touched_cells_gives_the_dense_model(rank, form, monkeypatch):
    def fitted():
        tagger = Tagger("linear", features="raw", C=0.1, rank=rank, threshold=0.5)
        return tagger.fit(form(X), ANSWERS, np.linspace(0.5, 2, 300)).predict_proba(form(X))

    dense = fitted()
    for name, value in {"_FEWEST_CELLS_TO_SPARE": 0, "_COST_OF_TOUCHED": 0, "_TOUCHED_PER_CHUNK": 1000}.items():
        monkeypatch.setattr(task, name, value)
    monkeypatch.setattr(linear, "_MOST_KEPT", 0)
    monkeypatch.setattr(linear, "add_all", None)
    assert_allclose(fitted(), dense, atol=3e-3)


def test_folds_that_are_not_copied_give_the_same_model(monkeypatch):
    copied = Tagger("linear", random_state=0).fit(X, Y)
    monkeypatch.setattr(linear, "_MOST_KEPT", 0)
    assert_allclose(Tagger("linear", random_state=0).fit(X, Y).models_, copied.models_, atol=1e-3)


def test_mapped_features_are_never_written_and_give_the_same_tags(tmp_path):
    np.save(tmp_path / "X.npy", X.astype(np.float32))
    mapped, tagger = np.load(tmp_path / "X.npy", mmap_mode="r"), Tagger("linear", features="raw", random_state=0)
    columns, top = tagger.fit(mapped, Y).predict_top(mapped, 3)
    whole = tagger.fit(X, Y).predict_proba(X)
    assert_allclose(top, -np.sort(-whole)[:, :3], atol=1e-5)
    assert_allclose(np.take_along_axis(whole, columns, 1), top, atol=1e-5)
