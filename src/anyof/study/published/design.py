"""The published grid, figures and claims."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal, NamedTuple

from anyof.study.simulators import Setting

_SHARES = (0.25, 0.5, 0.75, 1.0)
_GRID: dict[str, Sequence[Any]] = {"ng": (2, 3, 4), "rc": _SHARES, "ic": _SHARES, "r": (1, 2), "ir": (1, 2, 3)}

MEANINGS = {
    "ng": "positive groups",
    "rc": "relevant coverage",
    "ic": "irrelevant coverage",
    "r": "true labels in a group",
    "ir": "false labels in a group",
}


@dataclass(frozen=True)
class Panels:
    """A figure: a curve for each value of `curves`, in two rows of four panels."""

    curves: str
    rows: str
    row_values: tuple[int, int]
    columns: str
    fixed: dict[str, float]

    @property
    def levels(self) -> dict[str, Sequence[Any]]:
        return _GRID | {self.rows: self.row_values} | {name: (value,) for name, value in self.fixed.items()}

    @property
    def settings(self) -> list[Setting]:
        return _crossed(self.levels)


FIGURES = {
    2: Panels("ng", "ir", (2, 4), "rc", {"r": 1, "ic": 0.5}),
    3: Panels("rc", "ir", (1, 2), "ic", {"ng": 3, "r": 1}),
    4: Panels("ic", "ng", (2, 3), "rc", {"r": 1, "ir": 2}),
    5: Panels("r", "ir", (1, 2), "ic", {"ng": 3, "rc": 0.5}),
    6: Panels("ir", "ng", (2, 3), "ic", {"r": 1, "rc": 0.5}),
}


class Claim(NamedTuple):
    """What the error is said to do from a figure's first curve to its last, in one row of panels or both."""

    figure: int
    text: str
    error: Literal["falls", "rises", "stays"]
    row: int | None = None


CLAIMS = [
    Claim(2, "More positive groups help", "falls"),
    Claim(2, "At ir 4, more positive groups help little", "stays", row=4),
    Claim(3, "Relevant coverage hardly matters", "stays"),
    Claim(4, "More irrelevant coverage hurts", "rises"),
    Claim(5, "More true labels in a group help", "falls"),
    Claim(6, "More false labels in a group help", "falls"),
]


def settings_for(figures: Sequence[int] | None) -> list[Setting]:
    """Those of some figures or, for None, the whole grid and all figures."""
    of_figures = {setting for number in figures or FIGURES for setting in FIGURES[number].settings}
    return sorted(of_figures.union([] if figures else _crossed(_GRID)))


def _crossed(levels: dict[str, Sequence[Any]]) -> list[Setting]:
    return [Setting(*values) for values in product(*(levels[name] for name in Setting._fields))]
