"""The ways to spend a visit to one item, and the best of them at a price of value for a second."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from anyof.asking.cost import Cost
from anyof.asking.prospects import Prospects

# An "any" group holds about this many labels that apply, and a yes takes about this many questions to follow up.
_GROUP_MASS, _FOLLOW_UPS = 0.35, 3


class Ask(NamedTuple):
    kind: str
    labels: list[int]
    seconds: float  # expected, without the item's own
    node: str | None = None


@dataclass(frozen=True)
class Rules:
    cost: Cost
    kinds: Collection[str]
    longest: int
    budget: float


class Visits:
    """Each item's labels in order of value. An option is a kind of question on the first so many of them.

    `values`, `seconds` and `prices` are (items, options). A price adds the time that following up a yes will take.
    """

    def __init__(self, prospects: Prospects, rules: Rules) -> None:
        self._rules, cost = rules, rules.cost
        values, self._order = prospects.values.sort(dim=1, descending=True)
        self._yes = prospects.yes.gather(1, self._order)
        self._n_open = (values > 0).sum(dim=1, keepdim=True)
        n_labels = values.shape[1]
        steps = np.geomspace(1, n_labels, 40).round()
        lengths = torch.from_numpy(np.unique([*steps, min(rules.longest, n_labels)])).long()
        self._lengths = torch.minimum(lengths, self._n_open).clamp(min=1)

        # The chance that no earlier label applies, less that of the ending that is known not to come.
        reached = (1 - self._yes).cumprod(dim=1).roll(1, dims=1)
        never = (reached[:, :1] * prospects.ruled_out[:, None]).clone()
        reached[:, 0] = 1
        self.scale = 1 / (1 - never)

        def up_to(amounts: Tensor) -> Tensor:
            return amounts.cumsum(dim=1).gather(1, self._lengths - 1)

        # "any" tells less than "tick" for the same time, so it is used only in its place.
        self._kinds = [kind for kind in ("find", "tick" if "tick" in rules.kinds else "any") if kind in rules.kinds]
        options = []
        for kind in self._kinds:
            if kind == "find":
                read = up_to(reached - never) * self.scale
                value = up_to(values * reached) * (self._lengths <= rules.longest)
                price = seconds = cost.question + cost.label * read
            else:
                value, n_questions = up_to(values), (self._lengths / rules.longest).ceil()
                if kind == "any":
                    n_questions = torch.maximum(n_questions, up_to((self._yes / _GROUP_MASS).clamp(max=1)).ceil())
                price = seconds = cost.question * n_questions + cost.label * self._lengths
                if kind == "any":
                    grouped = self._yes < _GROUP_MASS
                    price = seconds + up_to(grouped * (self._yes * self._per_yes + 2 * _GROUP_MASS * cost.label))
            options.append((value * self.scale, cost.item + seconds, cost.item + price))
        self.values, self.seconds, self.prices = (torch.cat(parts, dim=1) for parts in zip(*options, strict=True))
        self.values *= self.seconds <= rules.budget

    @property
    def _per_yes(self) -> float:
        return self._rules.cost.item + _FOLLOW_UPS * self._rules.cost.question

    def best(self, rate: float) -> tuple[Tensor, Tensor]:
        """Each item's gain over spending the time elsewhere at this value a second, and the option that gives it."""
        return torch.where(self.values > 0, self.values - rate * self.prices, -torch.inf).max(dim=1)

    def rate_for(self, seconds: float) -> float:
        """The value a second at which the visits that gain add up to this time."""
        high = float((self.values / self.prices).max())
        low = 1e-6 * high
        for _ in range(16):
            gain, option = self.best(rate := (low * high) ** 0.5)
            is_enough = self.seconds.gather(1, option[:, None])[gain > 0].sum() > seconds
            low, high = (rate, high) if is_enough else (low, rate)
        return low

    def asks(self, row: int, option: int) -> Iterator[Ask]:
        which, step = divmod(option, self._lengths.shape[1])
        kind, length = self._kinds[which], int(self._lengths[row, step])
        cost, longest = self._rules.cost, self._rules.longest
        labels = self._order[row, :length].numpy()
        if kind == "find":
            yield Ask(kind, labels.tolist(), float(self.seconds[row, option]) - cost.item)
            return
        starts = list(range(0, length, longest))
        if kind == "any":
            starts = _group_starts(self._yes[row, :length].tolist(), longest)
        for part in np.split(labels, starts[1:]):
            yield Ask(kind, part.tolist(), cost.question + cost.label * len(part))


def _group_starts(probabilities: list[float], longest: int) -> list[int]:
    starts, mass = [0], 0.0
    for place, probability in enumerate(probabilities):
        if place > starts[-1] and (mass + probability / 2 > _GROUP_MASS or place - starts[-1] == longest):
            starts, mass = [*starts, place], 0.0
        mass += probability
    return starts
