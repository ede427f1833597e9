"""Times napkinXC and Omikuji for linear_speed.py. It runs in the peers' own Python, and needs none of anyof."""

import os
import sys
import time
from pathlib import Path

import numpy as np
import omikuji
from napkinxc.models import BR, PLT
from scipy import sparse
from sklearn.datasets import dump_svmlight_file


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def napkin(kind, folder, X, Y, X_test, C):
    model = kind(str(folder / kind.__name__), liblinear_c=C, threads=os.cpu_count())
    tags = [row.indices.tolist() for row in Y]
    fit = timed(lambda: model.fit(X, tags))[1]
    model.load()
    top = min(timed(lambda: model.predict_proba(X_test, top_k=5))[1] for _ in range(3))
    return model.predict_proba(X_test, top_k=Y.shape[1]), fit, top


def omikuji_trees(folder, X, Y, X_test, C):
    """It trains only from a file. Writing that is not timed, and leaves out the empty rows that it refuses."""
    kept = (X.getnnz(axis=1) > 0) & (Y.getnnz(axis=1) > 0)
    X, Y = X[kept], Y[kept]
    with (folder / "train.txt").open("wb") as file:
        file.write(f"{X.shape[0]} {X.shape[1]} {Y.shape[1]}\n".encode())
        dump_svmlight_file(X, Y, file, multilabel=True)
    model, fit = timed(lambda: omikuji.Model.train_on_data(str(folder / "train.txt"), n_threads=os.cpu_count()))
    rows = [list(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in X_test]
    top = timed(lambda: [model.predict(row, top_k=5) for row in rows])[1]
    return [model.predict(row, top_k=Y.shape[1]) for row in rows], fit, top


def main(folder: Path, name: str, C: float) -> None:
    data = [sparse.csr_matrix(sparse.load_npz(folder / f"{part}.npz")) for part in ("X", "Y", "X_test")]
    kinds = {"napkinXC BR": BR, "napkinXC PLT": PLT}
    ranked, fit, top = napkin(kinds[name], folder, *data, C) if name in kinds else omikuji_trees(folder, *data, C)
    scores = np.zeros((len(ranked), data[1].shape[1]), np.float32)
    for row, pairs in zip(scores, ranked, strict=True):
        row[[label for label, _ in pairs]] = [score for _, score in pairs]
    np.savez(folder / "result.npz", scores=scores, fit=fit, top=top)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], float(sys.argv[3]))
