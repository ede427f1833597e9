"""The tags that a crowd's answers alone agree on, with each source weighed by its error rates."""

import numpy as np
import pandas as pd

from anyof.answers import Answers
from anyof.data.label_cells import join_labels
from anyof.data.predictions import tags_of, tags_table
from anyof.estimators import Tagger
from anyof.learning.task import chunks


def consensus(ids: pd.Index, answers: Answers, *, with_scores: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table of tags, and the sources' rates. If some cells stay unknown, a `shown` column lists the others."""
    tagger, labels, answered = Tagger().fit(None, answers), answers.labels, np.flatnonzero(answers.answered)
    parts, tables = [answered[part] for part in chunks(len(answered), len(labels))], []
    is_whole = all(answers[rows].spoken_of().all() for rows in parts)
    for rows in parts:
        own = answers[rows]
        beliefs, is_known = tagger.posterior(None, own), own.spoken_of()
        tags = tags_of(np.where(is_known, beliefs, 0), labels, 0.5, None)
        table = tags_table(ids[rows], tags, pd.DataFrame(beliefs, columns=labels) if with_scores else None)
        if not is_whole:
            table.insert(2, "shown", [join_labels(shown) for shown in tags_of(is_known * 1.0, labels, 0.5, None)])
        tables.append(table[is_known.any(axis=1)])
    return pd.concat(tables, ignore_index=True), tagger.sources_
