import numpy as np
import pytest
from sklearn.metrics import f1_score

from anyof.evaluation.thresholds import Curve


@pytest.mark.parametrize("seed", range(4))
def test_the_threshold_is_nearly_as_good_as_the_best_of_a_search(seed):
    rng = np.random.default_rng(seed)
    probabilities = rng.beta(0.2, 2 + seed, (500, 10))
    truth = rng.random(probabilities.shape) < probabilities

    def f1(threshold):
        return f1_score(truth.ravel(), probabilities.ravel() >= threshold)

    best = max(map(f1, np.linspace(0.01, 0.9, 60)))
    assert f1(Curve.of(probabilities, truth, np.ones(500)).best_f1()) >= 0.99 * best > f1(0.5)


def test_without_any_positive_nothing_is_tagged():
    assert Curve.of(np.full((5, 2), 0.01), np.zeros((5, 2)), np.ones(5)).best_f1() == 0.5
