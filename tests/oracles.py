"""Slow, plain versions of what the library computes fast, and random problems to compare them on."""

import itertools
from functools import reduce
from operator import add

import numpy as np
from scipy.special import log_expit, logsumexp

from anyof import Answers


def names(n_labels):
    return [f"l{j}" for j in range(n_labels)]


def enumerate_item(logits, said, rates):
    """Log-likelihood and posterior of one item, by visiting every label set.

    `said` maps (source, group) to the answer, and `rates` maps a source to (miss, false alarm).
    """
    sets = np.array(list(itertools.product([0, 1], repeat=len(logits))))
    logits = np.asarray(logits, float)
    log_joint = sets @ log_expit(logits) + (1 - sets) @ log_expit(-logits)
    for (source, group), answer in said.items():
        miss, false_alarm = rates[source]
        p_yes = np.where(sets[:, list(group)].any(axis=1), 1 - miss, false_alarm)
        with np.errstate(divide="ignore"):
            log_joint = log_joint + np.log(p_yes if answer else 1 - p_yes)
    total = logsumexp(log_joint)
    return total, np.exp(log_joint - total) @ sets


def random_history(rng, rates, *, n_items=4, n_labels=6, n_steps=8):
    """Answers of every kind, added one after another, and a dictionary of each item's last words."""
    labels = names(n_labels)
    truth = rng.random((n_items, n_labels)) < 0.35
    said = [{} for _ in range(n_items)]
    parts = [Answers(n_items=n_items, labels=labels)]

    def reply(source, item, group):
        miss, false_alarm = rates[source]
        answer = bool(rng.random() < (1 - miss if truth[item, group].any() else false_alarm))
        said[item][source, frozenset(group)] = answer
        return answer

    def some_labels(fewest):
        return rng.permutation(n_labels)[: rng.integers(fewest, n_labels + 1)].tolist()

    for _ in range(n_steps):
        source = str(rng.choice(list(rates)))
        who = {"source": source, "errors": dict(zip(["miss", "false_alarm"], rates[source], strict=True))}
        kind = rng.choice(["groups", "tags", "matrix"])
        if kind == "groups":
            items = rng.integers(n_items, size=4)
            groups = [some_labels(1) for _ in items]
            replies = [reply(source, item, group) for item, group in zip(items, groups, strict=True)]
            part = Answers.from_groups(items, groups, replies, labels=labels, n_items=n_items, **who)
        elif kind == "tags":
            shown = [some_labels(0) for _ in range(n_items)]
            tags = [
                [j for j in shown[item] if reply(source, item, [j])] if rng.random() < 0.5 else None
                for item in range(n_items)
            ]
            part = Answers.from_tags(tags, labels=labels, shown=shown, **who)
        else:
            known = rng.random(truth.shape) < rng.choice([0, 0.3, 1], size=(n_items, 1))
            matrix = np.full(truth.shape, np.nan)
            for item, j in zip(*np.nonzero(known), strict=True):
                matrix[item, j] = reply(source, item, [int(j)])
            part = Answers.from_matrix(matrix, labels=labels, **who)
        parts.append(part.reordered(rng.permutation(labels).tolist()))
    return reduce(add, parts), said


def planted(n_items=300, n_features=8, n_labels=5, seed=0):
    """Features, and labels that depend on them through a noisy linear rule."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_items, n_features))
    logits = 1.5 * X @ rng.normal(size=(n_features, n_labels)) - 2
    return X, (logits + rng.logistic(size=logits.shape) > 0).astype(int)


PUBLISHED_LOSSES = {
    "squared": lambda z, y: (z.sigmoid() - y) ** 2,
    "logistic": lambda z, y: -(z.sigmoid() if y else 1 - z.sigmoid()).log(),
    "sigmoid": lambda z, y: 1 / (1 + ((2 * y - 1) * z).exp()),
    "squared_linear": lambda z, y: (z - y) ** 2,
}


def group_loss(logits, said, loss):
    """GS-MLL's loss as the paper writes it, summed over items. `said` is {(source, group): answer} for each."""
    per_label = PUBLISHED_LOSSES[loss]
    return sum(
        per_label(z[list(group)], 1).min() if answer else per_label(z[list(group)], 0).sum()
        for z, answers in zip(logits, said, strict=True)
        for (_, group), answer in answers.items()
    )


def spelled_out(answers):
    """For each item, {(source, group): answer}, with checklists written as an answer a label."""
    said = [{} for _ in range(len(answers))]
    for item, source, labels, answer in answers.to_frame().itertuples(index=False):
        group = [int(label.removeprefix("l")) for label in labels]
        for part in [[label] for label in group] if answer == "rest: no" else [group]:
            said[item][source, frozenset(part)] = answer == "yes"
    return said
