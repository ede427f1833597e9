"""Accuracy as training tags are dropped or added at random: python benchmarks/robustness.py DATA"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from peers import one_model_a_label, picked_on_a_fifth, plst
from scipy import sparse
from scipy.special import expit
from sets import Split, load_split

from anyof import PMLC, Tagger
from anyof.evaluation import evaluate

SETS = ["bibtex", "corel5k", "CAL500", "delicious"]
# The share of true tags that is dropped, and the false tags added for each true one.
DAMAGE = [(0, 0), (0.2, 0), (0.5, 0), (0.8, 0), (0, 0.5), (0, 1)]


def damaged(Y: np.ndarray, missing: float, false: float) -> np.ndarray:
    draws = np.random.default_rng(0).random(Y.shape)
    return np.where(Y == 1, draws >= missing, draws < false * Y.mean() / (1 - Y.mean())).astype(float)


def compare(split: Split, Y: np.ndarray) -> pd.DataFrame:
    """No method is told of the damage, or sees a true label."""
    models = {"PMLC": PMLC(random_state=0), "PMLC, B = 1": PMLC(1, random_state=0), "Tagger": Tagger(random_state=0)}
    scores = {name: model.fit(split.X_train, Y).predict_proba(split.X_test) for name, model in models.items()}
    Cs = [0.3, 1, 3, 10] if sparse.issparse(split.X_train) else [0.0001, 0.001, 0.01, 0.1]
    data = split.X_train, Y, split.X_test
    scores["logistic"] = picked_on_a_fifth(one_model_a_label, Cs, *data)
    scores["PLST"] = expit(picked_on_a_fifth(plst, list(product([48, 192], [3 / C for C in Cs])), *data))
    table = pd.DataFrame({name: evaluate(split.Y_test, values).overall for name, values in scores.items()})
    table.loc["B"] = {"PMLC": models["PMLC"].settings_["B"]}
    return table.loc[["lrap", "micro_auc", "p_at_1", "B"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    options = parser.parse_args()
    for name in options.sets:
        split = load_split(options.data, name)
        for missing, false in DAMAGE:
            table = compare(split, damaged(split.Y_train, missing, false))
            print(f"\n{name}, {missing:.0%} missing, {false:.0%} false\n{table.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
