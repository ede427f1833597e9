"""A study's learning curves, and what they say of each published claim."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from anyof.study.published.design import CLAIMS, FIGURES, Claim
from anyof.study.published.scoring import METRICS
from anyof.study.simulators import Setting

# An effect is small if it is under this share of the distance from base rates to full labels.
SMALL = 0.2


@dataclass(frozen=True)
class Results:
    curves: pd.DataFrame  # a row for each setting, seed and epoch
    full_labels: pd.DataFrame  # the same network on the full labels: a row for each seed and epoch
    base_rates: dict[str, float]
    figures: list[int]
    n_trained: int  # in this run; the others came from the journal

    @property
    def baselines(self) -> pd.DataFrame:
        parts = {"base rates": pd.DataFrame([self.base_rates]), "full labels": self.full_labels}
        table = pd.concat(parts, names=["baseline"]).reset_index(level=0)
        return table[["baseline", *self.full_labels.columns]].astype({"seed": "Int64", "epoch": "Int64"})

    @cached_property
    def final(self) -> pd.DataFrame:
        """A row for each setting and seed."""
        return _late(self.curves).groupby([*Setting._fields, "seed"]).mean(skipna=False).reset_index()

    @property
    def references(self) -> pd.DataFrame:
        rows = {"base rates": self.base_rates, "full labels": _late(self.full_labels)[METRICS].mean(skipna=False)}
        return pd.DataFrame(rows).T.rename_axis("baseline")

    @property
    def n_diverged(self) -> int:
        return int(self.final["mse"].isna().sum())

    def shown_in(self, figure: int) -> pd.DataFrame:
        """The rows of `final` that a figure shows."""
        return self.final.merge(pd.DataFrame(FIGURES[figure].settings))

    def verdicts(self, metric: str = "mse") -> pd.DataFrame:
        """A row for each claim: the change in the error, the half-width of its 95% interval, and the verdict."""
        small = SMALL * abs(np.subtract(*self.references[metric]))
        rows = {}
        for claim in (claim for claim in CLAIMS if claim.figure in self.figures):
            effect, margin = mean_and_margin(self._changes(claim, metric))
            verdict = _verdict(claim, effect, margin, small)
            rows[claim.text] = {"figure": claim.figure, "effect": effect, "margin": margin, "verdict": verdict}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("claim")

    def _changes(self, claim: Claim, metric: str) -> pd.Series:
        """For each seed, the last curve less the first, averaged over the panels."""
        panels = FIGURES[claim.figure]
        shown = self.shown_in(claim.figure)
        shown = shown if claim.row is None else shown[shown[panels.rows] == claim.row]
        by_curve = shown.groupby(["seed", panels.curves])[metric].mean(skipna=False).unstack()
        return by_curve.iloc[:, -1] - by_curve.iloc[:, 0]


def mean_and_margin(values: pd.Series) -> tuple[float, float]:
    """The mean, and the half-width of its 95% interval by Student's t."""
    return float(values.mean(skipna=False)), float(stdtrit(len(values) - 1, 0.975) * values.sem(skipna=False))


def _late(curves: pd.DataFrame) -> pd.DataFrame:
    """The last tenth of the epochs, whose mean is steadier than the very last."""
    return curves[curves["epoch"] > 0.9 * curves["epoch"].max()]


def _verdict(claim: Claim, effect: float, margin: float, small: float) -> str:
    if claim.error == "stays":
        holds, fails = abs(effect) + margin < small, abs(effect) - margin > small
    else:
        towards = effect if claim.error == "rises" else -effect
        holds, fails = towards > margin, towards < -margin
    return "holds" if holds else "does not hold" if fails else "undecided"
