import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pmlc_oracle import planted_low_rank
from scipy import sparse
from scipy.linalg import subspace_angles

from anyof import PMLC, Answers, Tagger
from anyof.errors import AnyofWarning, InputError
from anyof.evaluation import evaluate
from anyof.study import blind_groups

X, Y, DECODER = planted_low_rank(2500)
TRAIN, TEST = slice(1200), slice(1200, None)
FIXED = {"B": 3, "rank": 3, "noise": 0.3, "kernel": "linear", "threshold": 0.5, "random_state": 0}


def fixed(**changes):
    return PMLC(**FIXED | changes)


def auc(model):
    return evaluate(Y[TEST], model.predict_proba(X[TEST])).overall["micro_auc"]


@pytest.fixture(scope="module")
def tuned():
    return PMLC(inducing=200, random_state=0).fit(X[TRAIN], Y[TRAIN])


def test_planted_low_rank_structure_is_recovered(tuned):
    embeddings = tuned.label_embeddings_.to_numpy()
    assert np.degrees(subspace_angles(embeddings[:, :3], DECODER)).max() < 15
    assert np.square(embeddings[:, :3]).sum() > 0.9 * np.square(embeddings).sum()
    directions = DECODER / np.linalg.norm(DECODER, axis=1, keepdims=True)
    related = tuned.related_labels("0", top=29)
    assert related.is_monotonic_decreasing
    assert np.corrcoef(related, directions[related.index.astype(int)] @ directions[0])[0, 1] > 0.97


def test_the_settings_in_use_scored_best_on_held_out_items(tuned):
    scores = tuned.search_.set_index(["kernel", "B", "rank", "noise"])["log_likelihood"]
    assert scores[tuple(tuned.settings_.values())[:4]] >= 1.002 * scores.max() > scores.min()
    assert (tuned.search_.nunique() > 1).all()


def test_probabilities_are_calibrated(tuned):
    probabilities = tuned.predict_proba(X[TEST]).ravel()
    bins = np.digitize(probabilities, [0.02, 0.1, 0.3, 0.5, 0.7])
    assert np.abs(np.bincount(bins, probabilities - Y[TEST].ravel()) / np.bincount(bins)).max() < 0.04


def test_a_given_miss_rate_restores_the_true_share_of_ones():
    kept = Y[TRAIN] * (np.random.default_rng(0).random(Y[TRAIN].shape) < 0.5)
    for threshold in (0.5, "auto"):
        model = fixed(threshold=threshold).fit(X[TRAIN], Answers.from_matrix(kept, errors={"miss": 0.5}))
        assert model.predict_proba(X[TEST]).mean() == pytest.approx(Y[TEST].mean(), rel=0.12)


@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_unknown_cells_do_not_become_no(form):
    rng = np.random.default_rng(0)
    known = np.where(rng.random(Y.shape) < rng.choice([0, 0.2, 0.9], (len(Y), 1)), Y, np.nan)
    model = fixed(B=9, form=form).fit(X[TRAIN], known[TRAIN])
    assert auc(model) > auc(fixed().fit(X[TRAIN], Y[TRAIN])) - 0.02
    assert model.predict_proba(X[TEST]).mean() == pytest.approx(Y[TEST].mean(), rel=0.1)


def test_the_rbf_kernel_is_chosen_where_no_line_separates():
    points = np.random.default_rng(0).normal(size=(500, 2))
    rings = np.linalg.norm(points, axis=1, keepdims=True) < [0.7, 1.2, 1.7]
    model = fixed(kernel="auto").fit(points[:300], rings[:300])
    assert model.settings_["kernel"] == "rbf"
    assert evaluate(rings[300:], model.predict_proba(points[300:])).overall["macro_auc"] > 0.97
    assert (model.predict_std([[4, 4]]) > model.predict_std([[0.5, 0.5]])).all()


def test_sparse_features_give_what_dense_ones_do():
    features = X[:200] * (X[:200] > 0)
    found = [fixed(features="raw", tol=0).fit(form(features), Y[:200]) for form in (np.asarray, sparse.csr_array)]
    assert_allclose(*(model.predict_proba(features) for model in found), atol=2e-3)


def test_the_form_follows_the_number_of_labels():
    wide = sparse.random_array((100, 400), density=0.02, rng=0) > 0
    assert [fixed().fit(X[:100], y).settings_["form"] for y in (Y[:100], wide)] == ["dense", "sparse"]


