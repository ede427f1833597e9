"""How far sources err together: a hard item misleads them all, so their agreement proves less than it seems to."""

from dataclasses import replace

import numpy as np
from torch import Tensor

from anyof.answers import Answers
from anyof.answers.records import Mask
from anyof.learning.evidence import Evidence
from anyof.learning.incidence import Incidence
from anyof.learning.likelihood import Likelihood
from anyof.learning.sources.scope import ENOUGH_YESES
from anyof.learning.task import Supervision

_CANDIDATES = np.array([0, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7])
# Of the values that predict within this many nats of the best, the one nearest to the usual is taken.
_AS_GOOD, _USUAL = 2.0, 0.2


def error_correlation(supervision: Supervision, logits: Tensor) -> float:
    """The correlation under which an item's other answers best predict one that is hidden."""
    answers, rates = supervision.answers, supervision.rates
    is_hidden = _hidden(answers)
    shown = Incidence.of(answers.records[~is_hidden], len(answers), rates.errs, rates.width)
    hidden = replace(supervision, answers=answers.with_records(answers.records[is_hidden]))

    def loss(correlation: float) -> float:
        likelihood = Likelihood(Evidence.on(shown, replace(rates, correlation=correlation)), supervision.device)
        return hidden.loss(likelihood.posterior(logits).logit(1e-6))

    losses = np.array([loss(correlation) for correlation in _CANDIDATES])
    plausible = _CANDIDATES[losses <= losses.min() + _AS_GOOD]
    return float(np.clip(_USUAL, plausible[0], plausible[-1]))


def _hidden(answers: Answers) -> Mask:
    """The answers that make items trusted if there are enough, or else one source's on each item."""
    records = answers.records
    is_gold = answers.is_trusted[records.source] & answers.trusted_items[records.item]
    if answers.with_records(records[is_gold]).counts()[:, 1].sum() >= ENOUGH_YESES:
        return is_gold
    last, turn = records.turns()
    n_turns = np.bincount(records.item[last])[records.item]
    return turn % n_turns == np.random.default_rng(0).integers(2**30, size=len(answers))[records.item] % n_turns
