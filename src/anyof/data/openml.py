"""OpenML's multi-label data sets."""

import warnings

import numpy as np
import pandas as pd
lazy from sklearn.datasets import fetch_openml

from anyof.answers import Answers
from anyof.data.dataset import Dataset
from anyof.data.yes_no import YES_NO
from anyof.errors import InputError, listed, quoted

# These names alone would fetch another version, which has a single target.
_IDS = {"yeast": 40597, "emotions": 40589}


def load_openml(name_or_id: str | int) -> Dataset:
    """Download a data set whose default targets are all yes or no. scikit-learn keeps it on disk."""

    key = str(_IDS.get(str(name_or_id).lower(), name_or_id))
    which = {"data_id": int(key)} if key.isdecimal() else {"name": key}
    try:
        with warnings.catch_warnings(action="ignore"):
            found = fetch_openml(**which, as_frame="auto", n_retries=1)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot fetch {quoted(name_or_id)} from OpenML: {error}. Check the id and the connection, or "
            "download the ARFF file and pass that."
        ) from None
    names = list(found.target_names)
    cells = pd.DataFrame(np.asarray(found.target, object).reshape(found.data.shape[0], -1)).astype(str)
    Y = cells.apply(lambda column: column.str.lower().map(YES_NO))
    if len(names) < 2 or (Y.isna() & cells.notna()).any(axis=None):
        raise InputError(
            f"OpenML's {quoted(name_or_id)} is not multi-label: its targets ({listed(names) or 'none'}) are not "
            "several yes-or-no columns. Another version may be; pass its numeric id."
        )
    answers = Answers.from_matrix(Y.to_numpy(float), labels=names, source="openml")
    return Dataset.numbered(found.data, len(answers), answers, [f"Fetched OpenML's data set {found.details['id']}."])
