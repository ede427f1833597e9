"""Whose rates can be learned, from what, and on which items."""

from dataclasses import dataclass

import numpy as np

from anyof.answers import Answers
from anyof.answers.records import Mask
from anyof.learning.incidence import Incidence
from anyof.learning.rates import ASSUMED, AT_ITS_WORD, FALLIBLE, Doubles, SourceRates

TRUSTED_ITEMS, AGREEMENT, OUT_OF_FOLD = "trusted items", "agreement", "out of fold"

# Fewer yeses than this say next to nothing about a rate.
ENOUGH_YESES = 30


@dataclass(frozen=True)
class Scope:
    basis: list[str]
    free: Mask  # (sources, 2): the rates to learn
    items: Mask  # the items to learn them on

    @classmethod
    def of(cls, answers: Answers, declared: SourceRates, contradicted: Mask, has_features: bool) -> Scope | None:
        """None if there is nothing to learn."""
        basis = np.array(declared.basis, object)
        is_auto, is_declared = basis == AT_ITS_WORD, basis == ASSUMED
        # Without a contradiction nothing shows that an undeclared source errs, and a fit would invent errors.
        is_auto &= contradicted.any()
        if not (is_auto | is_declared).any():
            return None

        counts, trusted = answers.counts(), answers.trusted_items
        repeats, repeated = _repeats(answers)
        on_trusted, on_whole = (answers[rows].counts() for rows in (trusted, trusted | repeated))
        compared = np.maximum(repeats, on_whole)
        is_auto &= compared.any(axis=1) & _suffices(compared[is_auto].sum(axis=0), counts[is_auto].sum(axis=0))
        is_compared = is_auto | (is_declared & _suffices(compared, counts))
        can_infer = (has_features or trusted.any()) & (counts[:, 1] >= ENOUGH_YESES)
        is_lone = is_declared & ~is_compared & can_infer
        if not (is_learned := is_compared | is_lone).any():
            return None

        basis[is_compared], basis[is_lone] = AGREEMENT, OUT_OF_FOLD if has_features else TRUSTED_ITEMS
        basis[is_compared & on_trusted.any(axis=1) & _suffices(on_trusted, compared)] = TRUSTED_ITEMS
        kinds = [FALLIBLE.get(str(errors), FALLIBLE["both"]) for errors in answers.errors.values()]
        # Items that are checked as a whole speak for themselves, and the others could only add a model's bias.
        # Spot checks may have been picked for being doubtful, which is fair only beside all the other answers.
        needs_all = is_learned & ~_suffices(on_whole, counts)
        records = answers.records
        items = trusted | repeated | (np.bincount(records.item, needs_all[records.source], len(answers)) > 0)
        return cls(basis.tolist(), is_learned[:, None] & np.array(kinds), items)


def _suffices(some: np.ndarray, of_all: np.ndarray) -> Mask:
    """Whether `some` noes and yeses are many, or at least most of all there are."""
    return (some[..., 1] >= ENOUGH_YESES) | (2 * some.sum(axis=-1) > of_all.sum(axis=-1))


def _repeats(answers: Answers) -> tuple[Doubles, Mask]:
    """Each source's noes and yeses on labels that were asked about twice, and the items where most were.

    Trusted answers are left out: they correct a source, but only whole trusted items measure it.
    """
    (n_items, n_labels), n_sources = answers.shape, len(answers.errors)
    records = answers.records[~answers.is_trusted[answers.records.source]]
    incidence = Incidence.of(records, n_items, np.ones(n_sources, bool), 1)
    rest, own, of_groups = (sums.ravel() for sums in incidence.spread(np.ones((n_sources, 2, 2, 1))))
    on_cells, item = own + of_groups @ incidence.group_cells, incidence.cells // n_labels

    def labels_asked(times: int) -> Doubles:
        listed = np.bincount(item, (on_cells >= times).astype(int) - (rest[item] >= times), n_items)
        return listed + n_labels * (rest >= times)

    twice, is_repeat = labels_asked(2), on_cells >= 2
    sums = incidence.gather(twice[:, None], is_repeat * 1.0, (incidence.group_cells @ is_repeat > 0) * 1.0)
    return sums.sum(axis=1), 2 * twice > labels_asked(1)
