"""How far sources agree with each other, beyond what chance gives."""

import numpy as np
import pandas as pd

from anyof.answers import Answers
from anyof.answers.records import Says
from anyof.evaluation.ranking import ratio

_CELLS_PER_PASS = 2**21


def agreement(answers: Answers) -> pd.DataFrame:
    """For each label: the items on which two or more sources answered it, and Krippendorff's alpha there.

    Alpha is 1 for full agreement and 0 for chance. Answers on groups are left out.
    """
    step, totals = max(1, _CELLS_PER_PASS // answers.shape[1]), np.zeros((4, answers.shape[1]))
    for start in range(0, len(answers), step):
        asked, yeses = _votes(answers[start : start + step])
        asked, yeses = (np.where(asked > 1, counts, 0) for counts in (asked, yeses))
        totals += [values.sum(axis=0) for values in (asked > 1, asked, yeses, yeses * (asked - yeses) / (asked - 1))]
    items, n, n_yes, split = totals
    columns = {"items": items.astype(int), "alpha": 1 - ratio(split * (n - 1), n_yes * (n - n_yes))}
    return pd.DataFrame(columns, pd.Index(answers.labels, name="label"))


def _votes(answers: Answers) -> list[np.ndarray]:
    """The number of sources that answered each cell, and the number that said yes."""
    records = answers.records
    is_single = records.sizes == 1
    asked = (is_single | (records.says == Says.REST_NO)) & (records.covering_checklist() < 0)
    return [answers.per_cell(asked), answers.per_cell(is_single & (records.says == Says.YES))]