def test_sweeps_stop_when_the_elbo_levels_off():
    elbo = fixed(max_sweeps=500).fit(X[TRAIN], Y[TRAIN]).elbo_
    gains = np.diff(elbo) / -elbo[1:]
    assert gains[-1] < 1e-3 < gains[:-1].min()
    assert len(fixed(tol=0, max_sweeps=7).fit(X[:100], Y[:100]).elbo_) == 7


def test_suspects_are_the_planted_mistakes_even_where_only_other_labels_can_tell():
    features, truth, _ = planted_low_rank(600, n_labels=60, noise=3)
    flipped = np.random.default_rng(1).random(truth.shape) < 0.03
    given = np.vstack([np.full((5, 60), np.nan), truth ^ flipped])
    features = np.vstack([features[:5], features])
    found = fixed(B=1, noise=3).fit(features, given).suspects(features, given, top=40)
    assert found["problem"].tolist() == ["missing"] * 40 + ["wrong"] * 40
    cells = found["item"].to_numpy() - 5, found["label"].astype(int).to_numpy()
    assert_array_equal(given[5:][cells], found["problem"] == "wrong")
    assert flipped[cells].mean() > 0.9
    assert (found["probability"][:40].is_monotonic_decreasing, found["probability"][40:].max() < 0.1) == (True, True)


def test_tagger_tries_pmlc_on_many_labels_unless_a_yes_is_on_a_group():
    features, truth, _ = planted_low_rank(120, n_features=30, n_labels=100)
    models = Tagger(random_state=0).fit(features, truth).models_
    assert models["log_likelihood"]["pmlc"] > models["log_likelihood"]["label frequency"]
    assert models["weight"]["pmlc"] > 0
    on_groups = blind_groups(truth[:30], size=4, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        assert "pmlc" not in Tagger(random_state=0).fit(features[:30], on_groups).models_.index


def groups(members, says, **more):
    return Answers.from_groups([7] * len(says), members, says, labels=list("abc"), n_items=60, source="ana", **more)


def test_a_yes_on_a_group_is_used_where_it_can_be_placed_and_refused_elsewhere():
    def fitted(row, extra=None):
        known = Y[:60, :3].astype(float)
        known[7] = row
        answers = Answers.from_matrix(known, labels=list("abc"))
        return fixed().fit(X[:60], answers + extra if extra else answers).predict_proba(X[:60])

    unknown = [np.nan] * 3
    assert_allclose(fitted(unknown, groups([["a", "b", "c"], ["a", "c"]], [True, False])), fitted([0, 1, 0]), atol=1e-4)
    assert_allclose(fitted([1, np.nan, 0], groups([["a", "b"]], [True])), fitted([1, np.nan, 0]), atol=1e-4)
    with pytest.raises(InputError, match=r"on 1 item \(7\) a yes is on a group.*Use Tagger"):
        fitted(unknown, groups([["a", "b"]], [True]))


@pytest.mark.parametrize("n_items", [2, 12])
@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_labels_that_never_or_always_apply_or_were_never_asked(n_items, form):
    known = np.tile([0, 1, np.nan], (n_items, 1))
    with pytest.warns(AnyofWarning, match="No answer speaks of '2'"):
        model = PMLC(form=form, max_sweeps=5, random_state=0).fit(X[:n_items], known)
    never, always, unasked = model.predict_proba(X[:50]).T
    assert (never < unasked).all()
    assert (unasked < always).all()


@pytest.mark.parametrize(
    "setting",
    [{"B": 0}, {"rank": 1.5}, {"noise": -1}, {"kernel": "poly"}, {"inducing": 10**6}, {"form": "full"}, {"tol": None}],
    ids=str,
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=f"{next(iter(setting))} is .*expected"):
        PMLC(**setting).fit(X, Y)


def test_an_unknown_label_has_no_relatives(tuned):
    with pytest.raises(InputError, match="no label 'x'"):
        tuned.related_labels("x")


def test_a_rank_past_memory_is_refused():
    features = sparse.eye_array(20, 10**7, format="csr")
    with pytest.raises(InputError, match="rank is 30; expected at most 13"):
        fixed(rank=30, features="raw").fit(features, Y[:20])


def test_the_only_yes_of_a_label_is_not_called_wrong():
    given = np.column_stack([Y[:200], np.arange(200) == 0])
    found = fixed().fit(X[:200], given).suspects(X[:200], given, top=20)
    assert "30" not in found.query("problem == 'wrong'")["label"].tolist()
