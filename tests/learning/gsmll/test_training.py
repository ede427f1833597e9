import numpy as np
import pytest
import torch
from oracles import group_loss, planted, spelled_out
from scipy import sparse
from torch.testing import assert_close

from anyof.learning.gsmll.groups import Groups
from anyof.learning.gsmll.lazy import touches_few_features
from anyof.learning.gsmll.networks import Stack
from anyof.learning.gsmll.training import Examples, Pace, Regimen, train_stack
from anyof.learning.matrices import matrix
from anyof.study import published_groups

CPU = torch.device("cpu")
X, Y = planted(50)
X = X.astype(np.float32)


def groups(**setting):
    return Groups.evenly(published_groups(Y, **setting, random_state=0).records)


@pytest.mark.parametrize("hidden", [(), (7,), (7, 4)], ids=str)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("device", ["cpu", *["cuda"] * torch.cuda.is_available()])
def test_a_stacked_network_equals_one_trained_alone(hidden, form, device):
    regimen = {"hidden": hidden, "seed": 3, "dropout": 0.2, "epochs": 5, "batch_size": 16}
    sets = [groups(ng=1, ir=1), groups(ng=4, r=2, ir=3), groups(ic=1)]
    # The last diverges, which must not reach its neighbours.
    paces = [Pace(0.1, 0.01), Pace(0.03, 0), Pace(1e30, 1)]
    stack = train_stack(Examples(form(X), sets, Regimen(**regimen, device=torch.device(device))), paces)
    assert not stack.parameters[0][2].isfinite().any()
    for index in range(2):
        alone = train_stack(Examples(X, [sets[index]], Regimen(**regimen, device=CPU)), [paces[index]])
        assert_close([part[[index]].cpu() for part in stack.parameters], alone.parameters, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_training_equals_a_plain_pytorch_loop(optimizer, form):
    answers, rng = published_groups(Y, random_state=0), np.random.default_rng(3)
    said, start = spelled_out(answers), Stack.fresh(X, [7, 5], 1, rng, CPU).parameters
    network = torch.nn.Sequential(torch.nn.Linear(8, 7), torch.nn.ReLU(), torch.nn.Linear(7, 5))
    for parameter, drawn in zip(network.parameters(), start, strict=True):
        parameter.data = drawn[0].squeeze(1).clone()
    kind, more = (torch.optim.SGD, {"momentum": 0.9}) if optimizer == "sgd" else (torch.optim.Adam, {})
    optimiser = kind(network.parameters(), lr=0.05, weight_decay=0.01, **more)
    for _ in range(4):
        for rows in np.split(rng.permutation(50), [20, 40]):
            optimiser.zero_grad()
            (group_loss(network(torch.tensor(X[rows])), [said[row] for row in rows], "squared") / len(rows)).backward()
            optimiser.step()

    regimen = Regimen((7,), 3, CPU, optimizer=optimizer, epochs=4, batch_size=20)
    stack = train_stack(Examples(form(X), [Groups.evenly(answers.records)], regimen), [Pace(0.05, 0.01)])
    found = stack.network(0, linear_output=False).logits(X, CPU)
    assert_close(found, network(torch.tensor(X)).detach(), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("hidden", [(), (7,)], ids=str)
def test_steps_on_only_the_batchs_features_equal_steps_on_all(hidden):
    wide = sparse.random_array((50, 200), density=0.01, format="csr", dtype=np.float32, rng=0)
    # With batches of one item, some have no feature at all.
    for batch_size in (1, 8):
        assert touches_few_features(wide, batch_size)
        regimen, paces = Regimen(hidden, 3, CPU, epochs=3, batch_size=batch_size), [Pace(0.1, 0.05), Pace(0.03, 0)]
        lazy, plain = (train_stack(Examples(rows, [groups()], regimen), paces) for rows in (wide, wide.toarray()))
        assert_close(lazy.parameters, plain.parameters, rtol=1e-4, atol=1e-5)


def test_written_out_gradients_are_autograds_at_depth_and_under_dropout():
    rng = np.random.default_rng(0)
    stack, features = Stack.fresh(X, [7, 4, 5], 1, rng, CPU), matrix(X, CPU)
    kept = [torch.tensor(2.0 * (rng.random((units, 50)) < 0.5), dtype=torch.float32) for units in (7, 4)]
    by_logit = torch.tensor(rng.normal(size=(1, 5, 50)), dtype=torch.float32)
    w1, b1, w2, b2, w3, b3 = leaves = [part.clone().requires_grad_() for part in stack.parameters]
    logits = w3 @ ((w2 @ ((w1 @ torch.tensor(X).T + b1).relu() * kept[0]) + b2).relu() * kept[1]) + b3
    expected = list(torch.autograd.grad(logits, leaves, by_logit))
    assert_close(stack.gradients(features, stack.signals(features, kept), by_logit, kept), expected)


def test_lbfgs_ends_where_the_published_objective_is_flat():
    answers = published_groups(Y, ir=0, random_state=0)
    regimen = Regimen((), 0, CPU, loss="logistic", optimizer="lbfgs")
    stack = train_stack(Examples(X, [Groups.evenly(answers.records)], regimen), [Pace(1, 0.1)])
    weights, biases = (part[0].T.clone().requires_grad_() for part in stack.parameters)
    loss = group_loss(torch.tensor(X) @ weights + biases, spelled_out(answers), "logistic") / 50
    (loss + 0.1 / 2 * (weights.square().sum() + biases.square().sum())).backward()
    assert max(weights.grad.abs().max(), biases.grad.abs().max()) < 1e-3
