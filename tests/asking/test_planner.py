from itertools import groupby

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import names

from anyof import Answers, Cost, Tagger, Taxonomy, plan
from anyof.answers.records import ChosenBy
from anyof.errors import InputError
from anyof.evaluation import evaluate
from anyof.reports import learning_curve
from anyof.study import simulated_annotators, simulated_replies

LABELS, COST = names(30), Cost()


def topics(n_items, seed):
    """Each item has one label or two, some of them rare, and lies near their centres."""
    rng, shares = np.random.default_rng(seed), 1 / np.arange(1, 31)
    Y = np.zeros((n_items, 30), bool)
    for share in (1, 0.4):
        Y[np.arange(n_items), rng.choice(30, n_items, p=shares / shares.sum())] |= rng.random(n_items) < share
    return Y @ np.random.default_rng(9).normal(size=(30, 20)) + 1.2 * rng.normal(size=(n_items, 20)), Y


(X, Y), (X_TEST, Y_TEST) = topics(800, 0), topics(600, 1)
NOTHING = Answers(n_items=800, labels=LABELS)
FIRST = Answers.from_matrix(np.where(np.arange(800)[:, None] < 60, Y, np.nan), labels=LABELS)


@pytest.fixture(scope="module")
def tagger():
    return Tagger("linear", random_state=0).fit(X, FIRST)


def rounds(budgets, **options):
    answers, tagger, asked = NOTHING, None, []
    learner = Tagger("linear", random_state=0, warm_start=True)
    for seed, seconds in enumerate(budgets):
        questions = plan(X, answers, seconds=seconds, tagger=tagger, random_state=seed, **options)
        asked.append((answers, questions))
        answers += Answers.from_replies(questions, simulated_replies(questions, Y, LABELS))
        tagger = learner.fit(X, answers)
    return answers, tagger, asked


def test_the_planner_beats_whole_lists_of_the_same_cost_and_keeps_the_counts_right():
    _, tagger, _ = rounds([120, 120, 160, 200, 300, 400])
    n_lists = round(1300 / COST.of_list(30))
    plain = Tagger("linear", random_state=0).fit(X[:n_lists], Y[:n_lists])
    planned, listed = (evaluate(Y_TEST, model.predict_proba(X_TEST)).overall for model in (tagger, plain))
    assert planned["lrap"] > listed["lrap"] + 0.01
    assert planned["macro_ap"] > listed["macro_ap"] + 0.05
    assert tagger.predict_proba(X_TEST).sum() == pytest.approx(Y_TEST.sum(), rel=0.3)


@pytest.mark.parametrize("kinds", [["any"], ["find"], ["tick"], ["any", "find"], ["any", "find", "tick"]])
@pytest.mark.parametrize("longest", [4, None])
def test_plans_keep_their_rules_and_ask_nothing_settled(kinds, longest):
    for before, questions in rounds([150] * 4, kinds=kinds, longest=longest, exclude=range(400))[2]:
        known, runs = before.spoken_of(), [item for item, _ in groupby(q.item for q in questions)]
        earlier = {(row.item, frozenset(row.labels)) for row in before.to_frame().itertuples()}
        assert 0.85 * 150 < sum(q.seconds for q in questions) <= 150 + 1e-3
        assert len(runs) == len(set(runs))
        for q in questions:
            assert (q.kind in kinds, len(q.labels) <= (longest or 30), q.item >= 400) == (True, True, True)
            assert not known[q.item, [LABELS.index(name) for name in q.labels]].any()
            assert q.kind != "any" or (q.item, frozenset(q.labels)) not in earlier


def test_the_expected_time_is_about_the_time_taken(tagger):
    questions = plan(X, FIRST, seconds=1000, tagger=tagger, random_state=0)
    assert COST.seconds(questions, simulated_replies(questions, Y, LABELS)) == pytest.approx(1000, rel=0.2)


def test_a_seed_repeats_and_any_model_with_probabilities_will_do(tagger):
    class Reversed:
        classes_ = LABELS[::-1]

        def predict_proba(self, X):
            return tagger.predict_proba(X)[:, ::-1]

    first, second = (plan(X, FIRST, seconds=99, tagger=model, random_state=3) for model in (tagger, Reversed()))
    assert first == second != plan(X, FIRST, seconds=99, tagger=tagger, random_state=4)


def test_whole_lists_come_first_and_where_labels_cost_nothing(tagger):
    assert {(q.kind, len(q.labels)) for q in plan(X, NOTHING, seconds=100)} == {("tick", 30)}
    free = plan(X, FIRST, seconds=100, tagger=tagger, cost=Cost(5, 1, 0))
    assert {(q.kind, len(q.labels)) for q in free} == {("tick", 30)}


def test_nothing_is_asked_when_all_is_known_or_no_time_is_given(tagger):
    assert plan(X, Answers.from_matrix(Y, labels=LABELS), seconds=99, tagger=tagger, source="new") == []
    questions = plan(X, FIRST, seconds=0, tagger=tagger)
    assert (FIRST + Answers.from_replies(questions, [])).counts().sum() == FIRST.counts().sum()


