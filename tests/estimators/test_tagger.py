import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from oracles import enumerate_item, names, planted
from scipy import sparse
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from anyof import Answers, Tagger
from anyof.errors import AnyofWarning, ContradictionWarning, InputError
from anyof.evaluation import evaluate


def plain(**more):
    return Tagger(**{"model": "linear", "features": "raw", "C": 1.0, "threshold": 0.5} | more)


def quality(tagger, X, Y):
    return evaluate(Y, tagger.predict_proba(X), threshold=tagger.threshold_).overall


def on_groups(Y, size, per_item, seed=0):
    rng = np.random.default_rng(seed)
    items = np.repeat(np.arange(len(Y)), per_item)
    groups = rng.random((len(items), Y.shape[1])).argsort(axis=1)[:, :size]
    says = Y[items[:, None], groups].any(axis=1)
    return Answers.from_groups(items, groups, says, labels=names(Y.shape[1]), n_items=len(Y))


@pytest.mark.parametrize("C", [0.01, 1, 100])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_linear_model_is_logistic_regression_on_each_labels_known_cells(C, form):
    X, Y = planted()
    rng = np.random.default_rng(0)
    X, weights = X * (rng.random(X.shape) < 0.6) + 0.5 * (X > 1), rng.uniform(0.5, 2, len(X))
    known = rng.random(Y.shape) < [1, 1, 1, 0.5, 0.5]
    y = Answers.from_matrix(np.where(known, Y, np.nan), errors="trusted")
    found = plain(C=C).fit(form(X), y, sample_weight=weights).predict_proba(form(X))
    for label, rows in enumerate(known.T):
        peer = LogisticRegression(alpha=1 / C, tol=1e-10, max_iter=10_000).fit(X[rows], Y[rows, label], weights[rows])
        assert_allclose(found[:, label], peer.predict_proba(X)[:, 1], atol=3e-3)


@pytest.mark.parametrize("model", ["auto", "linear", "kernel", "mlp"])
@pytest.mark.parametrize("rank", [None, 4])
def test_every_model_learns_from_groups_alone(model, rank):
    X, Y = planted(900)
    tagger = Tagger(model, rank=rank, random_state=0).fit(X[:500], on_groups(Y[:500], size=2, per_item=3))
    scores = quality(tagger, X[500:], Y[500:])
    assert scores["macro_auc"] > 0.88
    assert scores["micro_f1"] > 0.72


def test_auto_finds_a_rule_that_no_line_can():
    X = np.random.default_rng(0).normal(size=(600, 2))
    Y = np.column_stack([X[:, 0] * X[:, 1] > 0, np.hypot(*X.T) < 1])
    tagger = Tagger(random_state=0).fit(X[:300], Y[:300])
    assert quality(tagger, X[300:], Y[300:])["micro_f1"] > 0.9
    assert tagger.models_.loc["tagger", "log_likelihood"] > tagger.models_.loc["peaked", "log_likelihood"] + 0.5


def test_rank_bounds_the_rank_of_the_logits():
    X, Y = planted()
    logits = logit(plain(rank=2, C=0.1).fit(X, Y).predict_proba(X).astype(float))
    sizes = np.linalg.svd(logits - logits.mean(axis=0), compute_uv=False)
    assert sizes[1] > 1000 * sizes[2]


def test_a_users_module_is_trained_as_a_copy():
    X, Y = planted(600)
    module = torch.nn.Linear(8, 5)
    before = module.weight.clone()
    assert quality(Tagger(module, random_state=0).fit(X[:400], Y[:400]), X[400:], Y[400:])["macro_auc"] > 0.9
    assert torch.equal(module.weight, before)
    with pytest.raises(InputError, match=r"returned shape \(\d+, 3\)"):
        Tagger(torch.nn.Linear(8, 3)).fit(X, Y)


@pytest.mark.parametrize("model", ["auto", "kernel"])
def test_sparse_input_is_never_densified(model):
    rng = np.random.default_rng(0)
    Y = rng.random((200, 3)) < 0.4
    noise = sparse.random_array((200, 30_000_000), density=3e-7, rng=rng, data_sampler=lambda size: np.ones(size))
    X = sparse.hstack([sparse.csr_array(Y.astype(float)), noise], format="csr")  # 24 GB if dense
    assert quality(Tagger(model, random_state=0).fit(X[:150], Y[:150]), X[150:], Y[150:])["macro_auc"] > 0.95


