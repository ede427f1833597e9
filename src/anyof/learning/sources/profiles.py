"""What a fitted estimator knows of its sources."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from anyof.answers import Answers
from anyof.learning.rates import ASSUMED, AT_ITS_WORD, GIVEN, TRUSTED, Doubles, SourceRates

_Z_95 = 1.96
# A yes that multiplies the odds by less than this, against a no, is of no use however sure that figure is.
_LEAST_USEFUL_ODDS_RATIO = 1.5


@dataclass(frozen=True)
class Profiles:
    """An entry for each source. The arrays are (sources, 2)."""

    names: list[str]
    declarations: list[str]
    rates: SourceRates
    overall: Doubles  # the two rates, averaged over its answers
    deviations: Doubles  # the standard errors of their logits
    counts: np.ndarray  # noes and yeses

    @classmethod
    def of(cls, answers: Answers, rates: SourceRates) -> Profiles:
        """For rates that were not learned."""
        overall, declarations = rates.table[:, 0], list(map(str, answers.errors.values()))
        return cls(list(answers.errors), declarations, rates, overall, np.zeros_like(overall), answers.counts())

    @property
    def is_learned(self) -> np.ndarray:
        return ~np.isin(self.rates.basis, (AT_ITS_WORD, TRUSTED, GIVEN, ASSUMED))

    def rates_for(self, answers: Answers) -> SourceRates:
        """The learned rates for sources of the same name and declaration, and the declared ones for the others.

        An undeclared newcomer who answers beside a learned crowd is taken as a typical member. At its word it
        would overrule them all.
        """
        declared = SourceRates.declared(answers)
        learned = {key: row for row, key in enumerate(zip(self.names, self.declarations, strict=True))}
        rows = np.array([learned.get((name, str(errors)), -1) for name, errors in answers.errors.items()], int)
        if not (is_known := (rows >= 0) & self.is_learned[rows]).any():
            return declared
        table, basis = declared.widened(self.rates.width), np.array(declared.basis, object)
        table[is_known], basis[is_known] = self.rates.table[rows[is_known]], np.array(self.rates.basis)[rows[is_known]]
        if (crowd := self.is_learned & (np.array(self.declarations) == "auto"))[rows[is_known]].any():
            table[(rows < 0) & (basis == AT_ITS_WORD)] = np.median(self.rates.table[crowd], axis=0)
        return replace(self.rates, table=table, basis=basis.tolist())

    def frame(self) -> pd.DataFrame:
        centre = logit(self.overall)
        low, high = (np.where(self.deviations, expit(centre + z * self.deviations), np.nan) for z in (-_Z_95, _Z_95))
        skill, margin = -centre.sum(axis=1), _Z_95 * np.hypot(*self.deviations.T)
        columns: dict[str, Any] = {"miss": self.overall[:, 0], "false_alarm": self.overall[:, 1]}
        columns |= {"basis": self.rates.basis, "miss_low": low[:, 0], "miss_high": high[:, 0]}
        columns |= {"false_alarm_low": low[:, 1], "false_alarm_high": high[:, 1]}
        columns |= {"answers": self.counts.sum(axis=1), "yeses": self.counts[:, 1]}
        columns["at_chance"] = self.is_learned & (skill < np.maximum(margin, np.log(_LEAST_USEFUL_ODDS_RATIO)))
        return pd.DataFrame(columns, pd.Index(self.names, name="source"))

    def by_label(self, labels: list[str]) -> pd.DataFrame:
        index = pd.MultiIndex.from_product([self.names, [*labels, "(groups)"]], names=["source", "label"])
        return pd.DataFrame(self.rates.widened(len(labels)).reshape(-1, 2), index, ["miss", "false_alarm"])
