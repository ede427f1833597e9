"""Tags from a project's latest tagger."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from anyof.data.predictions import tags_of
from anyof.errors import ConflictError, InputError, quoted
from anyof.estimators import load
from anyof.estimators.base import Estimator
from anyof.project.items import read_items
from anyof.project.project import TAGGER, Project

_FEWEST_SCORES = 10


def predict(folder: Path, items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Items are given by their features, or all by the ids that they have in the project."""
    if not (saved := folder / TAGGER).exists():
        raise ConflictError("There is no tagger yet. Answer some questions first.")
    tagger, given = _tagger(saved, saved.stat().st_mtime_ns), pd.DataFrame(items)
    with Project(folder) as project:
        if list(given.columns) == ["id"]:
            ids, X = _items(folder, project.n_items)
            if (rows := ids.get_indexer(given["id"].astype(str))).min() < 0:
                raise InputError(f"There is no item with the id {quoted(given['id'][rows.argmin()])}.")
            given = X.iloc[rows]
        elif "image" in project.store.get("columns"):
            raise InputError("The server opens no images but its project's. Import them, and give only their ids.")
    probabilities, labels = tagger.predict_proba(given), tagger.classes_.tolist()
    return [
        {
            "labels": tags,
            "scores": {labels[at]: float(row[at]) for at in np.argsort(-row)[: max(_FEWEST_SCORES, len(tags))]},
        }
        for tags, row in zip(tags_of(probabilities, labels, tagger.threshold_, None), probabilities, strict=True)
    ]


@lru_cache(maxsize=1)
def _tagger(path: Path, _written: int) -> Estimator:
    return load(path)


@lru_cache(maxsize=1)
def _items(folder: Path, _count: int) -> tuple[pd.Index, pd.DataFrame]:
    with Project(folder) as project:
        return read_items(project.store, folder)
