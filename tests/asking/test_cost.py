from dataclasses import astuple

import numpy as np
import pytest

from anyof import Cost, Question
from anyof.errors import InputError

ABC = ("a", "b", "c")


def test_an_item_counts_once_a_run_and_a_find_up_to_its_hit():
    questions = [Question(0, "find", ABC), Question(0, "tick", ABC), Question(1, "any", ABC, node="letters")]
    assert Cost(100, 10, 1).seconds(questions, ["b", [], True]) == 200 + 30 + 2 + 3 + 1


def test_costs_are_recovered_from_noisy_times_with_breaks():
    rng = np.random.default_rng(0)
    efforts = np.column_stack([rng.random(600) < 0.6, np.ones(600), rng.integers(1, 20, 600)])
    times = efforts @ [6, 1, 0.15] * rng.lognormal(-0.045, 0.3, 600) + 900 * (rng.random(600) < 0.01)
    assert astuple(Cost().refitted(efforts, times)) == pytest.approx((6, 1, 0.15), rel=0.3)
    assert Cost().refitted([], []) == Cost()


@pytest.mark.parametrize("text", ["fast", "1,2", "0,0,0", "1,-1,1", "nan,1,1"])
def test_impossible_costs_are_refused(text):
    with pytest.raises(InputError):
        Cost.parse(text)
