import json
import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_array_equal
from oracles import planted
from safetensors import safe_open
from safetensors.numpy import save_file
from scipy import sparse
from sklearn.base import clone

from anyof import GSMLL, PMLC, Answers, Tagger, load
from anyof.errors import ModelFileError
from anyof.estimators import model_file

LABELS = ["None", "NA", "C#", "a|b", "ü"]


def inputs(kind):
    X, Y = planted(60)
    words = np.array([f"word{k}" for k in range(400)])
    texts = [" ".join([*words[:5][row == 1], *words[5 + 6 * item :][:6]]) for item, row in enumerate(Y)]
    mixed = pd.DataFrame({"text": texts, "size": np.where(X[:, 0] > 1, np.nan, X[:, 1]), "kind": ["x", None] * 30})
    forms = {"dense": X, "sparse": sparse.csr_array(X * (X > 0.5)), "texts": texts, "mixed": mixed}
    return forms[kind], Answers.from_matrix(Y, labels=LABELS, source="ana", errors={"miss": 0.1})


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "tagger.anyof"
    Tagger(C=1.0, threshold=0.5).fit(*inputs("dense")).save(path)
    return path


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("dense", {}),
        ("dense", {"model": "mlp", "rank": 2}),
        ("dense", {"model": "linear", "rank": 2, "features": "raw"}),
        ("sparse", {"model": "kernel"}),
        ("texts", {}),
        ("mixed", {"threshold": 0.3}),
    ],
    ids=str,
)
def test_a_tagger_comes_back_whole(kind, settings, tmp_path):
    X, answers = inputs(kind)
    tagger = Tagger(**settings, random_state=0).fit(X, answers)
    tagger.save(tmp_path / "first")
    for copy in (load(tmp_path / "first"), pickle.loads(pickle.dumps(tagger))):
        assert_array_equal(copy.predict_proba(X), tagger.predict_proba(X))
        assert (copy.classes_.tolist(), copy.threshold_) == (LABELS, tagger.threshold_)
        assert copy.get_params() == tagger.get_params()
        assert copy.sources_.equals(tagger.sources_)
        assert copy.models_.equals(tagger.models_)
        copy.save(tmp_path / "second")
        assert (tmp_path / "second").read_bytes() == (tmp_path / "first").read_bytes()


@pytest.mark.parametrize("settings", [{"hidden": (6, 4)}, {"loss": "squared_linear", "threshold": "auto"}], ids=str)
def test_gsmll_comes_back_whole(settings, tmp_path):
    X, Y = planted(60)
    fitted = GSMLL(**settings, epochs=3, random_state=0).fit(X, Y)
    fitted.save(tmp_path / "gsmll")
    copy = load(tmp_path / "gsmll")
    assert_array_equal(copy.predict_proba(X), fitted.predict_proba(X))
    assert (copy.step_size_, copy.weight_decay_) == (fitted.step_size_, fitted.weight_decay_)
    assert (copy.history_.equals(fitted.history_), copy.search_.equals(fitted.search_)) == (True, True)
    assert_array_equal(clone(copy).fit(X, Y).predict(X), fitted.predict(X))


@pytest.mark.parametrize(("kind", "kernel"), [("dense", "rbf"), ("texts", "linear")])
def test_pmlc_comes_back_whole(kind, kernel, tmp_path):
    X, answers = inputs(kind)
    fitted = PMLC(3, noise=1, kernel=kernel, max_sweeps=5, random_state=0).fit(X, answers)
    fitted.save(tmp_path / "pmlc")
    copy = load(tmp_path / "pmlc")
    assert_array_equal(copy.predict_proba(X), fitted.predict_proba(X))
    assert_array_equal(copy.predict_std(X), fitted.predict_std(X))
    assert_array_equal(copy.elbo_, fitted.elbo_)
    assert (copy.settings_, copy.get_params()) == (fitted.settings_, fitted.get_params())
    assert (copy.search_.equals(fitted.search_), copy.label_embeddings_.equals(fitted.label_embeddings_)) == (
        True,
        True,
    )
    assert copy.suspects(X, answers).equals(fitted.suspects(X, answers))


def test_a_users_module_must_be_passed_back(tmp_path):
    X, answers = inputs("dense")
    tagger = Tagger(torch.nn.Linear(8, 5), C=1.0, threshold=0.5).fit(X, answers)
    tagger.save(path := tmp_path / "own.anyof")
    assert_array_equal(load(path, model=torch.nn.Linear(8, 5)).predict_proba(X), tagger.predict_proba(X))
    with pytest.raises(ModelFileError, match=r"load\(path, model="):
        load(path)
    with pytest.raises(ModelFileError, match="do not fit the module"):
        load(path, model=torch.nn.Linear(3, 5))


def test_every_cut_and_flipped_bit_is_noticed(saved, write):
    content, rng = saved.read_bytes(), np.random.default_rng(0)
    for at in [0, 7, 8, len(content) - 1, *rng.integers(len(content), size=100)]:
        flipped = content[:at] + bytes([content[at] ^ 64]) + content[at + 1 :]
        for damaged in (content[:at], flipped):
            with pytest.raises(ModelFileError):
                load(write("damaged.anyof", damaged))


def test_foreign_and_missing_files_are_named_as_such(write, tmp_path):
    with pytest.raises(ModelFileError, match="not an anyof model"):
        load(write("pickled.anyof", pickle.dumps({"a": 1})))
    save_file({"weights": np.zeros(3)}, tmp_path / "other")
    with pytest.raises(ModelFileError, match="a safetensors file, but not"):
        load(tmp_path / "other")
    with pytest.raises(ModelFileError, match="There is no model file"):
        load(tmp_path / "absent")


def test_a_newer_file_asks_for_an_upgrade(saved, tmp_path):
    with safe_open(saved, "numpy") as file:
        stamp = json.loads(file.metadata()["anyof"]) | {"format_version": model_file.FORMAT_VERSION + 1}
        save_file(
            {key: file.get_tensor(key) for key in file.offset_keys()}, tmp_path / "new", {"anyof": json.dumps(stamp)}
        )
    with pytest.raises(ModelFileError, match="Upgrade anyof"):
        load(tmp_path / "new")


def test_a_failed_save_leaves_the_old_file(saved, write, monkeypatch):
    def disk_full(descriptor):
        raise OSError("No space left on device")

    path = write("tagger.anyof", "old")
    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        load(saved).save(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
