"""Where to cut probabilities into tags."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from anyof.errors import InputError
from anyof.settings import check_range

# Even in the logit, so that rare labels' small probabilities are resolved too.
_CANDIDATES = expit(np.linspace(-12, 8, 1001))
_NEAR_BEST = 0.995
# A precision that rests on fewer tags is luck.
_FEWEST_TAGS = 10


@dataclass(frozen=True)
class Curve:
    """The true tags and all tags at a threshold of 0, and then at each candidate threshold."""

    hits: NDArray[np.float64]
    tags: NDArray[np.float64]

    @classmethod
    def of(cls, probabilities: NDArray[Any], beliefs: NDArray[Any], weights: NDArray[Any]) -> Curve:
        """Each cell is true with probability `beliefs`. `weights` has an entry for each item.

        With complete labels those are plain counts. With unknown cells, groups or errors the beliefs are the
        posterior, so every answer counts for as much as it tells.
        """
        passed = np.searchsorted(_CANDIDATES, probabilities.ravel(), side="right")
        by_item = weights[:, None] / weights.mean()

        def at_or_above(amounts: NDArray[Any]) -> NDArray[np.float64]:
            return np.bincount(passed, amounts.ravel(), len(_CANDIDATES) + 1)[::-1].cumsum()[::-1].astype(float)

        return cls(at_or_above(beliefs * by_item), at_or_above(np.broadcast_to(by_item, beliefs.shape)))

    def best_f1(self, *, keeping_count: bool = False) -> float:
        """The threshold with the best expected micro-F1; of those as good, perhaps the one nearest the true count."""
        if self.hits[0] < 0.5:
            return 0.5
        f1 = 2 * self.hits[1:] / (self.hits[0] + self.tags[1:])
        # The very best point of a flat, noisy curve is luck; the middle of its top is steadier.
        near_best = np.flatnonzero(f1 >= _NEAR_BEST * f1.max())
        chosen = np.abs(self.tags[1:][near_best] - self.hits[0]).argmin() if keeping_count else len(near_best) // 2
        return float(_CANDIDATES[near_best[chosen]])

    def threshold_for(self, precision: float | None, recall: float | None) -> float:
        """The lowest threshold with this precision, or the highest with this recall."""
        thresholds = np.append(0, _CANDIDATES)
        if recall is not None and precision is None:
            check_range("recall", recall, 0, 1)
            return float(thresholds[self.hits >= recall * self.hits[0]][-1])
        if precision is None or recall is not None:
            raise InputError("Expected a precision or a recall, and not both: one threshold can hold only one of them.")
        check_range("precision", precision, 0, 1)
        reached = np.where(self.tags >= min(_FEWEST_TAGS, self.tags[0]), self.hits / self.tags.clip(min=1e-9), 0)
        if not (is_enough := reached >= precision - 1e-6).any():
            raise InputError(
                f"No threshold gave a precision of {precision:g} on held-out answers; the best was "
                f"{np.floor(100 * reached.max()) / 100:g}. Ask for less, or train on more answers."
            )
        return float(thresholds[is_enough][0])
