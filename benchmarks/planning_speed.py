"""Time and memory of one plan on a large, made-up pool: python benchmarks/planning_speed.py [ITEMS LABELS]"""

import resource
import sys
import time

import numpy as np

from anyof import Answers, Tagger, plan


def main(n_items: int = 100_000, n_labels: int = 1000) -> None:
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(5, n_labels + 5)
    own = rng.choice(n_labels, (n_items, 2), p=shares / shares.sum())
    centres = rng.standard_normal((n_labels, 256), np.float32)
    X = 3 * rng.standard_normal((n_items, 256), np.float32) + centres[own[:, 0]] + centres[own[:, 1]]
    labels = [f"label {number}" for number in range(n_labels)]
    answers = Answers.from_tags(own[:3000].tolist() + [None] * (n_items - 3000), labels=labels)
    tagger = Tagger("linear", C=0.05, threshold=0.5).fit(X, answers)
    # The first plan finds the budget that holds about 1,000 questions.
    seconds = 5000 * 1000 / len(plan(X, answers, seconds=5000, tagger=tagger, random_state=0))
    start = time.perf_counter()
    questions = plan(X, answers, seconds=seconds, tagger=tagger, random_state=1)
    taken, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{len(questions):,} questions in {taken:.2f} s; the whole process peaked at {peak:.2f} GiB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
