from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pmlc_oracle import full_covariance_logits, planted_low_rank
from scipy import sparse, stats
from scipy.spatial.distance import cdist
from scipy.special import expit

from anyof import Answers
from anyof.learning.bases import Kernel
from anyof.learning.pmlc import bounds
from anyof.learning.pmlc.bounds import FORMS, Gaussians, Weights
from anyof.learning.pmlc.inference import Inference, Settings
from anyof.learning.pmlc.model import Process
from anyof.learning.task import Supervision

CPU = torch.device("cpu")


def cells_of(Y, weights=None):
    weights = np.ones(len(Y)) if weights is None else weights
    return Supervision.declared(Answers.from_matrix(Y), weights.astype(np.float32), CPU).cells


def with_gaps(Y, rng):
    """Rows that are complete, rows with a few unknown cells, and rows with many."""
    return np.where(rng.random(Y.shape) < rng.choice([0, 0.1, 0.8], (len(Y), 1)), np.nan, Y)


def inference_on(X, Y, settings, form="dense", *, precision=1.0, residual=False, device=CPU):
    process = Process(np.zeros(X.shape[1], np.float32), precision, residual)
    return Inference(X.astype(np.float32), process, cells_of(Y), settings, FORMS[form], device)


def arrays(gaussians):
    return [part.double().cpu().numpy() for part in gaussians]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("B", "z", "y"), list(product([1, 2, 5], [-2.0, 0.7], [0, 1])))
def test_the_bound_at_a_sure_logit_is_the_likelihood_from_enumerating_the_experts(form, B, z, y):
    chances = (np.prod(np.where(votes, expit(z), expit(-z))) for votes in product([0, 1], repeat=B))
    outcomes = (votes[0] * sum(votes) / B for votes in product([0, 1], repeat=B))
    expected = np.log(sum(chance for chance, outcome in zip(chances, outcomes, strict=True) if outcome == y))

    weights = Weights.of(cells_of(np.array([[y]])), B, CPU)
    item, label = (Gaussians(torch.tensor([[mean]]), torch.zeros(1, 1)) for mean in (1.0, z))
    (curvature,) = FORMS[form](weights, item, label)
    assert weights.pull(label.mean).item() - curvature.cost() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("of_items", [True, False])
def test_each_form_equals_omega_spelled_out(form, of_items, monkeypatch):
    monkeypatch.setattr(bounds, "_CELLS_PER_BLOCK", 1)
    rng = np.random.default_rng(0)
    Y, item_weights = with_gaps(rng.random((50, 20)) < 0.2, rng), rng.uniform(0.5, 2, 50)
    cells = cells_of(Y, item_weights)
    items, labels = (Gaussians(*torch.tensor(rng.normal(size=(2, n, 4)) ** [[[1]], [[2]]]).float()) for n in Y.shape)
    (C, S), (D, R) = arrays(items), arrays(labels)
    w = np.where(np.isnan(Y), 0, np.where(Y == 1, 3, 1)) * item_weights[:, None]
    squares = (C @ D.T) ** 2 + C**2 @ R.T + S @ (D**2 + R).T
    if form == "sparse":
        listed = sparse.csr_array((np.ones(cells.listed.nnz), cells.listed.indices, cells.listed.indptr), Y.shape)
        rest = w * (listed.toarray() == 0)
        squares = np.where(rest > 0, (rest * squares).sum(axis=0) / rest.sum(axis=0), squares)
    xi = np.sqrt(squares)
    omega, kappa = w * np.tanh(xi / 2) / (2 * xi), w * (np.nan_to_num(Y) - 0.5)

    weights = Weights.of(cells, 3, CPU, of_items=of_items)
    own, other, omega, kappa = (items, labels, omega, kappa) if of_items else (labels, items, omega.T, kappa.T)
    P, Q = own.mean.numpy(), other.mean.numpy()
    blocks = list(FORMS[form](weights, own, other))
    assert_allclose(weights.pull(other.mean), kappa @ Q, atol=1e-4)
    assert_allclose(torch.cat([block.times(other.mean) for block in blocks]), omega @ Q, atol=1e-4)
    assert_allclose(torch.cat([block.bent(own.mean[block.rows]) for block in blocks]), (P @ Q.T * omega) @ Q, atol=1e-3)
    assert sum(block.cost() for block in blocks) == pytest.approx((w * np.log(2 * np.cosh(xi / 2))).sum(), rel=1e-5)


@given(st.integers(0, 10**6), st.sampled_from(list(FORMS)), st.floats(1, 30), st.sampled_from([0.01, 0.3, 10]))
def test_the_elbo_never_falls(seed, form, B, noise):
    rng = np.random.default_rng(seed)
    X, Y, _ = planted_low_rank(rng.integers(2, 40), n_labels=rng.integers(3, 12), seed=seed)
    X = sparse.csr_array(X * (X > 0)) if seed % 2 else X
    inference = inference_on(X, with_gaps(Y, rng), Settings(B, int(rng.integers(1, 4)), noise), form)
    trace = np.array([inference.sweep() for _ in range(10)])
    assert (np.diff(trace) > -1e-4 * np.abs(trace[1:])).all()
    assert trace[-1] > trace[0]


