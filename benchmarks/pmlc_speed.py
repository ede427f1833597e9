"""PMLC's fit with fixed settings, each in a process of its own: python benchmarks/pmlc_speed.py DATA"""

import sys
import time
from pathlib import Path

import numpy as np
from processes import run
from scipy import sparse
from sets import Split, load_split

from anyof import PMLC
from anyof.evaluation import evaluate

FIXED = {"B": 9, "rank": 48, "noise": 1, "threshold": 0.5, "random_state": 0}
JOBS = [(name, kernel) for name in ("bibtex", "delicious", "simulated") for kernel in ("linear", "rbf")]


def simulated(n_items: int = 200_000, n_features: int = 256, n_labels: int = 10_000, n_test: int = 1000) -> Split:
    """Each item belongs to one of 40 topics, which sets its features' mean and the 250 labels that it draws 5 from."""
    rng, n_rows = np.random.default_rng(0), n_items + n_test
    topic = rng.integers(40, size=n_rows)
    X = rng.standard_normal((n_rows, n_features), np.float32)
    X += 0.4 * rng.standard_normal((40, n_features), np.float32)[topic]
    labels = rng.permutation(n_labels).reshape(40, -1)[topic[:, None], rng.geometric(0.02, (n_rows, 5)) % 250]
    Y = sparse.csr_array(
        (np.ones(labels.size, bool), (np.arange(n_rows).repeat(5), labels.ravel())), (n_rows, n_labels)
    )
    return Split(X[:n_items], Y[:n_items], X[n_items:], Y[n_items:].toarray())


def fit(data: Path, name: str, kernel: str) -> None:
    split = simulated() if name == "simulated" else load_split(data, name)
    start = time.perf_counter()
    model = PMLC(**FIXED, kernel=kernel).fit(split.X_train, split.Y_train)
    seconds = time.perf_counter() - start
    overall = evaluate(split.Y_test, model.predict_proba(split.X_test)).overall
    print(f"{seconds:6.1f} s, {len(model.elbo_)} {model.settings_['form']} sweeps, P@1 {overall['p_at_1']:.3f}", end="")


if __name__ == "__main__":
    if len(sys.argv) == 4:
        fit(Path(sys.argv[1]), *sys.argv[2:])
    elif len(sys.argv) == 2:
        for name, kernel in JOBS:
            result = run(sys.executable, __file__, sys.argv[1], name, kernel)
            print(f"{name:<10}{kernel:<7}{result.output}, {result.gib:.2f} GiB", flush=True)
    else:
        sys.exit(__doc__)
