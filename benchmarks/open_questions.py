"""What the GS-MLL paper leaves open, on simulated answers: python benchmarks/open_questions.py DATA"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special
from sets import Split, load_split
from sklearn.linear_model import LogisticRegression

from anyof import GSMLL, Answers, Tagger
from anyof.evaluation import evaluate
from anyof.study import blind_groups, item_factors, published_groups

# What the study chooses on yeast.
PACE = {"step_size": 1.0, "weight_decay": 0.001}


def scores(split: Split, probabilities: np.ndarray, *names: str) -> dict[str, float]:
    overall = evaluate(split.Y_test, probabilities).overall
    return {name: overall[name] for name in names}


def recalibrated(split: Split, model: GSMLL) -> np.ndarray:
    """Test outputs after one shift and scale of the logits, fitted to the true training labels. No ranking moves."""
    train, test = (special.logit(model.predict_proba(X).clip(1e-6, 1 - 1e-6)) for X in (split.X_train, split.X_test))
    line = LogisticRegression().fit(train.reshape(-1, 1), split.Y_train.ravel())
    return special.expit(line.coef_[0] * test + line.intercept_)


def with_single_labels(Y: np.ndarray, count: int, seed: int, *, keep_yeses: bool) -> Answers:
    """Four blind groups of three, and `count` blind questions on single labels."""
    asked = np.random.default_rng([seed, 2]).random(Y.shape).argsort(axis=1) < count
    singles = Answers.from_matrix(np.where(asked & (keep_yeses | (Y == 0)), Y, np.nan))
    return blind_groups(Y, n_groups=4, size=3, random_state=seed) + singles


def coverage(split: Split, seed: int) -> dict:
    Y = split.Y_train
    cases = {
        ("published, ng 2", ic): published_groups(Y, ng=2, ic=ic, random_state=seed) for ic in (0.25, 0.5, 0.75, 1)
    }
    for name, keep in {"blind, all answers": True, "blind, noes only": False}.items():
        cases |= {(name, count): with_single_labels(Y, count, seed, keep_yeses=keep) for count in (0, 4, 9, 13)}
    rows = {}
    for case, answers in cases.items():
        model = GSMLL(**PACE, random_state=seed).fit(split.X_train, answers)
        outputs = model.predict_proba(split.X_test)
        rows[case] = {
            "irrelevant_coverage": item_factors(answers, Y)["irrelevant_coverage"].mean(),
            "mean_output": outputs.mean(),
            **scores(split, outputs, "mse", "ranking_loss"),
            "recalibrated_mse": scores(split, recalibrated(split, model), "mse")["mse"],
        }
    return rows


def losses(split: Split, seed: int) -> dict:
    cases = {
        "published": published_groups(split.Y_train, random_state=seed),
        "blind": blind_groups(split.Y_train, n_groups=4, size=3, random_state=seed),
    }
    return {
        (name, loss): scores(
            split,
            GSMLL(loss, random_state=seed).fit(split.X_train, answers).predict_proba(split.X_test),
            *("mse", "hamming_loss", "ranking_loss"),
        )
        for name, answers in cases.items()
        for loss in ("squared", "logistic", "sigmoid", "squared_linear")
    }


def gap(split: Split, seed: int, size: int, counts: list[int]) -> dict:
    Y = split.Y_train
    cases = {count: blind_groups(Y, n_groups=count, size=size, random_state=seed) for count in counts} | {"full": Y}
    return {
        name: {
            model.__name__: scores(
                split, model(random_state=seed).fit(split.X_train, y).predict_proba(split.X_test), "lrap"
            )["lrap"]
            for model in (GSMLL, Tagger)
        }
        for name, y in cases.items()
    }


# The data set, the experiment, its seeds and its settings.
QUESTIONS = {
    "coverage": ("yeast", coverage, 10, ()),
    "losses": ("yeast", losses, 10, ()),
    "gap-yeast": ("yeast", gap, 4, (2, [1, 2, 4, 7])),
    "gap-bibtex": ("bibtex", gap, 2, (16, [2, 4, 9, 18])),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", default=list(QUESTIONS), choices=QUESTIONS)
    options = parser.parse_args()
    for question in options.only:
        name, experiment, n_seeds, settings = QUESTIONS[question]
        split = load_split(options.data, name)
        runs = Parallel(-1)(delayed(experiment)(split, seed, *settings) for seed in range(n_seeds))
        tables = [pd.DataFrame(run).T for run in runs]
        cells = [
            [f"{mean:.4f} ± {deviation:.4f}" for mean, deviation in zip(*row, strict=True)]
            for row in zip(np.mean(tables, axis=0), np.std(tables, axis=0, ddof=1), strict=True)
        ]
        frequency = scores(split, np.tile(split.Y_train.mean(axis=0), (len(split.Y_test), 1)), "lrap")["lrap"]
        print(f"\n{question}: mean ± standard deviation over {n_seeds} seeds")
        print(f"Share of ones {split.Y_test.mean():.3f}; LRAP of label frequency {frequency:.3f}")
        print(pd.DataFrame(cells, tables[0].index, tables[0].columns).to_string(), flush=True)


if __name__ == "__main__":
    main()
