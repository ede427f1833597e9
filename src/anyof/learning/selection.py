"""What it says of a label that the planner did not ask about it.

In theory nothing. But a model that sees only the labels that looked likely never learns what unlikely looks like, and
where labels exclude each other, those that a "find" did not reach are all but ruled out.
"""

import numpy as np

from anyof.answers import Answers
from anyof.answers.records import Says

# The factor on the odds where items have one label each, and where they have many.
_ALONE, _AMONG_MANY = 0.45, 0.95


def unasked_odds(answers: Answers) -> float:
    """A factor on the odds of each unasked label, by how seldom the planner found a second label on an item."""
    records = answers.records
    yeses = records[(records.says == Says.YES) & (records.sizes == 1) & answers.planned_items[records.item]]
    items = np.unique(np.column_stack([yeses.item, yeses.group]), axis=0)[:, 0]
    # Without any yes yet, the factor lies halfway.
    exclusive = ((len(np.unique(items)) + 5) / (len(items) + 6)) ** 4
    return _AMONG_MANY + (_ALONE - _AMONG_MANY) * exclusive
