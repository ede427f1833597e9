import numpy as np
import pytest
import torch
from oracles import enumerate_item, random_history

from anyof.learning.rates import SourceRates
from anyof.learning.sources.fitting import CPU, Point, RateFitter
from anyof.learning.task import Supervision

RATES = {"ana": (0.3, 0.05), "ben": (0.2, 0.1), "cy": (0.4, 0.2)}


def problem(seed, width):
    rng = np.random.default_rng(seed)
    answers, said = random_history(rng, RATES, n_steps=6)
    table = rng.uniform(0.05, 0.4, (len(answers.errors), width + 1, 2))
    weights = rng.uniform(0.5, 2, len(answers)).astype(np.float32)
    supervision = Supervision(answers, SourceRates(table, ["agreement"] * len(table)), weights, CPU)
    point = Point(torch.tensor(table).logit(), torch.tensor(rng.normal(size=answers.shape), dtype=torch.float32))

    def loss(point):
        """Each answer as a source of its own, with the rates of its label or of groups."""
        table, names, total = point.rates.sigmoid().numpy(), list(answers.errors), 0
        for logits, words, weight in zip(point.labels.numpy(), said, weights, strict=True):
            rates = {(s, g): table[names.index(s), min(g) % width if len(g) == 1 else -1] for s, g in words}
            total -= weight * enumerate_item(logits, {(key, key[1]): word for key, word in words.items()}, rates)[0]
        return total

    return RateFitter(supervision, np.ones((len(table), 2), bool)), point, loss, rng


@pytest.mark.parametrize("width", [1, 6])
@pytest.mark.parametrize("seed", range(8))
def test_the_loss_and_its_gradient_by_the_rates_match_enumeration(seed, width):
    fitter, point, loss, rng = problem(seed, width)
    value, gradient, _ = fitter.at(point)
    step = torch.tensor(rng.normal(size=point.rates.shape)) * 1e-4
    slope = (loss(point._replace(rates=point.rates + step)) - loss(point._replace(rates=point.rates - step))) / 2
    assert value == pytest.approx(loss(point), abs=1e-3)
    assert float((gradient.rates * step).sum()) == pytest.approx(slope, abs=1e-7)
