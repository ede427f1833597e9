import numpy as np
import pytest
from oracles import names, planted
from scipy import sparse
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from anyof import GSMLL, PMLC, Answers, Tagger
from anyof.errors import InputError
from anyof.evaluation import evaluate, out_of_fold, scorer, stratified_folds


class OnClasses:
    """The checks pass class numbers as y, which anyof rightly refuses. This turns them into two labels."""

    def fit(self, X, y, sample_weight=None):
        return super().fit(X, as_labels(y), sample_weight)

    def score(self, X, y, sample_weight=None):
        return super().score(X, as_labels(y), sample_weight)


class AnyTagger(OnClasses, Tagger):
    pass


class AnyGSMLL(OnClasses, GSMLL):
    pass


class AnyPMLC(OnClasses, PMLC):
    pass


def as_labels(y):
    cells = np.asarray(y)
    if cells.dtype.kind not in "biuf" or not np.isfinite(cells).all() or not len(cells):
        return y
    odd = cells.reshape(len(cells), -1)[:, 0] % 2 >= 1
    return np.column_stack([odd, ~odd])


TWO_COLUMNS = "wants one column from predict and two from predict_proba; both have one a label"
WEIGHTS = "wants 1e-7, which is past float32; and repeating an item, unlike weighting it, changes scaling and batches"
EXEMPTIONS = {
    "check_estimator_sparse_array": TWO_COLUMNS,
    "check_estimator_sparse_matrix": TWO_COLUMNS,
    "check_sample_weight_equivalence_on_dense_data": WEIGHTS,
    "check_sample_weight_equivalence_on_sparse_data": WEIGHTS,
    "check_methods_sample_order_invariance": "wants 1e-7, and a float32 product's last bit depends on the row's place",
}


@parametrize_with_checks(
    [
        AnyTagger("linear", random_state=0),
        AnyTagger("linear", features="raw", C=1.0, threshold=0.5),
        AnyGSMLL(epochs=2, random_state=0),
        AnyPMLC(3, rank=2, noise=1, max_sweeps=3, random_state=0),
    ],
    expected_failed_checks=lambda _: EXEMPTIONS,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "bsr"])
def test_what_the_exempt_checks_are_after(layout):
    """Any sparse layout works, a weight counts as repeats, and the order of rows does not matter."""
    X, Y = planted(40)
    repeats = np.arange(40) % 3
    tagger = Tagger(features="raw", C=1.0, threshold=0.5)
    expected = tagger.fit(X.repeat(repeats, axis=0), Y.repeat(repeats, axis=0)).predict_proba(X)
    found = tagger.fit(sparse.coo_array(X).asformat(layout), Y, repeats).predict_proba(X[::-1])
    np.testing.assert_allclose(found[::-1], expected, atol=1e-3)


@pytest.fixture
def problem():
    X, Y = planted()
    known = np.random.default_rng(0).random(Y.shape) < 0.6
    return X, Answers.from_matrix(np.where(known, Y, np.nan), labels=names(5))


def test_train_test_split_keeps_items_and_answers_together(problem):
    X, answers = problem
    rows, _, _, _, train, _ = train_test_split(np.arange(len(X)), X, answers, random_state=0)
    np.testing.assert_array_equal(train.to_matrix(), answers.to_matrix()[rows])


@pytest.mark.parametrize("scoring", [None, scorer("micro_f1"), scorer("ranking_loss"), scorer("p_at_2")])
def test_a_search_over_a_pipeline_picks_the_useful_penalty(problem, scoring):
    X, answers = problem
    pipeline = make_pipeline(StandardScaler(), Tagger("linear", threshold=0.5))
    folds = stratified_folds(answers, 3, random_state=0)
    search = GridSearchCV(pipeline, {"tagger__C": [1e-6, 1]}, scoring=scoring, cv=folds, error_score="raise")
    assert search.fit(X, answers).best_params_ == {"tagger__C": 1}
    assert search.predict(X).shape == answers.shape


def test_the_default_score_is_a_log_likelihood(problem):
    scores = cross_val_score(Tagger(C=1.0, threshold=0.5), *problem, cv=3)
    assert ((scores > -1.5) & (scores < 0)).all()


def test_out_of_fold_probabilities_never_saw_their_item():
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(100, 200)), rng.random((100, 4)) < 0.5
    tagger = Tagger(C=100.0, threshold=0.5)
    assert evaluate(Y, tagger.fit(X, Y).predict_proba(X)).overall["micro_auc"] > 0.99
    assert evaluate(Y, out_of_fold(tagger, X, Y, random_state=0)).overall["micro_auc"] < 0.6


def test_an_unknown_metric_lists_the_known_ones():
    with pytest.raises(InputError, match="micro_f1"):
        scorer("f1_micro")
