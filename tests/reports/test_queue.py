import numpy as np
import pytest
from oracles import names, planted

from anyof import Answers, Tagger, review
from anyof.study import blind_groups, simulated_annotators

X, Y = planted(600)
LINEAR = Tagger("linear", random_state=0)
NOISY = Y ^ (np.random.default_rng(0).random(Y.shape) < 0.08)


def cells(queue):
    return queue["item"].to_numpy(), np.array([int(labels[0]) for labels in queue["labels"]])


@pytest.mark.parametrize("most_cells", [2**24, 1000], ids=["small", "large"])
def test_planted_mistakes_come_first_with_honest_doubts(most_cells, monkeypatch):
    monkeypatch.setattr("anyof.learning.cross_fitting.MOST_CELLS", most_cells)
    queue = review(X, NOISY, top=40, tagger=LINEAR)
    is_mistake = (NOISY != Y)[cells(queue)]
    assert queue["problem"].value_counts().tolist() == [40, 40]
    assert ((queue["problem"] == "wrong") == NOISY[cells(queue)]).all()
    assert queue["doubt"].is_monotonic_decreasing
    assert is_mistake.mean() > 0.8
    assert queue["doubt"].mean() == pytest.approx(is_mistake.mean(), abs=0.1)
    assert not hasattr(LINEAR, "classes_")


def test_checked_cells_and_unknown_cells_are_never_listed():
    known = np.random.default_rng(1).random(Y.shape) < 0.7
    answers = Answers.from_matrix(np.where(known, NOISY, np.nan))
    first = cells(review(X, answers, top=20, tagger=LINEAR))
    checks = np.full(Y.shape, np.nan)
    checks[first] = Y[first]
    second = cells(review(X, answers + Answers.from_matrix(checks, errors="trusted"), top=Y.size, tagger=LINEAR))
    assert known[second].all()
    assert np.isnan(checks[second]).all()


def test_a_wrong_yes_on_a_group_is_listed_as_that_group():
    answers = simulated_annotators(Y, {"ana": (0, 0.2)}, group_size=2, errors="extras", labels=names(5), random_state=0)
    queue = review(X, answers + blind_groups(Y, n_groups=1, size=1, labels=names(5), random_state=0), tagger=LINEAR)
    groups = queue[queue["labels"].map(len) == 2][:20]
    assert set(groups["said"]) == {"yes: ana"}
    assert np.mean([not Y[row.item, [int(name[1]) for name in row.labels]].any() for row in groups.itertuples()]) > 0.7


def test_a_crowd_needs_no_features_and_each_row_says_who_said_what():
    lists = {name: Y ^ (np.random.default_rng(seed).random(Y.shape) < 0.1) for seed, name in enumerate("abc")}
    answers = sum(
        (Answers.from_matrix(Z, source=name) for name, Z in lists.items()), Answers(n_items=600, labels=list("01234"))
    )
    queue = review(None, answers, top=5)
    for item, label, said in zip(*cells(queue), queue["said"], strict=True):
        yes, no = (", ".join(name for name, Z in lists.items() if Z[item, label] == side) for side in (1, 0))
        assert said == f"yes: {yes}; no: {no}"
