"""Merging real crowds without features, beside crowd-kit: python benchmarks/crowds.py DATA"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from crowdkit.aggregation import DawidSkene
from sets import Crowd

from anyof import Tagger
from anyof.evaluation import evaluate
from anyof.evaluation.calibration import calibration_error, reliability


def by_anyof(crowd: Crowd) -> np.ndarray:
    answers = crowd.answers()
    return Tagger().fit(None, answers).posterior(None, answers)


def by_majority(crowd: Crowd) -> np.ndarray:
    """A tie is a no."""
    return as_matrix(crowd, crowd.table.groupby(["item", "label"])["answer"].mean()) * (1 - 1e-9)


def by_dawid_skene(crowd: Crowd, per_label: bool, **settings) -> np.ndarray:
    table, (item, label) = crowd.table, crowd.positions()
    tasks = pd.DataFrame({"task": item * len(crowd.labels) + label, "worker": table["annotator"]})
    tasks["label"] = table["answer"].astype(int)
    beliefs = np.zeros(len(crowd.items) * len(crowd.labels))
    for _, part in tasks.groupby(label * per_label):
        yes = DawidSkene(**settings).fit_predict_proba(part).get(1, pd.Series())
        beliefs[yes.index] = yes
    return beliefs.reshape(len(crowd.items), -1)


def as_matrix(crowd: Crowd, by_cell: pd.Series) -> np.ndarray:
    return by_cell.unstack().reindex(crowd.items)[crowd.labels].fillna(0).to_numpy()


def scored(beliefs: np.ndarray, gold: np.ndarray) -> dict[str, float]:
    known = ~np.isnan(gold)
    right = np.where(gold == 1, beliefs, 1 - beliefs)[known]
    is_sure = np.abs(right - 0.5) > 0.49
    return {
        "micro_f1": evaluate(gold, beliefs).overall["micro_f1"],
        "log_loss": -np.log(right.clip(min=1e-6)).mean(),
        "calibration_error": calibration_error(reliability(gold, beliefs)),
        "wrong_when_sure": (right[is_sure] < 0.5).mean(),
    }


# crowd-kit's own test of convergence stops it after two iterations, since the bound that it tracks falls.
FORCED = {"n_iter": 100, "tol": -np.inf}
METHODS = {
    "anyof": by_anyof,
    "majority": by_majority,
    "Dawid-Skene, default": lambda crowd: by_dawid_skene(crowd, False),
    "Dawid-Skene, 100 iterations": lambda crowd: by_dawid_skene(crowd, False, **FORCED),
    "Dawid-Skene per label, default": lambda crowd: by_dawid_skene(crowd, True),
    "Dawid-Skene per label, 100 iterations": lambda crowd: by_dawid_skene(crowd, True, **FORCED),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    options = parser.parse_args()
    for name in ("snow_affect", "sonyc_ust"):
        crowd, rows = Crowd.load(options.data, name), {}
        for method, merge in METHODS.items():
            start = time.perf_counter()
            beliefs = merge(crowd)
            seconds = time.perf_counter() - start
            rows[method] = scored(beliefs, crowd.gold()) | {"seconds": seconds}
        print(f"\n{name}\n{pd.DataFrame(rows).T.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
