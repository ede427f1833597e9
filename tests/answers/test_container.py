import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from oracles import names, random_history, spelled_out
from scipy import sparse

from anyof import Answers
from anyof.answers import Rates
from anyof.errors import InputError

NAN = np.nan
ABC = ["a", "b", "c"]
NOISY = {"ana": (0.2, 0.1), "ben": (0.3, 0.2)}


def groups(items, groups, answers, **more):
    return Answers.from_groups(items, groups, answers, **{"labels": ABC, "n_items": 2} | more)


@pytest.mark.parametrize("seed", range(40))
def test_any_history_keeps_each_sources_last_word(seed):
    answers, said = random_history(np.random.default_rng(seed), NOISY)
    assert spelled_out(answers) == said
    for source, counts in zip(answers.errors, answers.counts(), strict=True):
        words = [answer for item in said for (who, _), answer in item.items() if who == source]
        assert counts.tolist() == [words.count(False), words.count(True)]


@pytest.mark.parametrize("seed", range(10))
def test_selecting_concatenating_and_repeating_lose_nothing(seed):
    answers, said = random_history(np.random.default_rng(seed), NOISY)
    assert spelled_out(answers[[3, 0, 3, -3]]) == [said[3], said[0], said[3], said[1]]
    assert spelled_out(answers[np.array([True, False, True, False]), ...]) == said[::2]
    assert spelled_out(Answers.concat([answers[:1], answers[1:].reordered(names(6)[::-1])])) == said
    assert spelled_out(answers + answers) == said
    assert spelled_out(pickle.loads(pickle.dumps(answers))) == said


@pytest.mark.parametrize("form", [np.array, list, sparse.csr_array, sparse.coo_matrix, pd.DataFrame])
def test_a_matrix_comes_back_in_every_form(form):
    Y = [[1, 0, 0], [NAN, NAN, NAN], [0, NAN, 1], [0, 0, 0]]
    answers = Answers.from_matrix(form(Y), labels=ABC)
    assert_array_equal(answers.to_matrix(), Y)
    assert answers.answered.tolist() == [True, False, True, True]


def test_a_frame_is_matched_by_name_and_may_hold_pandas_gaps():
    frame = pd.DataFrame({"b": pd.array([True, None], "boolean"), "a": pd.array([None, 0], "Int64")})
    assert_array_equal(Answers.from_matrix(frame, labels=["a", "b"]).to_matrix(), [[NAN, 1], [0, NAN]])


def test_tags_tell_none_from_not_answered_and_from_not_shown():
    answers = Answers.from_tags([["a"], [], None, [2]], labels=ABC, shown=[["a", "b"], None, None, ["a"]])
    assert_array_equal(answers.to_matrix(), [[1, 0, NAN], [0, 0, 0], [NAN] * 3, [0, NAN, 1]])


def test_a_name_that_looks_like_a_number_is_not_a_position():
    assert_array_equal(Answers.from_tags([["1"], [1]], labels=["1", "0"]).to_matrix(), [[1, 0], [0, 1]])


def test_a_group_yes_settles_no_cell_and_a_group_no_settles_all():
    assert_array_equal(groups([0, 1], [["a", "b"]] * 2, [True, False]).to_matrix(), [[NAN] * 3, [0, 0, NAN]])


def test_trusted_answers_outvote_the_rest_and_ties_stay_unknown():
    crowd = groups([0, 0, 1, 1], [["a"]] * 4, [True, True, True, False], source=["x", "y", "x", "y"])
    gold = groups([0], [["a"]], [False], errors="trusted")
    assert_array_equal((crowd + gold).to_matrix()[:, 0], [0, NAN])


def test_unnamed_sources_that_err_differently_stay_apart():
    both = groups([0], [["a"]], [True], errors="misses") + groups([0], [["a"]], [False])
    assert both.counts().tolist() == [[0, 1], [1, 0]]
    assert both.with_errors({"default": {"miss": 0.5}}).errors == {"misses": "misses", "default": Rates(0.5, 0)}


def test_memory_follows_the_answers():
    n_items, n_labels = 50_000, 20_000
    Y = sparse.csr_array((np.ones(n_items), (np.arange(n_items), np.arange(n_items) % n_labels)))
    answers = Answers.from_matrix(Y)
    assert answers.counts().tolist() == [[n_items * (n_labels - 1), n_items]]
    assert len(pickle.dumps(answers)) < 50 * n_items


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Answers.from_matrix([[1, -1]]), "'no' in some files and 'unknown' in others"),
        (lambda: Answers.from_matrix([[0.5, 1]]), "holds 0.5"),
        (lambda: Answers.from_matrix([["a"], ["b"]]), "from_tags"),
        (lambda: Answers.from_matrix([1, 0]), "reshape"),
        (lambda: Answers.from_matrix([[1, 0]], labels=ABC), "2 columns but labels has 3"),
        (lambda: groups([0], ["ab"], [True]), "bare 'ab'"),
        (lambda: groups([0], [["a"]], ["no"]), "expected a boolean"),
        (lambda: groups([0], [["a"]], [None]), "expected a boolean"),
        (lambda: groups([0], [[]], [True]), "empty"),
        (lambda: groups([2], [["a"]], [True]), "Item 2 is not a row position"),
        (lambda: groups([-1], [["a"]], [True]), "Item -1 is not a row position"),
        (lambda: groups([0], [["A"]], [True]), "Did you mean 'a'"),
        (lambda: groups([0], [[3]], [True]), "position, from 0"),
        (lambda: groups([0, 1], [["a"]], [True]), "2 items, 1 groups"),
        (lambda: groups([0], [["a"]], [True], errors="sloppy"), "expected one of"),
        (lambda: groups([0], [["a"]], [True], errors={"miss": 0.6, "false_alarm": 0.4}), "chance"),
        (lambda: groups([0], [["a"]], [True]).with_errors({"defualt": "misses"}), "Did you mean 'default'"),
        (lambda: Answers.from_tags(["a"], labels=ABC), "bare 'a'"),
        (lambda: Answers.from_tags([[True, False]], labels=ABC), "from_matrix"),
        (lambda: Answers(n_items=1, labels=["a", "a"]), "more than once"),
        (lambda: Answers(n_items=1, labels=[0, 1]), "non-empty string"),
        (lambda: Answers(n_items=1, labels=ABC) + Answers(n_items=2, labels=ABC), "Answers.concat"),
        (lambda: Answers(n_items=1, labels=ABC) + Answers(n_items=1, labels=["a"]), "label sets differ"),
        (lambda: np.asarray(Answers(n_items=1, labels=ABC)), "to_matrix"),
    ],
)
def test_what_could_be_silently_wrong_is_refused(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