def test_a_seed_repeats_the_fit_and_global_generators_are_left_alone():
    X, Y = planted(80)
    state = torch.get_rng_state()
    first, again, other = (Tagger(random_state=seed).fit(X, Y).predict_proba(X) for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


def test_the_tuned_threshold_beats_one_half_also_on_groups():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 4))
    Y = X @ rng.normal(size=(4, 12)) / 2 - 3 + rng.logistic(size=(4000, 12)) > 0
    tagger = Tagger("linear", random_state=0).fit(X[:2000], on_groups(Y[:2000], size=3, per_item=4))
    scores = tagger.predict_proba(X[2000:])
    f1 = {t: evaluate(Y[2000:], scores, threshold=t).overall["micro_f1"] for t in (tagger.threshold_, 0.1, 0.2, 0.5)}
    assert f1[tagger.threshold_] >= max(max(f1.values()) - 0.01, f1[0.5] + 0.1)


@pytest.mark.parametrize("threshold", [0, 0.2, 0.9])
def test_a_given_threshold_is_obeyed(threshold):
    X, Y = planted(60)
    tagger = Tagger("linear", threshold=threshold, random_state=0).fit(X, Y)
    assert_array_equal(tagger.predict(X), tagger.predict_proba(X) >= threshold)


@pytest.mark.parametrize("model", ["auto", "linear", "mlp"])
def test_a_label_on_no_item_and_one_on_every_item(model):
    X, Y = planted(120)
    Y[:, 0], Y[:, 1] = 0, 1
    tagger = Tagger(model, random_state=0).fit(X, Y)
    X_new = planted(200, seed=1)[0]
    assert_array_equal(tagger.predict(X_new)[:, :2], [[0, 1]] * 200)
    assert_allclose(tagger.predict_proba(X_new)[:, :2].mean(axis=0), [0, 1], atol=0.05)


@pytest.mark.parametrize("n_labels", [1, 2])
def test_one_or_two_labels_keep_a_column_each(n_labels):
    X, Y = planted(300, n_labels=n_labels)
    tagger = Tagger(random_state=0).fit(X[:200], Y[:200])
    assert tagger.predict(X).shape == tagger.predict_proba(X).shape == (300, n_labels)
    assert quality(tagger, X[200:], Y[200:])["macro_auc"] > 0.9


@pytest.mark.parametrize("n_items", [2, 9, 10, 11])
def test_a_handful_of_items_is_enough_to_fit(n_items):
    Y = np.eye(2)[np.arange(n_items) % 2]
    texts = ["red apple" if row[0] else "blue sky" for row in Y]
    assert_array_equal(Tagger(random_state=0).fit(texts, Y).predict(["apple", "sky"]), np.eye(2))


def test_items_without_answers_are_not_read_as_no():
    X, Y = planted()
    partial = np.where(np.arange(300)[:, None] < 100, Y, np.nan)
    tagger = plain().fit(X, partial)
    assert_allclose(tagger.predict_proba(X), plain().fit(X[:100], Y[:100]).predict_proba(X), atol=1e-5)
    assert_allclose(tagger.posterior(X, partial), np.vstack([Y[:100], tagger.predict_proba(X[100:])]), atol=1e-5)
    assert tagger.score(X, partial) == pytest.approx(tagger.score(X[:100], Y[:100]))


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, pd.DataFrame, np.ndarray.tolist])
def test_every_form_of_y_gives_the_same_fit(form):
    X, Y = planted(60)
    assert_array_equal(plain().fit(X, form(Y)).predict_proba(X), plain().fit(X, Y).predict_proba(X))


def test_posterior_and_score_match_enumeration_whatever_the_order_of_labels():
    X, Y = planted()
    tagger = plain().fit(X, Answers.from_matrix(Y, labels=names(5)))
    said = {("s", frozenset({0, 1})): True, ("s", frozenset({1, 2, 4})): False, ("s", frozenset({3})): True}
    groups = [[f"l{j}" for j in group] for _, group in said]
    who = {"labels": names(5)[::-1], "n_items": 1, "errors": {"miss": 0.2, "false_alarm": 0.1}}
    answers = Answers.from_groups([0] * 3, groups, list(said.values()), **who)
    total, posterior = enumerate_item(logit(tagger.predict_proba(X[:1])[0].astype(float)), said, {"s": (0.2, 0.1)})
    assert_allclose(tagger.posterior(X[:1], answers)[0], posterior, atol=1e-4)
    assert tagger.score(X[:1], answers) == pytest.approx(total, abs=1e-3)


