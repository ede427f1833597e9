import numpy as np
import pytest
from oracles import planted

from anyof import Answers, Tagger
from anyof.errors import InputError
from anyof.reports import assess, write_report
from anyof.study import blind_groups

X, Y = planted(300)
LINEAR, TEST = Tagger("linear", random_state=0), np.arange(200, 300)


def test_useless_features_are_called_so():
    noise = np.random.default_rng(1).normal(size=X.shape)
    assert "no better than label frequency" in assess(noise, Y, test=TEST, tagger=LINEAR).verdict


def test_a_tagger_is_called_better_only_where_it_is():
    assert "no better than plain logistic" in assess(X, Y, test=TEST, tagger=LINEAR).verdict
    rings = np.column_stack([np.hypot(*X[:, :2].T) < 1, X[:, 0] * X[:, 1] > 0])
    found = assess(X[:, :2], rings, test=TEST, tagger=Tagger("kernel", random_state=0))
    assert found.verdict.startswith("The tagger is better than plain logistic regression")


def test_trusted_items_are_held_out_in_turn_and_scored_alone():
    crawl = Answers.from_matrix(Y * (np.random.default_rng(0).random(Y.shape) < 0.5), errors="misses")
    expert = Answers.from_matrix(np.where(np.arange(300)[:, None] < 40, Y, np.nan), errors="trusted")
    result = assess(X, crawl + expert, tagger=Tagger(C=1, random_state=0)).evaluations["tagger"]
    assert "40 trusted items" in result.against
    assert result.per_label["positives"].tolist() == Y[:40].sum(axis=0).tolist()


def test_group_answers_alone_make_a_page(tmp_path):
    found = assess(X, blind_groups(Y, n_groups=2, size=2, random_state=0), test=TEST, tagger=LINEAR)
    write_report(found, tmp_path / "r.html")
    assert found.headlines == ["group_auc", "group_f1"]
    assert "Group AUC" in (tmp_path / "r.html").read_text()


def test_too_few_items_are_refused():
    with pytest.raises(InputError, match="needs 20 or more"):
        assess(X[:12], Y[:12])
