"""Results as tables that read back as answers files."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from anyof.data.answer_tables import TRUSTED
from anyof.data.dataset import Dataset
from anyof.data.features.columns import RESERVED, folded
from anyof.data.label_cells import join_labels


def tags_of(probabilities: NDArray[Any], labels: Sequence[str], threshold: float, top_k: int | None) -> list[list[str]]:
    """Each item's labels at or above the threshold, likeliest first, and at most `top_k` of them."""
    chosen = probabilities >= threshold
    if top_k is not None and top_k < len(labels):
        likeliest = np.zeros_like(chosen)
        np.put_along_axis(likeliest, np.argpartition(-probabilities, top_k - 1, axis=1)[:, :top_k], True, axis=1)
        chosen &= likeliest
    rows, columns = np.nonzero(chosen)
    names = np.array(labels, object)[columns[np.lexsort((-probabilities[rows, columns], rows))]].tolist()
    return [names[start:end] for start, end in pairwise([0, *np.cumsum(chosen.sum(axis=1)).tolist()])]


def tags_table(ids: pd.Index, tags: list[list[str]], scores: pd.DataFrame | None) -> pd.DataFrame:
    table = pd.DataFrame({"id": ids, "labels": [join_labels(labels) for labels in tags]})
    if scores is None:
        return table
    # A label may be called "id" or "labels" too.
    return table.join(scores.rename(columns=lambda name: f"{name} (score)" if folded(name) in RESERVED else name))


def review_table(queue: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """A review queue as questions with a blank answer, which count as trusted once it is filled in."""
    items = queue["item"].to_numpy()
    questions = {"id": dataset.ids[items], "labels": queue["labels"].map(join_labels), "answer": ""}
    reasons = {"problem": queue["problem"], "doubt": queue["doubt"].round(3), "said": queue["said"]}
    shown = {name: column[items] for name, column in dataset.shown.items()}
    return pd.DataFrame(questions | reasons | shown | {"source": TRUSTED})
