"""Made-up items with three group answers each: python benchmarks/scale.py [--items N] [--group-size N] [--C C]"""

import argparse
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from processes import ANYOF, run
from scipy import sparse

from anyof import Answers, Tagger
from anyof.answers.records import Records

N_FEATURES, N_LABELS, N_TEST = 256, 5000, 2000


def make(folder: Path, n_items: int, size: int) -> None:
    """An item has three labels, and lies near their centres. Half of the groups are given one of them."""
    rng, shares = np.random.default_rng(0), 1 / np.arange(20, N_LABELS + 20)
    own = rng.choice(N_LABELS, (n_items + N_TEST, 3), p=shares / shares.sum())
    centres = rng.standard_normal((N_LABELS, N_FEATURES), np.float32)
    X = np.lib.format.open_memmap(folder / "X.npy", "w+", np.float32, (len(own), N_FEATURES))
    for rows in np.array_split(np.arange(len(own)), 50):
        X[rows] = (centres[own[rows]].sum(axis=1) + 2 * rng.standard_normal((len(rows), N_FEATURES), np.float32)) / 2.6
    groups = rng.integers(N_LABELS, size=(n_items, 3, size), dtype=np.int16)
    groups[..., 0] = np.where(rng.random((n_items, 3)) < 0.5, own[:n_items], groups[..., 0])
    says = np.logical_or.reduce([(groups == own[:n_items, at, None, None]).any(axis=2) for at in range(3)])
    np.savez(folder / "answers.npz", groups=groups.reshape(-1, size), says=says.ravel(), test=own[n_items:])


def train(folder: Path, C: float | None) -> None:
    X, saved = np.load(folder / "X.npy", mmap_mode="r"), dict(np.load(folder / "answers.npz"))
    start, (n_answers, size) = time.perf_counter(), saved["groups"].shape
    members = saved.pop("groups").ravel().astype(np.int32), np.arange(n_answers + 1, dtype=np.int32) * size
    groups = sparse.csr_array((np.ones(n_answers * size, bool), *members), (n_answers, N_LABELS))
    groups.sum_duplicates()
    records = Records.of(np.arange(n_answers) // 3, 0, np.arange(n_answers), saved["says"], groups)
    labels = [f"label {number}" for number in range(N_LABELS)]
    answers = Answers.from_records(records, n_items=n_answers // 3, labels=labels, errors={"made up": "auto"})
    del groups, members, records
    tagger = Tagger("linear", features="raw", C=C, threshold=0.5) if C else Tagger(random_state=0)
    tagger.fit(X[:-N_TEST], answers).save(folder / "tagger.anyof")
    best = tagger.predict_top(X[-N_TEST:], 1)[0]
    print(f"fit {time.perf_counter() - start:.0f} s, P@1 {(best == saved['test']).any(axis=1).mean():.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=200_000)
    parser.add_argument("--group-size", type=int, default=20)
    parser.add_argument("--C", type=float, help="Fix C and the threshold, and use the features raw.")
    parser.add_argument("--make", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--train", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.make:
        return make(options.make, options.items, options.group_size)
    if options.train:
        return train(options.train, options.C)
    with TemporaryDirectory() as folder:
        run(sys.executable, *sys.argv, "--make", folder)
        trained = run(sys.executable, *sys.argv, "--train", folder)
        print(f"train: {trained.seconds:.0f} s, {trained.gib:.2f} GiB; {trained.output}", end="", flush=True)
        tagged = run(
            *ANYOF, "predict", f"{folder}/tagger.anyof", f"{folder}/X.npy", "--top-k", 5, "-o", f"{folder}/tags.csv"
        )
        print(f"anyof predict --top-k 5: {tagged.seconds:.0f} s, {tagged.gib:.2f} GiB")
    return None


if __name__ == "__main__":
    main()
