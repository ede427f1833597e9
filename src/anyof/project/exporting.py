"""A project's answers as one table, which `fit` reads as answers and `import` as the same log."""

from functools import cache

import pandas as pd

from anyof.data.answer_tables import CHOSEN_BY
from anyof.data.label_cells import join_labels
from anyof.project import entries
from anyof.project.project import Project
lazy from anyof.reports.consensus import consensus

_COLUMNS = ["id", "labels", "answer", "shown", "source", "chosen_by", "kind", "listed", "node", "time", "seconds"]


def answers_table(project: Project) -> pd.DataFrame:
    """`shown` has the labels that the answer speaks of. `listed` has all those of a "find", in their order."""
    with project.store.transaction(writes=False):
        log, ids = entries.standing(project.store), project.store.column("SELECT id FROM items ORDER BY position")
    rows, choosers, list_cell = [], list(CHOSEN_BY), cache(join_labels)
    for question, reply, source, time, seconds, _ in log:
        if question.kind == "any":
            said = list_cell(question.labels), "yes" if reply else "no", ""
        else:
            shown, ticks = question.heard(reply)
            said = join_labels(ticks), "", list_cell(shown)
        listed = list_cell(question.labels) if question.kind == "find" else ""
        how = source, choosers[question.chosen_by], question.kind, listed, question.node or "", time or ""
        rows.append((ids[question.item], *said, *how, "" if seconds is None else repr(seconds)))
    return pd.DataFrame(rows, columns=_COLUMNS, dtype=str)


def consensus_of(project: Project, *, with_scores: bool) -> pd.DataFrame:
    with project.store.transaction(writes=False):
        answers, ids = project.answers(), project.store.column("SELECT id FROM items ORDER BY position")
    return consensus(pd.Index(ids), answers, with_scores=with_scores)[0]
