"""How sure each source's learned rates are."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from torch import Tensor

from anyof.answers.records import Mask
from anyof.learning.evidence import Evidence
from anyof.learning.incidence import Incidence
from anyof.learning.likelihood import Likelihood
from anyof.learning.rates import Doubles
from anyof.learning.sources.fitting import error_counts
from anyof.learning.task import Supervision

# Sources are taken this many at a time, which ignores only how far the errors of distant ones could be swapped.
_BLOCK = 32


def logit_deviations(supervision: Supervision, logits: Tensor, overall: Doubles, free: Mask, prior: float) -> Doubles:
    """The standard error of the logit of each rate in `overall` (sources, 2), whose prior variance is `prior`.

    The information is the outer product of the items' gradients. Unlike a count of answers it knows that the truth
    is hidden, and that a shift or a stretch of the logits could explain the same answers.
    """
    answers, rates, weights = supervision.answers, supervision.rates, supervision.weights
    records, n_items = answers.records, len(answers)
    _, gradient, groups_on = Likelihood(Evidence.of(answers, rates), supervision.device)(logits)

    # With each source's turn on each item as a source of its own, a tally is by item.
    last, turn = records.turns()
    item, source = records.item[last], records.source[last]
    by_turn = Incidence.of(replace(records, source=turn), n_items, rates.errs[source], 1)
    true = by_turn.tally((logits.sigmoid() - gradient).numpy(), groups_on.numpy(), weights)
    errors, chances = error_counts(true.sum(axis=1), by_turn.totals(weights).sum(axis=1))
    scores = (errors - chances * overall[source]) * free[source]
    places = (item.repeat(2), (2 * source[:, None] + [0, 1]).ravel())
    by_rate = sparse.csc_array((scores.ravel(), places), (n_items, overall.size))
    by_calibration = weights[:, None] * np.column_stack([gradient.sum(dim=1), (gradient * logits).sum(dim=1)])

    of_rates, shared = (by_rate.T @ by_rate).tocsr(), by_rate.T @ by_calibration
    calibration = np.linalg.inv(by_calibration.T.astype(float) @ by_calibration + np.eye(2))
    variances = []
    for block in (slice(start, start + 2 * _BLOCK) for start in range(0, overall.size, 2 * _BLOCK)):
        information = of_rates[block, block].toarray() - shared[block] @ calibration @ shared[block].T
        variances.append(np.linalg.inv(information + np.eye(len(information)) / prior).diagonal())
    return np.sqrt(np.concatenate(variances)).reshape(-1, 2) * free