def test_the_elbo_matches_a_monte_carlo_estimate_from_the_log_densities():
    rng, B, noise, precision = np.random.default_rng(0), 3, 0.5, 2.0
    X, Y, _ = planted_low_rank(12, n_features=3, n_labels=5, rank=2)
    X, Y = 0.9 * X / np.linalg.norm(X, axis=1).max(), with_gaps(Y, rng)
    inference = inference_on(X, Y, Settings(B, 2, noise), precision=precision, residual=True)
    for _ in range(4):
        inference.sweep()

    def drawn(mean, variance):
        values = rng.normal(mean, np.sqrt(variance), (40_000, *mean.shape))
        return values, -log_density(values, mean, variance)

    def log_density(values, mean, variance):
        return stats.norm.logpdf(values, mean, np.sqrt(variance)).sum(axis=(1, 2))

    C, of_items = drawn(*(part[:, :-1] for part in arrays(inference.items)))
    (D, of_labels), (V, of_weights) = drawn(*arrays(inference.labels)), drawn(*arrays(inference.weights))
    usual, label_precision = arrays(inference.label_prior)
    functions = X @ V.mT + rng.normal(size=C.shape) * np.sqrt(1 - (X**2).sum(axis=1, keepdims=True))
    priors = log_density(C, functions, noise) + log_density(D, usual, 1 / label_precision)
    priors += log_density(V, 0, 1 / precision) + of_items + of_labels + of_weights

    z, w, y = C @ D[..., :-1].mT + D[:, None, :, -1], np.where(np.isnan(Y), 0, np.where(Y == 1, B, 1)), Y == 1
    xi = np.sqrt((z**2).mean(axis=0))
    bound = w * ((y - 0.5) * z - np.log(2 * np.cosh(xi / 2)) - np.tanh(xi / 2) / (4 * xi) * (z**2 - xi**2))
    estimates, elbo = priors + bound.sum(axis=(1, 2)), inference.sweep()
    assert elbo == pytest.approx(estimates.mean(), abs=4 * stats.sem(estimates))
    assert elbo < (priors + (w * np.log(expit(np.where(y, z, -z)))).sum(axis=(1, 2))).mean()


@pytest.mark.parametrize("device", ["cpu", *["cuda"] * torch.cuda.is_available()])
@pytest.mark.parametrize(("form", "least_correlation"), [("dense", 0.999), ("sparse", 0.98)])
def test_the_fast_forms_agree_with_full_covariances(form, least_correlation, device):
    X, Y, _ = planted_low_rank(200)
    X, Y = X / np.sqrt(10), with_gaps(Y, np.random.default_rng(0))
    inference = inference_on(X, Y, Settings(3, 3, 0.3), form, device=torch.device(device))
    start = arrays(inference.items)[0], arrays(inference.labels)[0]
    expected = full_covariance_logits(X, Y, 3, 0.3, *start, arrays(inference.label_prior), 150)
    for _ in range(150):
        inference.sweep()
    found = inference.model().logits(X.astype(np.float32), CPU).numpy()
    assert np.corrcoef(found.ravel(), expected.ravel())[0, 1] > least_correlation
    assert form == "sparse" or np.abs(found - expected).mean() < 0.05


def test_with_every_item_as_an_inducing_row_the_gaussian_process_is_exact():
    X, Y, _ = planted_low_rank(50)
    (old, new), noise = np.split(X.astype(np.float32), [40]), 0.3
    kernel = Kernel.fit(old, CPU)
    inference = inference_on(kernel.transform(old, CPU), Y[:40], Settings(2, 3, noise), residual=True)
    inference.sweep()
    mean, variance = arrays(inference.model().items(kernel.transform(new, CPU), CPU))

    K, across = (np.exp(-kernel.sharpness * cdist(rows, old, "sqeuclidean")) for rows in (old, new))
    gains = across @ np.linalg.inv(K + noise * np.eye(40))
    assert_allclose(mean[:, :-1], gains @ arrays(inference.items)[0][:, :-1], atol=1e-3)
    assert_allclose(variance[:, 0], 1 - (gains * across).sum(axis=1) + noise, atol=1e-3)


def test_predictive_deviations_match_sampling():
    rng = np.random.default_rng(0)
    X, Y, _ = planted_low_rank(30, n_labels=6)
    X = np.float32(X * (X > 0))
    process = Process(X.mean(axis=0), 2.0, has_residual=False)
    inference = Inference(sparse.csr_array(X), process, cells_of(Y), Settings(2, 2, 0.3), FORMS["dense"], CPU)
    inference.sweep()
    V, D = (
        rng.normal(m, np.sqrt(v), (20_000, *m.shape)) for m, v in map(arrays, (inference.weights, inference.labels))
    )
    C = rng.normal((X - process.centre) @ V.mT, np.sqrt(0.3))
    expected = (C @ D[..., :-1].mT + D[:, None, :, -1]).std(axis=0)
    assert_allclose(inference.model().deviations(sparse.csr_array(X), CPU), expected, rtol=0.04)
