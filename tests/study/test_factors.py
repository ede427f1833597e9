import numpy as np
from numpy.testing import assert_allclose

from anyof import Answers
from anyof.study import group_factors, item_factors

NAN = np.nan
LABELS = list("abcdefg")
Y = [[1, 1, 1, 1, 0, 0, 0], [1, 0, 0, 0, 0, 0, 0], [0] * 7]


def test_factors_of_a_worked_example():
    groups = [list("abe"), list("bfg"), list("ef"), list("bc"), list("cd")]
    answers = Answers.from_groups([0, 0, 0, 1, 1], groups, [True, True, False, False, False], labels=LABELS, n_items=3)
    by_group = group_factors(answers, Y).sort_values("labels")
    assert_allclose(by_group[["ambiguity", "co_occurrence"]], [[2 / 3, 1 / 4], [1 / 3, 0]])
    assert_allclose(item_factors(answers, Y), [[1 / 2, 1 / 4, 2 / 4, 2 / 3], [NAN, NAN, 0, 3 / 6], [NAN, NAN, NAN, 0]])


def test_full_labels_leave_nothing_unsaid():
    assert_allclose(item_factors(Answers.from_matrix(Y, labels=LABELS), Y)[:2], [[1, 0, 1, 1]] * 2)


def test_a_wrong_tick_is_in_no_negative_group():
    ticked = Answers.from_tags([None, ["a", "b"], None], labels=LABELS)
    assert_allclose(item_factors(ticked, Y).loc[1], [1 / 2, 0, 1, 5 / 6])
