"""What a tagger has to beat: plain logistic regression, and label frequency alone."""

from typing import Any

import numpy as np
from sklearn.base import clone

from anyof.answers import Answers
from anyof.answers.records import Says
from anyof.estimators import Tagger, checks
from anyof.evaluation.thresholds import Curve
from anyof.learning.task import chunks

LOGISTIC, FREQUENCY = "logistic regression", "label frequency"


def fitted_baselines(like: Tagger, X: Any, answers: Answers) -> dict[str, Tagger]:
    """Both learn from the answers at face value, with the features of `like` and a tuned threshold."""
    answers = checks.trainable(answers)
    cells = Answers.concat([_at_face_value(answers[rows]) for rows in chunks(*answers.shape)])
    logistic = clone(like).set_params(model="linear", C="auto", rank=None, threshold="auto").fit(X, cells)
    frequency = Tagger(device=like.device).fit(None, cells)
    shares = frequency.predict_proba(np.zeros((1, 1)))
    threshold = Curve.of(shares, shares, np.ones(1)).best_f1()
    return {LOGISTIC: logistic, FREQUENCY: frequency.set_params(threshold=threshold)}


def _at_face_value(answers: Answers) -> Answers:
    """The majority on each cell. A yes on a group goes to all its open labels, unless one of them has a yes."""
    cells, records = answers.to_matrix(), answers.records
    yeses = records[(records.says == Says.YES) & (records.sizes > 1)]
    record, label = yeses.members()
    known = cells[yeses.item[record], label]
    is_open = np.isnan(known) & (np.bincount(record, known == 1)[record] == 0)
    cells[yeses.item[record[is_open]], label[is_open]] = 1
    return Answers.from_matrix(cells, labels=answers.labels)
