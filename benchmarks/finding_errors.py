"""`review` beside cleanlab, on planted wrong and missing labels: python benchmarks/finding_errors.py DATA"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.multilabel_classification.rank import get_label_quality_scores, get_label_quality_scores_per_class
from peers import logistic_out_of_fold
from sets import SETS, load_split, planted
from sklearn.metrics import average_precision_score

from anyof import review


def by_anyof(X, Y):
    """The doubt of each cell and of each item."""
    queue, doubts = review(X, Y, top=10 * len(Y)), np.zeros(Y.shape)
    doubts[queue["item"], [int(labels[0]) for labels in queue["labels"]]] = queue["doubt"]
    return doubts, 1 - (1 - doubts).prod(axis=1)


def by_cleanlab(X, Y):
    probabilities, tags = logistic_out_of_fold(X, Y)[1], [np.flatnonzero(row).tolist() for row in Y]
    return -get_label_quality_scores_per_class(tags, probabilities), -get_label_quality_scores(tags, probabilities)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    options = parser.parse_args()
    rows = {}
    for name in options.sets:
        split = load_split(options.data, name)
        Y = planted(split.Y_train, np.random.default_rng(0))
        is_error, rows[name] = split.Y_train != Y, {}
        for method, find in {"anyof": by_anyof, "cleanlab": by_cleanlab}.items():
            start = time.perf_counter()
            of_cells, of_items = find(split.X_train, Y)
            rows[name] |= {
                ("seconds", method): time.perf_counter() - start,
                ("cells", method): average_precision_score(is_error.ravel(), of_cells.ravel()),
                ("wrong", method): average_precision_score(is_error[Y == 1], of_cells[Y == 1]),
                ("missing", method): average_precision_score(is_error[Y == 0], of_cells[Y == 0]),
                ("items", method): average_precision_score(is_error.any(axis=1), of_items),
            }
    print(pd.DataFrame(rows).T.sort_index(axis=1).round(3).to_string())


if __name__ == "__main__":
    main()
