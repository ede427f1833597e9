import numpy as np
import pytest
from oracles import names, planted, spelled_out

from anyof.errors import InputError
from anyof.study import simulated_annotators

Y = planted(1500, n_labels=6)[1]


@pytest.mark.parametrize("group_size", [None, 2])
def test_annotators_err_at_their_rates_and_share_the_items(group_size):
    rates = {"a": (0.1, 0.3), "b": (0.5, 0.0), "c": (0.9, 0.9)}
    answers = simulated_annotators(Y, rates, per_item=2, group_size=group_size, labels=names(6), random_state=0)
    said = spelled_out(answers)
    assert {len({source for source, _ in words}) for words in said} == {2}
    for name, expected in rates.items():
        pairs = [
            (y[list(g)].any(), w) for y, words in zip(Y, said, strict=True) for (s, g), w in words.items() if s == name
        ]
        truth, word = np.array(pairs).T
        assert (np.mean(~word[truth]), np.mean(word[~truth])) == pytest.approx(expected, abs=0.035)


@pytest.mark.parametrize(("rates", "more"), [({"a": (2, 0)}, {}), ({"a": 0.1}, {}), ({"a": (0, 0)}, {"per_item": 2})])
def test_impossible_settings_are_refused(rates, more):
    with pytest.raises(InputError):
        simulated_annotators(Y, rates, **more)
