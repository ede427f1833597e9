"""Learning how sources err, with features: python benchmarks/sources.py DATA [simulated brighter candidates]"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from peers import tuned_logistic
from sets import Crowd, load_split
from sklearn.metrics import average_precision_score, log_loss
from sklearn.model_selection import KFold

from anyof import Answers, Tagger
from anyof.evaluation import evaluate
from anyof.study import simulated_annotators

# (miss, false alarm as a multiple of the share of ones), from careful to near random.
ANNOTATORS = {"careful": (0.05, 0.05), "usual": (0.2, 0.2), "hasty": (0.45, 0.4), "near random": (None, 1.0)}


def simulated(data: Path) -> pd.DataFrame:
    """Four annotators, two on each item."""
    rows = {}
    for name in ("yeast", "scene", "emotions", "enron", "medical", "bibtex"):
        split = load_split(data, name)
        share = split.Y_train.mean()
        rates = {who: (miss or 0.9 - share, added * share) for who, (miss, added) in ANNOTATORS.items()}
        errors, held = [], []
        for seed in range(3):
            answers = simulated_annotators(split.Y_train, rates, per_item=2, random_state=seed)
            found = Tagger(random_state=seed).fit(split.X_train, answers).sources_
            true = pd.DataFrame(rates, ["miss", "false_alarm"]).T
            errors.append((found["miss"] - true["miss"]).abs())
            held += [true[rate].between(found[f"{rate}_low"], found[f"{rate}_high"]) for rate in true]
        rows[name] = {**pd.concat(errors, axis=1).max(axis=1), "intervals that hold": np.mean(held)}
    return pd.DataFrame(rows).T


def brighter(data: Path) -> pd.DataFrame:
    """Each fifth of the texts and of the annotators is left out together, and those answers are predicted."""
    crowd = Crowd.load(data, "brighter_ptbr")
    texts = pd.read_csv(crowd.folder / "items.csv", dtype=str).set_index("item")["text"][crowd.items].to_numpy()
    (item, label), said = crowd.positions(), crowd.table["answer"].to_numpy(bool)
    annotator = pd.factorize(crowd.table["annotator"])[0]
    predicted = pd.DataFrame(index=crowd.table.index, columns=["anyof", "majority vote"], dtype=float)
    for fold, (train, test) in enumerate(KFold(5, shuffle=True, random_state=0).split(texts)):
        is_left_out = annotator % 5 == fold
        answers, asked = crowd.answers(crowd.table[~is_left_out])[train], is_left_out & np.isin(item, test)
        for method, y in {"anyof": answers, "majority vote": answers.to_matrix()}.items():
            tagger = Tagger(random_state=0).fit(texts[train].tolist(), y)
            applies = tagger.predict_proba(texts.tolist())
            # A stranger errs like the others do, on average.
            rates = tagger.label_rates_.groupby("label", sort=False).mean()[:-1]
            yes = applies * (1 - rates["miss"].to_numpy()) + (1 - applies) * rates["false_alarm"].to_numpy()
            predicted.loc[asked, method] = yes[item[asked], label[asked]]
    predicted = predicted.dropna()
    truth, of_label = said[predicted.index], label[predicted.index]
    return predicted.apply(
        lambda p: {
            "log_loss": log_loss(truth, p),
            "micro_ap": average_precision_score(truth, p),
            "macro_ap": np.mean(
                [average_precision_score(truth[of_label == j], p[of_label == j]) for j in set(of_label)]
            ),
        },
        result_type="expand",
    ).T


def candidates(data: Path) -> pd.DataFrame:
    """mirflickr's real candidate sets, with and without 200 trusted items."""
    split, rows = load_split(data, "mirflickr"), []
    offered = load_split(data, "mirflickr", "Y_candidates").Y_train
    extras = Answers.from_matrix(offered, source="candidates", errors="extras")

    def lrap(y, seed, items=slice(None)):
        scores = Tagger(random_state=seed).fit(split.X_train[items], y).predict_proba(split.X_test)
        return evaluate(split.Y_test, scores).overall["lrap"]

    for seed in range(3):
        chosen = np.random.default_rng(seed).permutation(len(offered))[:200]
        checked = np.full(offered.shape, np.nan)
        checked[chosen] = split.Y_train[chosen]
        rows.append(
            {
                "candidates at their word": lrap(offered, seed),
                "declared as extras": lrap(extras, seed),
                "200 trusted items alone": lrap(checked[chosen], seed, chosen),
                "both": lrap(extras + Answers.from_matrix(checked, errors="trusted"), seed),
                "clean labels": lrap(split.Y_train, seed),
            }
        )
    logistic = evaluate(split.Y_test, tuned_logistic(split.X_train, offered, split.X_test)[0]).overall["lrap"]
    return pd.DataFrame(rows).assign(**{"logistic on candidates": logistic}).agg(["mean", "min", "max"]).T


def main() -> None:
    parts = {part.__name__: part for part in (simulated, brighter, candidates)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    options = parser.parse_args()
    for name in options.parts:
        print(f"\n{name}\n{parts[name](options.data).round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
