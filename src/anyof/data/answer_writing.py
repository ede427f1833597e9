"""`Answers` as one table, which reads back as the same answers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from anyof.answers import Answers
from anyof.answers.records import Says
from anyof.data.answer_tables import CHOSEN_BY
from anyof.data.files import PathLike
from anyof.data.label_cells import ALL, join_labels
from anyof.data.tables import write_table
from anyof.errors import InputError


def write_answers(answers: Answers, path: PathLike, ids: Sequence[str] | None = None) -> None:
    """As a table, without declarations of errors. `ids` name the items, by default by their row numbers."""
    if ids is not None and len(ids) != len(answers):
        raise InputError(f"There are {len(ids)} ids for {len(answers)} items; expected one for each.")
    records, names = answers.records, np.array(answers.labels, object)
    groups = np.split(records.groups.indices, records.groups.indptr[1:-1])
    cells = np.array([join_labels(names[group].tolist()) for group in groups], object)[records.group]
    checklist, is_list = records.covering_checklist(), records.says == Says.REST_NO
    ticks = pd.Series(names[records.first_label])[checklist >= 0].groupby(checklist[checklist >= 0]).agg(list)
    table = pd.DataFrame(
        {
            "id": (records.item if ids is None else np.asarray(ids)[records.item]).astype(str),
            "labels": np.where(is_list, join_labels([]), cells),
            "answer": np.array(["no", "yes", ""])[records.says],
            "shown": np.where(is_list, np.where(records.sizes == len(names), ALL, cells), ""),
            "source": np.array(list(answers.errors), object)[records.source],
            "chosen_by": np.array(list(CHOSEN_BY))[records.chosen_by],
        },
        dtype=str,
    )
    table.loc[ticks.index, "labels"] = [join_labels(labels) for labels in ticks]
    write_table(table[checklist < 0], Path(path))
