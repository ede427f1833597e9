"""What scores are measured against: which items, which cells, which groups, and a sentence that says so."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anyof.answers import Answers, Rates
from anyof.answers.records import Ints, Records, Says
from anyof.errors import InputError, counted, listed

# Fewer trusted items than this give a worse measure than fallible answers do.
FEWEST_TRUSTED_ITEMS = 10
# Scoring takes some sixty bytes a cell, so commands and reports score a sample of more than this many.
MOST_CELLS_SCORED = 2**25


@dataclass(frozen=True)
class Truth:
    rows: Ints  # the items that are scored
    cells: NDArray[np.float32]  # their 1, 0 and NaN
    groups: Records  # their answers on several labels
    is_trusted: bool
    description: str

    @classmethod
    def of(cls, answers: Answers) -> Truth:
        rows, only_trusted = scored_items(answers)
        noun = "trusted item" if only_trusted else "held-out random item" if answers.held_out_items.any() else "item"
        if only_trusted:
            answers = answers.with_records(answers.records[answers.is_trusted[answers.records.source]])
        answers = answers if len(rows) == len(answers) else answers[rows]
        is_group = (answers.records.sizes > 1) & (answers.records.says != Says.REST_NO)
        cells, groups = answers.to_matrix(), answers.records[is_group]
        # Where the noes on groups settle cells and the yeses do not, the known cells are no fair sample.
        if _mostly_unplaced(groups[groups.says == Says.YES], cells):
            cells = answers.with_records(answers.records[~is_group]).to_matrix()
        amounts = [counted(int((~np.isnan(cells)).sum()), "known cell"), counted(len(groups), "group answer")]
        description = (
            f"Measured against {' and '.join(amounts[: 1 + bool(len(groups))])} on "
            f"{counted(len(rows), noun)}, {_provenance(answers)}"
        )
        if answers.planned_items.any():
            description += " The planner chose these questions for being hard, so they are no fair sample."
        return cls(rows, cells, groups, only_trusted, description)


def scored_items(answers: Answers) -> tuple[Ints, bool]:
    """The planner's held-out lists, or enough trusted items, or else all answered; and if it is the trusted ones."""
    answered, trusted = np.flatnonzero(answers.answered), np.flatnonzero(answers.trusted_items)
    if not len(answered):
        raise InputError("The truth settles no cell and holds no answer, so there is nothing to score.")
    if answers.held_out_items.any():
        return np.flatnonzero(answers.held_out_items), False
    return (trusted, True) if len(trusted) >= min(FEWEST_TRUSTED_ITEMS, len(answered)) else (answered, False)


def few_enough(rows: Ints, n_labels: int) -> Ints:
    """The rows, or a seeded sample of as many as can be scored."""
    most = max(FEWEST_TRUSTED_ITEMS, MOST_CELLS_SCORED // n_labels)
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def _mostly_unplaced(yeses: Records, cells: NDArray[np.float32]) -> bool:
    record, label = yeses.members()
    return 2 * len(np.unique(record[cells[yeses.item[record], label] == 1])) < len(yeses)


def _provenance(answers: Answers) -> str:
    spoke = answers.counts().sum(axis=1)
    errors = {name: how for (name, how), is_used in zip(answers.errors.items(), spoke, strict=True) if is_used}
    origin = f"from {listed(errors, 3)}" + (", by majority" if len(errors) > 1 else "")
    if set(errors.values()) == {"trusted"}:
        return f"{origin}."
    if any(how.miss if isinstance(how, Rates) else how in ("misses", "both") for how in errors.values()):
        return f"{origin}. These answers miss labels, so right tags count as wrong and the scores read too low."
    return f"{origin}. These answers are not marked as trusted; any errors in them count against the tagger."
