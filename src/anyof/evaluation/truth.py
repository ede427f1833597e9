"""What scores are measured against: which items, which cells, which groups, and a sentence that says so."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anyof.answers import Answers, Rates
from anyof.answers.records import Ints, Records, Says
from anyof.errors import InputError, counted, listed

# Fewer trusted items than this give a worse measure than fallible answers do.
FEWEST_TRUSTED_ITEMS = 10


@dataclass(frozen=True)
class Truth:
    rows: Ints  # the items that are scored
    cells: NDArray[np.float32]  # their 1, 0 and NaN
    groups: Records  # their answers on several labels
    is_trusted: bool
    description: str

    @classmethod
    def of(cls, answers: Answers) -> Truth:
        """The planner's held-out lists, or the trusted items if there are enough, or else all that have answers."""
        rows, is_trusted = np.flatnonzero(answers.answered), answers.trusted_items
        if not len(rows):
            raise InputError("The truth settles no cell and holds no answer, so there is nothing to score.")
        only_trusted, noun = int(is_trusted.sum()) >= min(FEWEST_TRUSTED_ITEMS, len(rows)), "item"
        if answers.held_out_items.any():
            rows, only_trusted, noun = np.flatnonzero(answers.held_out_items), False, "held-out random item"
        elif only_trusted:
            noun = "trusted item"
            rows, records = np.flatnonzero(is_trusted), answers.records
            answers = answers.with_records(records[answers.is_trusted[records.source]])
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
