"""The error rates that the likelihood uses for each source."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anyof.answers import Answers, Rates
from anyof.answers.records import Mask

Doubles = NDArray[np.float64]

# A rate of 0 has no logarithm, and a contradiction would leave nothing to learn from. These stand in for
# log 0. They are too small to move a posterior, and a trusted answer outweighs 100 taken at their word.
LOG_NEVER_AT_WORD = -50.0
LOG_NEVER_TRUSTED = -5000.0

# Until its rates are learned: the share of true labels that a source misses, or of its yeses that are false.
_ASSUMED_ERROR_SHARE = 0.25

AT_ITS_WORD, TRUSTED, GIVEN, ASSUMED = "at its word", "trusted", "given", "assumed"
# Whether each kind of source can miss, and whether it can raise a false alarm.
FALLIBLE = {"misses": (True, False), "extras": (False, True), "both": (True, True)}


@dataclass(frozen=True)
class SourceRates:
    """`table` is indexed by [source, column, miss or false alarm], with sources as in `Answers.errors`.

    The last column is for answers on groups. Before it comes one for all labels, or one for each.
    `correlation` is that of different sources' errors on the same question.
    """

    table: Doubles
    basis: list[str]
    correlation: float = 0.0

    @classmethod
    def declared(cls, answers: Answers) -> SourceRates:
        """The rates that follow from how the sources were declared."""
        rates, basis = np.zeros((len(answers.errors), 2)), []
        assumed = assumed_rates(answers) if FALLIBLE.keys() & set(answers.errors.values()) else rates
        for source, errors in enumerate(answers.errors.values()):
            if isinstance(errors, Rates):
                rates[source] = errors
            elif errors in FALLIBLE:
                rates[source] = assumed[source] * FALLIBLE[errors]
            basis.append(GIVEN if isinstance(errors, Rates) else _BASIS.get(errors, ASSUMED))
        return cls(np.stack([rates, rates], axis=1), basis)

    @property
    def width(self) -> int:
        """The number of columns for single labels."""
        return self.table.shape[1] - 1

    @property
    def errs(self) -> Mask:
        return np.asarray(self.table.any(axis=(1, 2)))

    @property
    def are_zero(self) -> bool:
        return not self.table.any()

    def widened(self, width: int) -> Doubles:
        """A copy of the table, with `width` columns for single labels."""
        return self.table.repeat([width // self.width] * self.width + [1], axis=1)

    def log_probabilities(self) -> Doubles:
        """log P(answer | truth), indexed by [source, column, answer, truth], with 0 for no and 1 for yes."""
        miss, false_alarm = np.moveaxis(self.table, -1, 0)
        table = np.stack([1 - false_alarm, miss, false_alarm, 1 - miss], axis=-1).reshape(*miss.shape, 2, 2)
        floor = np.where(np.isin(self.basis, (TRUSTED, GIVEN)), LOG_NEVER_TRUSTED, LOG_NEVER_AT_WORD)
        with np.errstate(divide="ignore"):
            return np.maximum(np.log(table), floor[:, None, None, None])


_BASIS = {"auto": AT_ITS_WORD, "trusted": TRUSTED}


def assumed_rates(answers: Answers) -> Doubles:
    """A miss and a false-alarm rate for each source, from nothing but how often it says yes."""
    noes, yeses = answers.counts().T
    return _ASSUMED_ERROR_SHARE * np.column_stack([np.ones(len(noes)), (yeses + 0.5) / (yeses + noes + 1)])