def test_a_source_that_errs_is_checked_by_another_where_the_doubt_is(tagger):
    seen = simulated_annotators(Y, {"ana": (0.3, 0.02)}, errors={"miss": 0.3, "false_alarm": 0.02}, labels=LABELS)
    assert plan(X, seen, seconds=200, tagger=tagger, source="ana") == []
    questions = plan(X, seen, seconds=200, tagger=tagger, source="ben", kinds=["tick"], random_state=0)
    cells = tuple(np.transpose([(q.item, LABELS.index(name)) for q in questions for name in q.labels]))
    is_wrong = seen.to_matrix() != Y
    assert is_wrong[cells].mean() > 4 * is_wrong.mean()
    assert list(Answers.from_replies(questions, simulated_replies(questions, Y, LABELS)).errors) == ["ben"]


def test_a_node_is_asked_by_name_and_a_yes_is_followed_up_inside_it():
    taxonomy = Taxonomy(parents={label: f"node {index // 10}" for index, label in enumerate(LABELS)})
    cost = Cost(0.1, 0.1, 1)
    asked = rounds([600] * 4, taxonomy=taxonomy, kinds=["any", "find"], cost=cost)[2]
    nodes = [q for _, questions in asked for q in questions if q.node]
    assert len(nodes) > 20
    assert all(set(q.labels) == set(taxonomy.nodes[q.node]) and q.seconds < 1.21 for q in nodes)
    yes = Answers.from_groups([700], [taxonomy.nodes["node 2"]], [True], labels=LABELS, n_items=800)
    (follow_up,) = [q for q in plan(X, FIRST + yes, seconds=100, kinds=["find"], taxonomy=taxonomy) if q.item == 700]
    assert set(follow_up.labels) <= set(taxonomy.nodes["node 2"])


def test_the_first_questions_on_texts_follow_names_and_descriptions():
    words = ["wheat", "coffee", "shipping", "crude", *(f"word{number}" for number in range(20))]
    labels = ["wheat", "coffee", "ship", "x17", *names(20)]
    texts = [f"a report on {words[row % 4]} prices" for row in range(200)]
    taxonomy = Taxonomy(labels, descriptions={"x17": "crude oil", "ship": "shipping and ports"})
    nothing = Answers(n_items=200, labels=labels)
    questions = plan(texts, nothing, seconds=60, taxonomy=taxonomy, held_out=0, random_state=0)
    assert len(questions) > 10
    assert np.mean([q.labels[0] == labels[q.item % 4] for q in questions]) > 0.9


def test_held_out_lists_are_a_small_fair_sample_that_is_scored_and_never_trained_on():
    answers, _, asked = rounds([300, 1000, 2000])
    held = answers.held_out_items
    spent = sum(q.seconds for _, questions in asked for q in questions if q.chosen_by == ChosenBy.CHANCE)
    assert spent == pytest.approx(0.05 * 3300, rel=0.25)
    assert_array_equal(answers.to_matrix()[held], Y[held])
    fits = [Tagger("linear", features="raw", random_state=0).fit(X, answers, w) for w in (None, ~held)]
    assert_array_equal(fits[0].predict_proba(X), fits[1].predict_proba(X))
    assert f"{held.sum()} held-out random items" in evaluate(answers, fits[0].predict_proba(X)).against
    curve = learning_curve(X, answers)
    assert curve.index[-1] == answers.answered.sum() - held.sum()
    assert_allclose(curve["gain"][1:], np.diff(curve["value"]))


def test_only_the_planners_unasked_labels_count_as_less_likely():
    answers = rounds([150, 300, 300], held_out=0)[0]
    cells = answers.to_matrix()
    own = Answers.from_matrix(cells, labels=LABELS)

    def total(y):
        return Tagger("linear", C=0.1, threshold=0.5).fit(X, y).predict_proba(X).sum()

    assert total(answers) < 0.9 * total(own)
    assert total(answers + Answers.from_matrix(cells, labels=LABELS, source="crawl")) == pytest.approx(
        total(own), rel=1e-3
    )


def test_a_warm_start_keeps_its_settings_until_the_yeses_have_grown():
    def first(n_items):
        return Answers.from_matrix(np.where(np.arange(800)[:, None] < n_items, Y, np.nan), labels=LABELS)

    warm = Tagger(random_state=0, warm_start=True).fit(X, first(200))
    searched, before = warm.models_, warm.score(X_TEST, Y_TEST)
    assert warm.fit(X, first(300)).models_.equals(searched)
    cold = Tagger(random_state=0, warm_start=True).fit(X, first(300)).score(X_TEST, Y_TEST)
    assert warm.score(X_TEST, Y_TEST) > (before + cold) / 2
    assert not warm.fit(X, first(400)).models_.equals(searched)


@pytest.mark.parametrize(
    "wrong",
    [
        {"seconds": -1},
        {"kinds": ["all"]},
        {"kinds": []},
        {"longest": 0},
        {"exclude": [800]},
        {"cost": 3},
        {"tagger": 3},
    ],
)
def test_impossible_settings_are_refused(wrong):
    with pytest.raises(InputError):
        plan(X, FIRST, **{"seconds": 10} | wrong)
