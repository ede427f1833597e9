"""Where to look first, before any tagger says so."""

from typing import Any

import numpy as np
from scipy import sparse

from anyof.answers import Answers
from anyof.answers.records import Ints
from anyof.answers.taxonomy import Taxonomy
from anyof.asking.names import mentions
from anyof.asking.prospects import Hints
from anyof.data.features.columns import Columns, holds_texts
from anyof.errors import InputError

# Without a tagger, hints are a guide if this share of the items has one.
_ENOUGH_HINTS = 0.2


def hints_for(given: Any, X: Any, answers: Answers, taxonomy: Taxonomy | None) -> Hints | None:
    if given is not None:
        table = sparse.csr_array(given, dtype=np.float32)
        if table.shape != answers.shape or not 0 <= table.min() <= table.max() <= 1:
            raise InputError(f"hints has shape {table.shape}; expected {answers.shape}, with numbers from 0 to 1.")
        return lambda items: table[items]
    has_texts = holds_texts(X) or "text" in getattr(X, "columns", ())
    if not has_texts or (texts := Columns.of(X).others.get("text")) is None:
        return None
    return lambda items: mentions(texts.iloc[items], answers.labels, taxonomy.descriptions if taxonomy else {})


def is_guide(hints: Hints | None, pool: Ints) -> bool:
    return bool(hints and len(pool) and (hints(pool[:500]).max(axis=1).toarray() > 0.5).mean() >= _ENOUGH_HINTS)
