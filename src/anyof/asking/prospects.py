"""What is believed of each cell, and what an answer on it would be worth."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import torch
from scipy import sparse
from sklearn.utils import _safe_indexing
from torch import Tensor

from anyof.answers import Answers
from anyof.answers.records import Ints, Says
from anyof.errors import InputError
from anyof.estimators.base import Estimator
from anyof.learning.evidence import Evidence
from anyof.learning.likelihood import Likelihood
from anyof.learning.rates import SourceRates
from anyof.learning.sources.fitting import CPU

# No label is taken as less likely than this share of the typical one, or a rare label would never be looked for.
_FLOOR = 0.03
# Common labels decide most tags, so each label keeps this many times the worth of a typical yes's label.
_SHARED_WORTH = 1.5
# The spread of the log-normal noise on values, which keeps a batch from asking the same thing over and over.
_NOISE = 0.3
# The logit that a full hint adds, and the number of yeses at which half of that is left.
_HINT, _HALF_LIFE = 5.0, 3.0
# The weight of the labels that came with an item's known ones on other items, beside the tagger's view.
_COMPANY = 0.35
_SETTLED = 1e-4
# Items without any label are taken as no rarer than this share of what independent labels would give.
_LEAST_EMPTY = 0.02
_TYPICAL_COUNT = 1.5

# From some items to their (items, labels) hints.
type Hints = Callable[[Ints], sparse.csr_array]


@dataclass(frozen=True)
class Prospects:
    """A row for each item. Cells that are not to be asked have a probability and a value of 0."""

    items: Tensor
    yes: Tensor  # the probability of a yes
    values: Tensor
    ruled_out: Tensor  # the share of "none of these applies" that is known not to be so

    def __getitem__(self, rows: Tensor) -> Prospects:
        return Prospects(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def chain(cls, parts: list[Prospects]) -> Prospects:
        return cls(*(torch.cat([getattr(part, field.name) for part in parts]) for field in fields(cls)))


class Appraiser:
    """A cell is worth the variance that `source`'s answer would remove, times its label's need of examples."""

    def __init__(
        self,
        X: Any,
        answers: Answers,
        tagger: Any,
        source: str,
        hints: Hints | None,
        rng: np.random.Generator,
    ) -> None:
        # The source may be a newcomer, and needs rates all the same.
        answers += Answers.from_groups([], [], [], labels=answers.labels, n_items=len(answers), source=source)
        self._X, self._answers, self._tagger, self._hints = X, answers, tagger, hints
        self._source = list(answers.errors).index(source)
        self._rates = tagger.rates_for(answers) if isinstance(tagger, Estimator) else SourceRates.declared(answers)
        self._noise = torch.Generator().manual_seed(int(rng.integers(2**62)))

        records = answers.records
        yeses = records[(records.says == Says.YES) & (records.sizes == 1)]
        found = sparse.csr_array((np.ones(len(yeses), bool), (yeses.item, yeses.first_label)), answers.shape)
        self._n_found, self._has_tag = torch.from_numpy(found.sum(axis=0)).float(), found.sum(axis=1) > 0
        self._found = found.astype(np.float32)
        self._company = _company(self._found)
        typical = self._n_found.square().sum() / self._n_found.sum().clamp(min=1)
        self._worth = 1 / (1 + self._n_found) + _SHARED_WORTH / (1 + typical)

        n_noes = np.bincount(records.item, records.sizes * (records.says != Says.YES), len(answers))
        is_whole = n_noes + found.sum(axis=1) >= answers.shape[1]
        self._share_empty = ((is_whole & ~self._has_tag).sum() + 0.1) / (is_whole.sum() + 1)

    def __call__(self, items: Ints) -> Prospects:
        answers, prior = self._answers[items], self._prior(items)
        beliefs, scope, in_group = prior, torch.ones(prior.shape, dtype=torch.bool), np.zeros(len(items), bool)
        rows: Ints = np.flatnonzero(answers.answered)
        if len(rows):
            beliefs = prior.clone()
            beliefs[rows], scope[rows], in_group[rows] = self._after(answers[rows], prior[rows])

        miss, false_alarm = torch.from_numpy(self._rates.table[self._source, :-1].T).float()
        variance = beliefs * (1 - beliefs)
        yes = false_alarm + (1 - miss - false_alarm) * beliefs
        if self._rates.errs[self._source]:
            variance *= variance * (1 - miss - false_alarm) ** 2 / (yes * (1 - yes)).clamp(min=1e-12)
        noise = torch.empty_like(prior).normal_(0, _NOISE, generator=self._noise).exp_()

        # Labels are taken as independent, which makes items without any far more common than they are.
        share_empty = max(self._share_empty, float(miss.mean()) ** _TYPICAL_COUNT)
        doubted = max(0.0, 1 - max(_LEAST_EMPTY, share_empty / max(float((1 - yes).prod(dim=1).mean()), 1e-6)))
        ruled_out = np.where(in_group, 0.99 - float(miss.mean()), doubted * ~self._has_tag[items])
        values = variance.mul_(self._worth).mul_(noise).mul_(scope)
        return Prospects(torch.from_numpy(items), yes * scope, values, torch.from_numpy(ruled_out).float())

    def _prior(self, items: Ints) -> Tensor:
        n_labels = self._answers.shape[1]
        if self._tagger is None:
            shares = (self._n_found + 1) / (self._n_found + 1).sum()
            prior = (_TYPICAL_COUNT * shares).clamp(max=0.5).repeat(len(items), 1)
        else:
            prior = self._predicted(items)
        if (tagged := np.flatnonzero(self._has_tag[items])).size:
            found = self._found[items[tagged]]
            company = torch.from_numpy((found @ self._company).toarray() / np.sqrt(found.sum(axis=1))[:, None])
            prior[tagged.tolist()] += _COMPANY * (company - prior[tagged.tolist()])
        prior = prior.clamp_(max=0.99).add_(_FLOOR * max(float(prior.mean()), 0.1 / n_labels) * (0.99 - prior))
        strength = _HINT * _HALF_LIFE / (_HALF_LIFE + self._n_found)
        if self._hints and strength.max() > 0.5:
            hints = self._hints(items).tocoo()
            cells = torch.from_numpy(hints.row).long(), torch.from_numpy(hints.col).long()
            raised = prior[cells].logit() + strength[cells[1]] * torch.from_numpy(hints.data)
            # A hint is a reason to ask, and never enough to be sure.
            prior[cells] = torch.maximum(prior[cells], raised.sigmoid().clamp(max=0.5))
        return prior

    def _predicted(self, items: Ints) -> Tensor:
        labels = self._answers.labels
        scores = np.array(self._tagger.predict_proba(_safe_indexing(self._X, items)), np.float32, order="C")
        if scores.shape != (len(items), len(labels)) or not 0 <= scores.min() <= scores.max() <= 1:
            raise InputError(
                f"The tagger's predict_proba gave an array of shape {scores.shape} for {len(items)} items; expected "
                f"a probability for each of the {len(labels)} labels. Refit it on these answers."
            )
        known = {name: column for column, name in enumerate(getattr(self._tagger, "classes_", ()))}
        is_reordered = known.keys() == set(labels) and list(known) != labels
        return torch.from_numpy(scores.take([known[name] for name in labels], axis=1) if is_reordered else scores)

    def _after(self, answers: Answers, prior: Tensor) -> tuple[Tensor, Tensor, np.ndarray]:
        """The beliefs, the cells to ask about, and whether those are a group that is known to hold a label."""
        beliefs = Likelihood(Evidence.of(answers, self._rates), CPU).posterior(prior.logit())
        records = answers.records
        is_open = ~answers.with_records(records[records.source == self._source]).spoken_of()
        is_open &= ((beliefs > _SETTLED * prior) & (1 - beliefs > _SETTLED)).numpy()

        # A yes on a group is followed up first, the smallest group first.
        yeses = records[(records.says == Says.YES) & (records.sizes > 1)]
        record, label = yeses.members()
        cells = yeses.item[record], label
        n_open, n_tags = (
            np.bincount(record, among[cells], len(yeses)) for among in (is_open, answers.to_matrix() == 1)
        )
        loose = np.flatnonzero((n_open > 0) & (n_tags == 0))
        loose = loose[np.argsort(n_open[loose], kind="stable")]
        items, first = np.unique(yeses.item[loose], return_index=True)
        is_open[items] &= yeses.groups[yeses.group[loose[first]]].toarray()
        return beliefs, torch.from_numpy(is_open), np.isin(np.arange(len(answers)), items)


def _company(found: sparse.csr_array) -> sparse.csr_array:
    """(labels, labels): the share of one label's items that have the other too, shrunk where those are few."""
    return sparse.csr_array((found.T @ found) / (found.sum(axis=0)[:, None] + 1))
