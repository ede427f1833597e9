import numpy as np
import pytest
import torch
from oracles import enumerate_item, names, random_history
from scipy.special import log_expit

from anyof import Answers
from anyof.errors import InputError
from anyof.learning.evidence import Evidence
from anyof.learning.rates import SourceRates
from anyof.nn import AnswerLoss

RATES = {"exact": (0, 0), "misses": (0.4, 0), "extras": (0, 0.2), "noisy": (0.2, 0.1)}


def infer(logits, answers, dtype=torch.float32):
    """Log-likelihoods, and the posterior as the gradient implies it."""
    z = torch.tensor(logits, dtype=dtype, requires_grad=True)
    losses = AnswerLoss("none")(z, answers)
    losses.sum().backward()
    return -losses.detach().numpy(), (z.sigmoid() - z.grad).detach().numpy()


def overlapping(rng, n_groups, n_labels, rates):
    truth = rng.random(n_labels) < 0.4
    said = {}
    while len(said) < n_groups:
        group = rng.permutation(n_labels)[: rng.integers(2, 6)]
        p_yes = 1 - rates[0] if truth[group].any() else rates[1]
        said["s", frozenset(group.tolist())] = bool(rng.random() < p_yes)
    answers = Answers.from_groups(
        [0] * n_groups,
        [group for _, group in said],
        list(said.values()),
        labels=names(n_labels),
        n_items=1,
        errors={"miss": rates[0], "false_alarm": rates[1]},
    )
    return answers, said


@pytest.mark.parametrize("seed", range(40))
def test_any_mix_of_answers_matches_enumeration(seed):
    rng = np.random.default_rng(seed)
    answers, said = random_history(rng, RATES, n_steps=seed % 10 + 1)
    logits = rng.normal(scale=3, size=answers.shape)
    log_likelihood, posterior = infer(logits, answers)
    for item in range(len(answers)):
        expected = enumerate_item(logits[item], said[item], RATES)
        assert log_likelihood[item] == pytest.approx(expected[0], abs=1e-4)
        np.testing.assert_allclose(posterior[item], expected[1], atol=1e-5)


@pytest.mark.parametrize("n_groups", range(1, 13))
@pytest.mark.parametrize("rates", [(0, 0), (0.2, 0.05)])
@pytest.mark.parametrize("spread", [2, 30])
def test_overlapping_groups_are_exact_in_float32(n_groups, rates, spread):
    rng = np.random.default_rng(n_groups)
    answers, said = overlapping(rng, n_groups, 10, rates)
    logits = rng.uniform(-spread, spread, size=(1, 10)).astype(np.float32)
    log_likelihood, posterior = infer(logits, answers)
    expected = enumerate_item(logits[0], said, {"s": rates})
    assert log_likelihood[0] == pytest.approx(expected[0], rel=1e-5, abs=1e-5)
    np.testing.assert_allclose(posterior[0], expected[1], atol=1e-5)


@pytest.mark.parametrize("rates", [(0, 0), (0.2, 0.05)])
def test_many_overlapping_groups_stay_close_to_enumeration(rates):
    worst, gaps = [], []
    for seed in range(15):
        rng = np.random.default_rng(seed)
        answers, said = overlapping(rng, 22, 14, rates)
        logits = rng.normal(-1, 1.5, size=(1, 14))
        log_likelihood, posterior = infer(logits, answers)
        expected = enumerate_item(logits[0], said, {"s": rates})
        worst.append(np.abs(posterior[0] - expected[1]).max())
        gaps.append(abs(log_likelihood[0] - expected[0]))
    assert 1e-4 < max(worst) < 0.2, "these cases must reach the approximation, and it must hold"
    assert np.mean(worst) < 0.06
    assert np.mean(gaps) < 0.15


def test_a_long_chain_of_groups_is_exact_across_blocks():
    said = {("s", frozenset([j, j + 1])): True for j in range(14)}
    answers = Answers.from_groups([0] * 14, [g for _, g in said], [True] * 14, labels=names(15), n_items=1)
    logits = np.random.default_rng(0).normal(-1, 1, size=(1, 15))
    log_likelihood, posterior = infer(logits, answers)
    expected = enumerate_item(logits[0], said, {"s": (0, 0)})
    assert log_likelihood[0] == pytest.approx(expected[0], abs=1e-3)
    np.testing.assert_allclose(posterior[0], expected[1], atol=1e-3)


@pytest.mark.parametrize("errors", ["auto", "trusted"])
def test_complete_labels_give_binary_cross_entropy(errors):
    rng = np.random.default_rng(0)
    Y, logits = rng.integers(2, size=(20, 7)), rng.uniform(-30, 30, size=(20, 7))
    log_likelihood, posterior = infer(logits, Answers.from_matrix(Y, errors=errors))
    np.testing.assert_allclose(log_likelihood, log_expit(logits * (2 * Y - 1)).sum(axis=1), rtol=1e-5)
    np.testing.assert_allclose(posterior, Y, atol=1e-6)


@pytest.mark.parametrize("errors", ["auto", "trusted"])
def test_the_gradient_is_the_derivative_even_under_contradiction(errors):
    groups = [[0, 1], [0], [1], [1, 2, 3], [2, 3]]
    answers = Answers.from_groups(
        [0] * 5, groups, [True, False, False, True, True], labels=names(4), n_items=1, errors=errors
    )
    logits = torch.tensor([[0.3, -1.0, 2.0, -2.0]], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda z: AnswerLoss()(z, answers), logits)
    assert Evidence.of(answers, SourceRates.declared(answers)).contradicted().tolist() == [True]


@pytest.mark.parametrize("size", [-1e4, -100.0, 100.0, 1e4])
@pytest.mark.parametrize("n_groups", [3, 25])
def test_huge_logits_stay_finite(size, n_groups):
    answers, _ = overlapping(np.random.default_rng(0), n_groups, 12, (0, 0))
    log_likelihood, posterior = infer(np.full((1, 12), size), answers)
    assert np.isfinite(log_likelihood).all()
    assert ((posterior > -1e-6) & (posterior < 1 + 1e-6)).all()


def test_a_trusted_answer_outweighs_a_crowd_taken_at_its_word():
    crowd = Answers.from_groups([0] * 20, [[0]] * 20, [True] * 20, labels=["a"], n_items=1, source=names(20))
    expert = Answers.from_matrix([[0]], labels=["a"], errors="trusted")
    assert AnswerLoss().posterior(torch.zeros(1, 1), crowd + expert).item() < 1e-6


def test_an_item_without_answers_counts_as_zero_in_the_mean():
    answers = Answers.from_tags([["a"], None], labels=["a", "b"])
    assert AnswerLoss()(torch.zeros(2, 2), answers).item() == pytest.approx(np.log(2))
    assert AnswerLoss()(torch.zeros(1, 2), answers[[1]]).item() == 0


def test_half_precision_and_strided_logits_work():
    answers, _ = random_history(np.random.default_rng(0), RATES)
    logits = torch.randn(6, 4, generator=torch.Generator().manual_seed(0)).bfloat16().T
    assert AnswerLoss()(logits, answers) == AnswerLoss()(logits.float().contiguous(), answers)


def test_logits_of_the_wrong_shape_are_refused():
    with pytest.raises(InputError, match=r"answers\[rows\]"):
        AnswerLoss()(torch.zeros(1, 2), Answers.from_matrix(np.eye(2)))
