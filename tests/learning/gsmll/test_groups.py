import numpy as np
import pytest
import torch
from oracles import group_loss, random_history
from torch.testing import assert_close

from anyof.learning.gsmll import groups
from anyof.learning.gsmll.groups import GroupLosses, Groups
from anyof.learning.gsmll.losses import LOSSES

NOISY = {"ana": (0.2, 0.1), "ben": (0.3, 0.2)}


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("most_kept", [0, 10**6], ids=["built for each batch", "built once"])
@pytest.mark.parametrize("seed", range(6))
def test_value_and_gradient_are_the_published_ones(loss, most_kept, seed, monkeypatch):
    monkeypatch.setattr(groups, "_MOST_KEPT", most_kept)
    rng = np.random.default_rng(seed)
    histories = [random_history(rng, NOISY) for _ in range(3)]
    losses = GroupLosses([Groups.evenly(answers.records) for answers, _ in histories], 4, torch.device("cpu"))
    ((items, batch),) = losses.batches(np.array([3, 0, 2]), 3)
    logits = torch.tensor(rng.normal(0, 2, (3, 6, 3)), dtype=torch.float32, requires_grad=True)

    expected = [group_loss(z.T, [said[i] for i in items], loss) for z, (_, said) in zip(logits, histories, strict=True)]
    sum(expected).backward()
    assert_close(batch.value(logits.detach(), LOSSES[loss]), torch.stack(expected), rtol=1e-4, atol=1e-4)
    assert_close(batch.gradient(logits.detach(), LOSSES[loss]), logits.grad, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("loss", LOSSES)
def test_extreme_outputs_stay_finite(loss):
    answers, _ = random_history(np.random.default_rng(0), NOISY)
    ((_, batch),) = GroupLosses([Groups.evenly(answers.records)], 4, torch.device("cpu")).batches(np.arange(4), 4)
    logits = torch.tensor([-200.0, 200.0]).repeat(1, 6, 2)
    assert batch.value(logits, LOSSES[loss]).isfinite().all()
    assert batch.gradient(logits, LOSSES[loss]).isfinite().all()
