"""Default `Tagger` beside its peers on the standard test splits: python benchmarks/accuracy.py DATA"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from peers import plain_gsmll, tuned_logistic
from sets import SETS, Groups, Split, known30, load_split, missed50, noisy

from anyof import Answers, Tagger
from anyof.evaluation import evaluate

REGIMES = ["complete", "known30", "groups", "missed50", "noisy"]


def default_tagger(X_train, y, X_test, seed):
    tagger = Tagger(random_state=seed).fit(X_train, y)
    return tagger.predict_proba(X_test), tagger.threshold_


def scored(split: Split, method, y, *settings) -> dict[str, float]:
    start = time.perf_counter()
    scores, threshold = method(split.X_train, y, split.X_test, *settings)
    seconds = time.perf_counter() - start
    overall = evaluate(split.Y_test, scores, threshold=threshold).overall
    # The number of tags given, and the number that the probabilities add up to, as shares of the true number.
    counts = {"tags": (scores >= threshold).sum() / split.Y_test.sum(), "expected": scores.sum() / split.Y_test.sum()}
    return {name: overall[name] for name in ("lrap", "macro_ap", "micro_f1")} | counts | {"seconds": seconds}


def compare(split: Split, regime: str, seed: int) -> dict[str, dict[str, float]]:
    rng = np.random.default_rng(seed)
    if regime in ("missed50", "noisy"):
        weaken, errors = (missed50, "misses") if regime == "missed50" else (noisy, "both")
        Y = weaken(split.Y_train, rng)
        answers = Answers.from_matrix(Y, errors=errors)
        return {"anyof": scored(split, default_tagger, answers, seed), "logistic": scored(split, tuned_logistic, Y)}
    if regime != "groups":
        Y = split.Y_train if regime == "complete" else known30(split.Y_train, rng)
        return {"anyof": scored(split, default_tagger, Y, seed), "logistic": scored(split, tuned_logistic, Y)}
    groups = Groups.draw(split.Y_train, rng)
    # This peer alone may pick its setting on the test rows.
    networks = [scored(split, plain_gsmll, groups, decay) for decay in (1e-4, 1e-3, 1e-2)]
    return {
        "anyof": scored(split, default_tagger, groups.answers(), seed),
        "GS-MLL": max(networks, key=lambda figures: figures["lrap"]),
        "smeared": scored(split, tuned_logistic, groups.smeared()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--regimes", nargs="+", default=REGIMES, choices=REGIMES)
    parser.add_argument("--seeds", type=int, default=1, help="Average over this many draws of the answers.")
    options = parser.parse_args()
    for regime in options.regimes:
        rows = {}
        for name in options.sets:
            split = load_split(options.data, name)
            runs = [pd.DataFrame(compare(split, regime, seed)).unstack() for seed in range(options.seeds)]
            rows[name] = sum(runs) / len(runs)
        table = pd.DataFrame(rows).T
        table.loc["mean"] = table.mean()
        print(f"\n{regime}\n{table.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
