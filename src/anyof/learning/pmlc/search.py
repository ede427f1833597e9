"""B, the rank and the latent noise, chosen together by held-out answers."""

from itertools import product
from typing import Any

from torch import Tensor

from anyof.learning.held_out import HeldOut
from anyof.learning.linear import MAX_WEIGHTS
from anyof.learning.pmlc.fitting import Fitter
from anyof.learning.pmlc.inference import Settings
from anyof.learning.pmlc.model import LatentModel
from anyof.learning.task import Task

_LADDERS = {"B": [1, 3, 9, 27], "rank": [3, 6, 12, 24, 48, 96, 192], "noise": [0.01, 0.03, 0.1, 0.3, 1, 3, 10]}
_FIRST = Settings(B=9, rank=48, noise=1)
# B and the noise also move together, since the good fits lie along a ridge between them. The rank comes last,
# since a higher one makes every later fit slower.
_STAGES: list[list[tuple[str, ...]]] = [[("B", "noise"), ("noise",), ("B",)], [("rank",)]]
# A smaller relative gain in held-out log-likelihood is not worth another fit.
_LEAST_GAIN = 1e-3


class PMLCCandidate:
    """PMLC on one task. The settings that are not `given` are walked uphill, unless `searching` is off."""

    C = None

    def __init__(self, task: Task, fitter: Fitter, given: dict[str, Any], *, searching: bool = True) -> None:
        self._task, self._fitter = task, fitter
        self._free = set(_LADDERS) - set(given) if searching else set()
        self.settings = self._capped(_FIRST._replace(**given))
        self.scores: dict[Settings, float] = {}
        self.trace: list[float] = []
        self.form = fitter.form
        self._best_logits: Tensor

    def score(self, held_out: HeldOut, settings: Settings) -> float:
        """The held-out log-likelihood after calibration. Clearly better settings become the candidate's own."""
        if settings not in self.scores:
            models = [self._fitter.fit(self._task.X[f.train_rows], f.train.cells, settings)[0] for f in held_out.folds]
            logits = held_out.logits(models, self._task.X)
            self.scores[settings] = held_out.calibrated_score(logits)
            if settings == self.settings or self.scores[settings] > self.scores[self.settings] * (1 - _LEAST_GAIN):
                self.settings, self._best_logits = settings, logits
        return self.scores[settings]

    def try_out(self, held_out: HeldOut) -> Tensor:
        self.score(held_out, self.settings)
        for moves in _STAGES:
            before = None
            while before != self.settings:
                before = self.settings
                for names, direction in product(filter(self._free.issuperset, moves), (1, -1)):
                    self._follow(held_out, names, direction)
        return self._best_logits

    def finish(self) -> LatentModel:
        cells = self._task.supervision.cells
        self.form = self._fitter.form_for(cells)
        model, self.trace = self._fitter.fit(self._task.X, cells, self.settings)
        return model

    def _follow(self, held_out: HeldOut, names: tuple[str, ...], direction: int) -> None:
        """Step along the ladders for as long as that helps."""
        before = None
        while before != self.settings:
            before = self.settings
            steps = {name: _next_rung(_LADDERS[name], getattr(before, name), direction) for name in names}
            self.score(held_out, self._capped(before._replace(**steps)))

    def _capped(self, settings: Settings) -> Settings:
        return settings._replace(rank=min(settings.rank, self._task.supervision.n_labels, most_rank(self._task)))


def most_rank(task: Task) -> int:
    """The items and the features each take a latent vector, and several copies of those must fit in memory."""
    return max(1, MAX_WEIGHTS // max(task.X.shape))


def _next_rung(ladder: Any, value: float, direction: int) -> Any:
    return next((rung for rung in ladder[::direction] if (rung - value) * direction > 0), value)
