import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from oracles import group_loss, planted, spelled_out
from scipy.special import logit

from anyof import GSMLL, Answers
from anyof.errors import AnyofWarning, InputError
from anyof.evaluation import evaluate
from anyof.study import blind_groups

X, Y = planted(900)
ANSWERS = blind_groups(Y[:600], n_groups=4, size=2, random_state=0)


def quick(**more):
    return GSMLL(**{"step_size": 0.1, "weight_decay": 0.001, "epochs": 10, "random_state": 0} | more)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"loss": "logistic", "hidden": ()},
        {"loss": "sigmoid", "hidden": 16, "optimizer": "adam"},
        {"loss": "squared_linear", "hidden": 16},
        {"optimizer": "adam", "hidden": (32, 16), "dropout": 0.1},
        {"optimizer": "lbfgs", "epochs": 100},
    ],
    ids=str,
)
def test_every_variant_learns_from_groups_with_the_pace_of_least_held_out_loss(settings):
    fitted = GSMLL(**{"epochs": 30} | settings, random_state=0).fit(X[:600], ANSWERS)
    assert evaluate(Y[600:], fitted.predict_proba(X[600:])).overall["micro_auc"] > 0.85
    losses = fitted.search_.set_index(["step_size", "weight_decay"])["held_out_loss"]
    assert losses[fitted.step_size_, fitted.weight_decay_] <= 1.002 * losses.min() < losses.max()


def test_the_history_holds_each_epochs_published_loss():
    other = blind_groups(Y[600:], size=2, random_state=1)
    fitted = quick().fit(X[:600], ANSWERS, validation=(X[600:], other))
    assert fitted.history_.index.tolist() == list(range(1, 11))
    assert fitted.history_["loss"][4] == pytest.approx(quick(epochs=4).fit(X[:600], ANSWERS).history_["loss"][4])
    logits = torch.tensor(logit(fitted.predict_proba(X).astype(float)))
    expected = group_loss(logits[:600], spelled_out(ANSWERS), "squared").item() / 600
    assert fitted.history_["loss"][10] == pytest.approx(expected, rel=1e-4)
    expected = group_loss(logits[600:], spelled_out(other), "squared").item() / 300
    assert fitted.history_["validation_loss"][10] == pytest.approx(expected, rel=1e-4)


def test_a_weight_of_two_is_a_group_given_twice():
    def extra(source):
        return Answers.from_groups(
            range(300), [[0, 1]] * 300, Y[:300, :2].any(axis=1), labels=list("01234"), n_items=600, source=source
        )

    expected = quick().fit(X[:600], ANSWERS + extra("ana") + extra("ben")).predict_proba(X)
    for weight in ({"ana": 2}, lambda groups: 1 + (groups["source"] == "ana")):
        found = quick().fit(X[:600], ANSWERS + extra("ana"), group_weight=weight).predict_proba(X)
        assert_allclose(found, expected, atol=1e-5)
    with pytest.raises(InputError, match="or a function"):
        quick().fit(X[:600], ANSWERS, group_weight=[1] * 2400)


def test_an_items_weight_goes_to_its_groups_also_past_unanswered_items():
    partial = np.where(np.arange(100)[:, None] < 30, np.nan, Y[:100])
    weights = 1 + np.arange(100) % 3
    by_item = quick().fit(X[:100], partial, weights)
    by_group = quick().fit(X[:100], partial, group_weight=lambda groups: weights[groups["item"]])
    assert_array_equal(by_item.predict_proba(X), by_group.predict_proba(X))
    assert not np.allclose(by_item.predict_proba(X), quick().fit(X[:100], partial).predict_proba(X), atol=0.01)


def test_the_threshold_is_one_half_unless_it_is_to_be_tuned():
    rare = Y * (np.random.default_rng(0).random(Y.shape) < 0.4)
    fixed, tuned = (quick(threshold=t, epochs=30).fit(X[:600], rare[:600]) for t in (0.5, "auto"))
    f1 = [evaluate(rare[600:], fitted.predict(X[600:])).overall["micro_f1"] for fitted in (fixed, tuned)]
    assert fixed.threshold_ == 0.5
    assert f1[1] > f1[0] + 0.1


def test_error_rates_that_it_cannot_use_are_reported():
    with pytest.warns(AnyofWarning, match="as if they never erred"):
        quick(epochs=1).fit(X, Answers.from_matrix(Y, errors="misses"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"loss": "hinge"}, "loss is 'hinge'"),
        ({"hidden": (4, 0)}, "width is 0"),
        ({"hidden": 10**9}, "Lower hidden"),
        ({"dropout": 1}, "dropout is 1"),
        ({"dropout": 0.5, "optimizer": "lbfgs"}, "which dropout breaks"),
        ({"step_size": 0}, "step_size is 0"),
        ({"weight_decay": -1}, "weight_decay is -1"),
        ({"epochs": 2.5}, "epochs is 2.5"),
        ({"step_size": 1e5, "loss": "squared_linear"}, "diverged"),
    ],
    ids=str,
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        quick(**settings).fit(X, Y)


def test_many_rare_labels_do_not_collapse_to_no():
    label = np.arange(600) % 150
    features = np.eye(150)[label]
    fitted = quick(step_size=1, weight_decay=1e-5, epochs=60).fit(features, features)
    assert np.mean(fitted.predict_proba(features).argmax(axis=1) == label) > 0.3
