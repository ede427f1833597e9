import numpy as np
import pytest
from numpy.testing import assert_array_equal

from anyof import Answers, Question, Taxonomy
from anyof.errors import InputError

ABC = ("a", "b", "c")


def answered(questions, replies, **more):
    return Answers.from_replies(questions, replies, labels=["c", "b", "a", "d"], n_items=2, **more)


@pytest.mark.parametrize(
    ("kind", "reply", "cells"),
    [
        ("find", "b", [np.nan, 1, 0]),
        ("find", None, [0, 0, 0]),
        ("tick", ["a", "c"], [1, 0, 1]),
        ("tick", [], [0, 0, 0]),
        ("tick", None, [np.nan] * 3),
        ("any", False, [0, 0, 0]),
        ("any", np.True_, [np.nan] * 3),
    ],
)
def test_a_reply_speaks_only_of_the_labels_that_were_read(kind, reply, cells):
    assert_array_equal(answered([Question(1, kind, ABC)], [reply]).to_matrix(), [[np.nan] * 4, [*cells, np.nan]])


def test_a_later_reply_replaces_an_earlier_one_whatever_their_kinds():
    questions = [Question(0, "tick", ABC), Question(0, "any", ["a"]), Question(0, "find", ["b", "d"])]
    assert_array_equal(answered(questions, [["b"], True, "d"]).to_matrix()[0], [0, 0, 1, 1])


@pytest.mark.parametrize(
    ("kind", "reply", "message"),
    [
        ("any", "yes", "True or False"),
        ("any", 2, "True or False"),
        ("find", ["a"], "one label's name"),
        ("find", False, "one label's name"),
        ("find", "d", "showed only"),
        ("tick", "a", "a list of names"),
        ("tick", ["a", "d"], "showed only"),
    ],
)
def test_a_reply_of_the_wrong_form_is_refused(kind, reply, message):
    with pytest.raises(InputError, match=message):
        answered([Question(0, kind, ABC)], [reply])


def test_replies_must_match_the_questions():
    with pytest.raises(InputError, match="one reply each"):
        answered([Question(0, "any", ABC)], [])
    with pytest.raises(InputError, match="labels= and n_items="):
        Answers.from_replies([Question(0, "any", ABC)], [True])


def test_a_taxonomys_labels_are_its_leaves():
    taxonomy = Taxonomy(["other"], parents={"refund": "money", "card": "pay", "pay": "money"})
    assert taxonomy.labels == ["other", "refund", "card"]
    assert taxonomy.nodes == {"pay": ["card"], "money": ["refund", "card"]}
    with pytest.raises(InputError, match="under itself"):
        Taxonomy(parents={"a": "b", "b": "c", "c": "b"})
