"""The plain linear model beside the fastest peers: python benchmarks/linear_speed.py DATA PEERS_PYTHON"""

import argparse
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from peers import one_model_a_label, scaled
from scipy import sparse
from sets import Split, load_split
from sklearn.feature_extraction.text import CountVectorizer

from anyof import Tagger
from anyof.evaluation import evaluate

C_OF = {"bibtex": 10, "delicious": 3, "reuters21578": 10, "imdb": 1}
PEERS = ["napkinXC BR", "napkinXC PLT", "Omikuji"]


def tfidf_split(data: Path, name: str) -> Split:
    if (path := data / "text" / f"{name}.csv.gz").exists():
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        Y, test, counter = (
            table["labels"].str.get_dummies("|").to_numpy(),
            table["split"] == "test",
            CountVectorizer(min_df=2),
        )
        split = Split(
            counter.fit_transform(table["text"][~test]), Y[~test], counter.transform(table["text"][test]), Y[test]
        )
    else:
        split = load_split(data, name)
    X, X_test = (sparse.csr_array(part, dtype=np.float32) for part in scaled(split.X_train, split.X_test))
    return Split(X, split.Y_train, X_test, split.Y_test)


def best_of(n_runs: int, work) -> tuple[object, float]:
    runs = []
    for _ in range(n_runs):
        start = time.perf_counter()
        runs.append((work(), time.perf_counter() - start))
    return min(runs, key=lambda run: run[1])


def by_peer(python: Path, name: str, split: Split, C: float) -> tuple[np.ndarray, float, float]:
    with TemporaryDirectory() as folder:
        for part, matrix in {"X": split.X_train, "Y": split.Y_train, "X_test": split.X_test}.items():
            sparse.save_npz(f"{folder}/{part}.npz", sparse.csr_matrix(matrix), compressed=False)
        script = Path(__file__).with_name("linear_peers.py")
        subprocess.run([python, script, folder, name, str(C)], check=True, capture_output=True)
        result = np.load(f"{folder}/result.npz")
        return result["scores"], float(result["fit"]), float(result["top"])


def compare(split: Split, C: float, python: Path) -> pd.DataFrame:
    """Training times are the best of three runs, but for scikit-learn's, which is there for its accuracy."""
    tagger = Tagger("linear", features="raw", C=C, threshold=0.5)
    fit = best_of(3, lambda: tagger.fit(split.X_train, split.Y_train))[1]
    runs = {
        "anyof": (tagger.predict_proba(split.X_test), fit, best_of(3, lambda: tagger.predict_top(split.X_test, 5))[1])
    }
    runs |= {name: min((by_peer(python, name, split, C) for _ in range(3)), key=lambda run: run[1]) for name in PEERS}
    runs["scikit-learn"] = (
        *best_of(1, lambda: one_model_a_label(split.X_train, split.Y_train * 1.0, split.X_test, C)),
        np.nan,
    )
    rows = {
        name: (evaluate(split.Y_test, scores).overall["lrap"], fit, top) for name, (scores, fit, top) in runs.items()
    }
    return pd.DataFrame(rows, ["lrap", "train, s", "top 5, s"]).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("python", type=Path, help="An interpreter that has napkinxc, omikuji and scikit-learn.")
    parser.add_argument("--sets", nargs="+", default=list(C_OF))
    options = parser.parse_args()
    for name in options.sets:
        print(f"\n{name}\n{compare(tfidf_split(options.data, name), C_OF[name], options.python).round(4)}", flush=True)


if __name__ == "__main__":
    main()
