"""A small project of texts, and a real server on it."""

import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pandas as pd

from anyof import Taxonomy
from anyof.project import Project

LABELS = ["billing", "bug", "café", "login", "<b>praise</b>", "=refund"]
TRUTH = np.random.default_rng(0).random((300, 6)) < 0.25
TEXTS = [f"<i>note</i> {row} " + " ".join(f"topic{j}" for j in np.flatnonzero(y)) for row, y in enumerate(TRUTH)]


def make_project(folder, n_items=300):
    pd.DataFrame({"id": [f"t{row}" for row in range(n_items)], "text": TEXTS[:n_items]}).to_csv(
        items := folder / "items.csv", index=False
    )
    return Project.create(folder / "p", Taxonomy(LABELS, descriptions={"login": "Cannot get in"}), items)[0]


def true_reply(question):
    """To a question as the API gives it."""
    truth = TRUTH[int(question["item"]["id"][1:])]
    hits = [name for name in question["labels"] if truth[LABELS.index(name)]]
    return {"any": bool(hits), "find": next(iter(hits), None), "tick": hits}[question["kind"]]


@contextmanager
def served(folder, *options):
    """The address, and the process of `anyof serve`."""
    command = [sys.executable, "-m", "anyof", "serve", str(folder), "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[1].rstrip("/"), process
        finally:
            process.kill()