def test_a_known_miss_rate_restores_the_label_counts():
    X, Y = planted(2000)
    crawled = Y * (np.random.default_rng(1).random(Y.shape) < 0.5)
    answers = Answers.from_matrix(crawled, source="crawl", errors={"miss": 0.5, "false_alarm": 0})
    tagger = Tagger("linear", random_state=0).fit(X, answers)
    assert tagger.predict_proba(X).sum() == pytest.approx(Y.sum(), rel=0.08)
    assert tagger.sources_.loc["crawl", ["miss", "false_alarm", "basis"]].tolist() == [0.5, 0, "given"]


def test_without_features_a_crowd_is_merged():
    rng = np.random.default_rng(0)
    Y = rng.random((400, 4)) < 0.3
    votes = [Y ^ (rng.random(Y.shape) < 0.15) for _ in range(3)]
    rates = {"miss": 0.15, "false_alarm": 0.15}
    first, *others = (Answers.from_matrix(vote, source=str(k), errors=rates) for k, vote in enumerate(votes))
    crowd = sum(others, first)
    assert_array_equal(Tagger(random_state=0).fit(None, crowd).posterior(None, crowd) > 0.5, sum(votes) >= 2)


def test_yes_only_answers_need_a_source_that_misses():
    X, Y = planted()
    positives = np.where(Y == 1, 1, np.nan)
    with pytest.raises(InputError, match='errors="misses"'):
        plain().fit(X, positives)
    assert quality(plain().fit(X, Answers.from_matrix(positives, errors="misses")), X, Y)["micro_f1"] > 0.75


def test_contradicting_trusted_answers_are_reported_and_training_goes_on():
    X, Y = planted()
    other = np.full(Y.shape, np.nan)
    other[7] = 1 - Y[7]
    answers = Answers.from_matrix(Y, errors="trusted") + Answers.from_matrix(other, source="ben", errors="trusted")
    with pytest.warns(ContradictionWarning, match=r"1 item \(7\)"):
        tagger = plain().fit(X, answers)
    assert quality(tagger, X, Y)["macro_auc"] > 0.9


def test_a_label_that_no_answer_speaks_of_is_reported():
    X, Y = planted(50)
    with pytest.warns(AnyofWarning, match="No answer speaks of '5'"):
        plain().fit(X, np.column_stack([Y, np.full(50, np.nan)]))


def test_one_wild_value_does_not_flatten_its_column():
    X, Y = planted()
    wild = np.vstack([np.full((1, 8), 999_999), X[1:]])
    clean, spoiled = (Tagger("linear", random_state=0).fit(data, Y).score(X, Y) for data in (X, wild))
    assert spoiled > 1.2 * clean


def test_with_a_tuned_penalty_only_the_ratios_of_weights_count():
    X, Y = planted(100)
    weights = np.arange(100) % 3 + 1
    first, second = (Tagger("linear", random_state=0).fit(X, Y, w).predict_proba(X) for w in (weights, weights / 2**20))
    assert_allclose(first, second, atol=1e-5)


def test_pytorchs_global_modes_do_not_matter():
    X, Y = planted(100)
    torch.set_default_dtype(torch.float64)
    try:
        with torch.inference_mode():
            assert quality(Tagger("mlp", random_state=0).fit(X, Y), X, Y)["macro_auc"] > 0.9
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_failed_fit_leaves_the_previous_one_whole():
    X, Y = planted(50)
    tagger = plain().fit(X, Y)
    before = tagger.predict_proba(X)
    with pytest.raises(InputError, match="X has 10 rows, but the answers are on 50"):
        tagger.fit(X[:10, :3], Y[:, :2])
    assert_array_equal(tagger.predict_proba(X), before)


@pytest.mark.parametrize(
    "setting",
    [{"model": "forest"}, {"C": 0}, {"C": "1"}, {"rank": 0}, {"threshold": 2}, {"device": "abacus"}, {"features": 1}],
    ids=str,
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        Tagger(**setting).fit(*planted(20))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_gives_the_cpus_fit():
    X, Y = planted()
    on_cpu, on_gpu = (plain(device=name).fit(X, on_groups(Y, 2, 3)).predict_proba(X) for name in ("cpu", "cuda"))
    assert_allclose(on_cpu, on_gpu, atol=5e-3)
