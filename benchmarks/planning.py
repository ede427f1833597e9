"""Simulated seconds to 95% of the full labels' LRAP: python benchmarks/planning.py DATA"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sets import load_split

from anyof.asking import GLANCE, READ
from anyof.data.features.columns import Columns
from anyof.data.loading import Reading
from anyof.study.labelled import Labelled, read_labelled
from anyof.study.replay import simulate

MANY_LABELS, FEW_LABELS = ["reuters21578", "corel5k", "bibtex", "enron", "medical"], ["yeast", "scene"]
CONDITIONS = {"glance": {"cost": GLANCE}, "read": {"cost": READ}, "misses": {"cost": GLANCE, "rates": (0.2, 0)}}


def labelled(data: Path, name: str) -> Labelled:
    if (table := data / "text" / f"{name}.csv.gz").exists():
        return read_labelled(table, None, Reading())
    split = load_split(data, name)
    labels = [str(label) for label in range(split.Y_train.shape[1])]
    parts = Columns.of(split.X_train), split.Y_train == 1, Columns.of(split.X_test), split.Y_test == 1
    return Labelled(name, *parts, labels, [])


def compare(data: Path, name: str, condition: str, model: str, seeds: int) -> dict[str, float]:
    settings = {"model": model, "seeds": seeds, "until": 0.95, **CONDITIONS[condition]}
    summary = simulate(labelled(data, name), strategies=["planner", "whole-lists"], **settings).summary()
    return {
        "planner, hours": summary["seconds"]["planner"] / 3600,
        "whole lists, hours": summary["seconds"]["whole-lists"] / 3600,
        "saving": summary["saving"]["planner"],
        "planner, macro-AP": summary["macro_ap"]["planner"],
        "whole lists, macro-AP": summary["macro_ap"]["whole-lists"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=MANY_LABELS + FEW_LABELS)
    parser.add_argument("--conditions", nargs="+", default=list(CONDITIONS), choices=CONDITIONS)
    parser.add_argument("--model", default="linear")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    jobs = list(product(options.conditions, options.sets))
    runs = (delayed(compare)(options.data, name, condition, options.model, options.seeds) for condition, name in jobs)
    results = Parallel(-1, return_as="generator")(runs)
    for condition in options.conditions:
        table = pd.DataFrame([next(results) for _ in options.sets], options.sets)
        mean = np.exp(np.log(table["saving"].filter(MANY_LABELS)).mean(skipna=False))
        print(f"\n{condition}\n{table.round(3).to_string()}\nGeometric mean, many labels: {mean:.2f}", flush=True)


if __name__ == "__main__":
    main()
