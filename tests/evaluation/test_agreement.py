from itertools import permutations

import numpy as np
import pytest
from oracles import random_history

from anyof.evaluation.agreement import agreement


@pytest.mark.parametrize("seed", range(5))
def test_alpha_matches_its_definition_by_pairs(seed):
    rates = dict.fromkeys(["a", "b", "c", "d"], (0.2, 0.1))
    answers, said = random_history(np.random.default_rng(seed), rates, n_items=30, n_labels=3, n_steps=14)
    for label, found in enumerate(agreement(answers).itertuples()):
        units = [[word for (_, group), word in words.items() if group == {label}] for words in said]
        units = [unit for unit in units if len(unit) > 1]
        pooled = [word for unit in units for word in unit]
        observed = sum(sum(a != b for a, b in permutations(unit, 2)) / (len(unit) - 1) for unit in units) / len(pooled)
        expected = np.mean([a != b for a, b in permutations(pooled, 2)])
        assert (found.items, found.alpha) == pytest.approx((len(units), 1 - observed / expected))
