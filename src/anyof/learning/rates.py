"""The error rates that training uses for each source, and where they come from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anyof.answers import Answers, Rates

# A rate of 0 has no logarithm, and a contradiction would leave nothing to learn from. These stand in for
# log 0. They are too small to move a posterior, and a trusted answer outweighs 100 taken at their word.
LOG_NEVER_AT_WORD = -50.0
LOG_NEVER_TRUSTED = -5000.0

# For a source declared to err without rates: the share of true labels it misses, or of its yeses that are false.
ASSUMED_ERROR_SHARE = 0.25


@dataclass(frozen=True)
class SourceRates:
    """One entry for each source, in the order of `Answers.errors`."""

    miss: NDArray[np.float64]
    false_alarm: NDArray[np.float64]
    basis: list[str]

    @classmethod
    def declared(cls, answers: Answers) -> "SourceRates":
        """The rates that follow from how the sources were declared."""
        rates, basis = np.zeros((len(answers.errors), 2)), []
        counts = answers.counts() if {"extras", "both"} & set(answers.errors.values()) else None
        for source, errors in enumerate(answers.errors.values()):
            if isinstance(errors, Rates):
                rates[source] = errors
            if errors in ("misses", "both"):
                rates[source, 0] = ASSUMED_ERROR_SHARE
            if errors in ("extras", "both") and counts is not None:
                rates[source, 1] = ASSUMED_ERROR_SHARE * counts[source, 1] / max(counts[source].sum(), 1)
            basis.append("given" if isinstance(errors, Rates) else _BASIS.get(errors, "assumed"))
        return cls(rates[:, 0], rates[:, 1], basis)

    @property
    def are_zero(self) -> bool:
        return not (self.miss.any() or self.false_alarm.any())

    def log_probabilities(self) -> NDArray[np.float64]:
        """log P(answer | truth), indexed by [source, answer, truth], with 0 for no and 1 for yes."""
        table = np.array([[1 - self.false_alarm, self.miss], [self.false_alarm, 1 - self.miss]])
        floor = [LOG_NEVER_TRUSTED if basis in ("trusted", "given") else LOG_NEVER_AT_WORD for basis in self.basis]
        with np.errstate(divide="ignore"):
            return np.maximum(np.log(table), floor).transpose(2, 0, 1)


_BASIS = {"auto": "at its word", "trusted": "trusted"}
