"""The order in which error rates are learned: first from the answers alone, then beside out-of-fold logits.

A model that has seen an item's answers has fitted their errors too, and would find every source flawless.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from anyof.answers.records import Ints, Says
from anyof.learning.rates import SourceRates, assumed_rates
from anyof.learning.sources.ceiling import moderated_miss
from anyof.learning.sources.correlation import error_correlation
from anyof.learning.sources.fitting import CLEAR_GAIN, CPU, LABELS, RATES, Effect, Point, RateFitter
from anyof.learning.sources.profiles import Profiles
from anyof.learning.sources.scope import AGREEMENT, ENOUGH_YESES, OUT_OF_FOLD, Scope
from anyof.learning.sources.uncertainty import logit_deviations
from anyof.learning.task import Supervision

# The priors' standard deviations, on the logit scale.
_SHARED, _OF_SOURCE, _OF_LABEL = 2.0, 1.0, 0.5
_KNEES = (-4.0, -2.0, 0.0, 2.0)
# Rates are fitted on a sample of the items, beyond this many cells.
_MOST_CELLS, _FEWEST_ITEMS = 2**24, 3000
# Rates by label cost a number for every cell, and for every source and label.
_MOST_CELLS_BY_LABEL, _MOST_RATES = 2**23, 2**18
# In nats. A lone source's likelihood is nearly flat, so its fit must go further.
_TOLERANCE, _LONE_TOLERANCE = 0.3, 0.003


class _Fit(NamedTuple):
    supervision: Supervision
    fitter: RateFitter
    point: Point

    @property
    def rates(self) -> SourceRates:
        return self.fitter.rates_at(self.point)

    @property
    def with_rates(self) -> Supervision:
        return self.supervision.with_rates(self.rates)


class RateLearner:
    """`rates` are the best so far. They start as declared, or as the answers alone show them."""

    def __init__(self, supervision: Supervision, scope: Scope) -> None:
        self._supervision, self._scope = replace(supervision.normalised(), device=CPU), scope
        answers, declared = supervision.answers, supervision.rates
        start = np.where(scope.free[:, None], assumed_rates(answers)[:, None], declared.table)
        self.rates = self._start = SourceRates(start, scope.basis)
        self._is_learned, self._trusted = scope.free.any(axis=1), answers.trusted_items
        self._is_lone = np.array(scope.basis) == OUT_OF_FOLD
        self._fits: tuple[_Fit, _Fit] | None = None  # by source alone, and in full
        if (self._is_learned & ~self._is_lone).any() or self._trusted.any():
            self.refit(np.zeros(0, int), torch.zeros(0, supervision.n_labels))

    @property
    def needs_logits(self) -> bool:
        return bool(self._is_lone.any())

    def refit(self, held_rows: Ints, out_of_fold: Tensor) -> SourceRates:
        """Learn the rates anew, given the logits of some items from models that never saw them."""
        place = np.full(len(self._supervision), -1)
        place[held_rows] = np.arange(len(held_rows))
        rows = self._rows(place >= 0)
        supervision, is_held = self._supervision[rows], torch.from_numpy(place[rows] >= 0)
        frequency = torch.from_numpy(self._supervision.cells.log_odds())
        logits = frequency.repeat(len(rows), 1)
        logits[is_held] = out_of_fold.cpu()[place[rows][is_held.numpy()]]
        calibration = _calibration(logits, is_held[:, None].float(), may_bend=not self.needs_logits)

        by_source = self._by_source(supervision.with_rates(self._start), logits, calibration)
        in_full = self._anchored(self._by_label(by_source, calibration))
        self._fits, self.rates = (by_source, in_full), in_full.rates
        return self.rates

    def profiles(self) -> Profiles:
        answers, free = self._supervision.answers, self._scope.free
        if self._fits is None:
            return Profiles.of(answers, self._supervision.rates)
        by_source, fit = self._fits
        chances = fit.fitter.chances(fit.point) + 1e-9
        overall = np.where(free, np.average(self.rates.table, axis=1, weights=chances), self.rates.table[:, 0])
        prior = _OF_SOURCE**2 + _SHARED**2 / self._is_learned.sum()
        deviations = logit_deviations(fit.with_rates, fit.point.labels, overall, free, prior)
        # Rates by label are many enough to soak up shared errors, which would hide those from the crowd's own answers.
        judged = fit if self._trusted.any() else by_source
        correlation = error_correlation(judged.with_rates, judged.point.labels) if self.rates.errs.sum() > 1 else 0.0
        rates = replace(self.rates, correlation=correlation)
        return replace(Profiles.of(answers, rates), overall=overall, deviations=deviations)

    def _rows(self, is_held: np.ndarray) -> Ints:
        rows = np.flatnonzero(self._scope.items)
        priority = 2 * self._trusted[rows] + is_held[rows] + np.random.default_rng(0).random(len(rows))
        most = max(_FEWEST_ITEMS, _MOST_CELLS // self._supervision.n_labels)
        return np.sort(rows[np.argsort(-priority)[:most]])

    def _by_source(self, supervision: Supervision, logits: Tensor, calibration: list[Effect]) -> _Fit:
        """Two rates a source, and two more if it answers on groups as well."""
        # Beside features alone both rates are fitted even if one is declared 0: it takes up the model's own misfit.
        fitter, n_sources = RateFitter(supervision, self._scope.free | self._is_lone[:, None]), len(self._scope.basis)
        records, free = supervision.answers.records, fitter.free.double()
        has_groups = ((records.sizes > 1) & (records.says != Says.REST_NO)).any()
        tolerance = _LONE_TOLERANCE if self._is_learned.sum() < 3 else _TOLERANCE

        def fitted(start: Point) -> Point:
            parts = [free, *[free * torch.tensor([[0], [_OF_LABEL]])] * bool(has_groups)]
            spreads = (((1, 1, 2), _SHARED), ((n_sources, 1, 2), _OF_SOURCE))
            effects = [Effect(RATES, shape, spread * part) for part in parts for shape, spread in spreads]
            return fitter.fit(start, effects + calibration, tolerance)[0]

        start = self._start.table + (self._start.table == 0) * 0.1 * assumed_rates(self._supervision.answers)[:, None]
        point = fitted(Point(torch.from_numpy(start).logit(1e-12), logits))
        rates, answers = fitter.rates_at(point).table[:, 0], self._supervision.answers
        missers = np.flatnonzero(self._is_lone & self._scope.free[:, 0]).tolist()
        lowered = {s: miss for s in missers if (miss := moderated_miss(answers, s, *rates[s])) < rates[s, 0]}
        for source, miss in lowered.items():
            free[source, :, 0], point.rates[source, :, 0] = 0, torch.tensor(miss).logit()
        point = fitted(point) if lowered else point
        # The rates that the declarations rule out are dropped again.
        fitter.free = torch.from_numpy(self._scope.free)[:, None]
        return _Fit(supervision, fitter, point)

    def _by_label(self, fit: _Fit, calibration: list[Effect]) -> _Fit:
        """Rates for each label, where the answers show that they differ."""
        (n_items, n_labels), n_sources = self._supervision.answers.shape, len(self._scope.basis)
        is_checked = ~self._is_lone | self._trusted.any()
        too_large = n_items * n_labels > _MOST_CELLS_BY_LABEL or n_sources * n_labels > _MOST_RATES
        if too_large or n_labels == 1 or not (is_checked & self._is_learned).any():
            return fit
        supervision = fit.supervision.with_rates(replace(self._start, table=self._start.widened(n_labels)))
        fitter = RateFitter(supervision, self._scope.free)
        start = point = Point(fit.point.rates[:, [0] * n_labels + [1]], fit.point.labels)
        scale = fitter.free * torch.tensor(is_checked)[:, None, None] * torch.tensor([1.0] * n_labels + [0])[:, None]
        of_label, of_both = (Effect(RATES, (rows, n_labels + 1, 2), scale.double()) for rows in (1, n_sources))
        if AGREEMENT not in self._scope.basis and not self._trusted[self._scope.items].all():
            # Only the trusted items tell a label's base rate from its errors, so the two must move together.
            point = fitter.fit(point, [of_both._replace(scale=_OF_LABEL * of_both.scale), *calibration], _TOLERANCE)[0]
            return _Fit(supervision, fitter, point)
        # The base rates stay as they are. Left free they drift against the labels' rates, on little evidence.
        for effect in [of_label, of_both][: self._is_learned.sum()]:
            if supported := fitter.supported(point, effect):
                point = fitter.fit(point, [supported], _TOLERANCE)[0]
        return fit if point is start else _Fit(supervision, fitter, point)

    def _anchored(self, fit: _Fit) -> _Fit:
        """A crowd can agree and be wrong. Where trusted items clearly show that, they set the level of all rates."""
        supervision, fitter, point = fit
        trusted: Ints = np.flatnonzero(supervision.answers.trusted_items)
        checked = supervision[trusted]
        if len(trusted) == len(supervision) or checked.answers.counts()[self._is_learned, 1].sum() < ENOUGH_YESES:
            return fit
        anchor, start = RateFitter(checked, self._scope.free), Point(point.rates, point.labels[trusted])
        shift = Effect(LABELS, (1, 1), torch.tensor(_SHARED))
        moved, loss = anchor.fit(start, [Effect(RATES, (1, 1, 2), _SHARED * anchor.free.double()), shift], _TOLERANCE)
        if anchor.at(start)[0] - loss < 3 * CLEAR_GAIN:
            return fit
        return _Fit(supervision, fitter, Point(moved.rates, point.labels + (moved.labels - start.labels).mean()))


def _calibration(logits: Tensor, is_held: Tensor, *, may_bend: bool) -> list[Effect]:
    """A shift and a stretch of out-of-fold logits; for the other items, a base rate for each label.

    What the logits get wrong at their top would pass for misses, so they may bend there. But to a lone source
    that top is the only sign of its misses.
    """
    effects = []
    if is_held.any():
        likely = logits.sigmoid() * is_held
        centred = logits - (logits * likely).sum() / likely.sum()
        effects += [Effect(LABELS, (1, 1), _SHARED * is_held), Effect(LABELS, (1, 1), centred * is_held)]
        effects += [Effect(LABELS, (1, 1), (logits - knee).relu() * is_held) for knee in _KNEES if may_bend]
    if not is_held.all():
        effects += [Effect(LABELS, (1, 1), _SHARED * (1 - is_held)), Effect(LABELS, (1, logits.shape[1]), 1 - is_held)]
    return effects
