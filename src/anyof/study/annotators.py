"""Simulated annotators, who miss true labels and tick false ones at set rates."""

from collections.abc import Iterable, Mapping
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from anyof.answers import Answers, Question, Rates
from anyof.answers.questions import Reply
from anyof.answers.records import Mask, Records, Says
from anyof.answers.sources import ErrorsLike, parse_errors
from anyof.errors import InputError, counted, quoted
from anyof.settings import check_count, checked_rng, is_number
from anyof.study.simulators import blind_groups, complete_labels


def simulated_annotators(
    Y: Any,
    rates: Mapping[str, tuple[float, float]],
    *,
    per_item: int | None = None,
    group_size: int | None = None,
    errors: ErrorsLike = "auto",
    labels: Iterable[str] | None = None,
    random_state: int | None = None,
) -> Answers:
    """The answers of annotators whose `rates` are {name: (miss, false_alarm)}, each error drawn on its own.

    Each item goes to `per_item` of them at random, by default to all. They tick whole lists; with a
    `group_size` they say whether any label applies, of the same random groups. The answers are declared as
    `errors`, and do not give the rates away.
    """
    (truth, names), rng = complete_labels(Y, labels), checked_rng(random_state)
    crowd = {name: checked_rates(pair) for name, pair in rates.items()}
    check_count("per_item", per_item := len(crowd) if per_item is None else per_item)
    if per_item > len(crowd):
        raise InputError(f"per_item is {per_item}, but there are only {counted(len(crowd), 'annotator')}.")
    is_asked = rng.random((len(crowd), len(truth))).argsort(axis=0) < per_item
    declared = dict.fromkeys(crowd, parse_errors(errors))
    if group_size is None:
        cells = (
            np.where(asked[:, None], as_seen(truth, crowd[name], rng), np.nan)
            for name, asked in zip(crowd, is_asked, strict=True)
        )
        lists = (Answers.from_matrix(Z, labels=names, source=name) for name, Z in zip(crowd, cells, strict=True))
        return reduce(add, lists).with_errors(declared)
    check_count("group_size", group_size)
    n_groups, seed = max(1, len(names) // group_size), int(rng.integers(2**31))
    right = blind_groups(truth, n_groups=n_groups, size=group_size, labels=names, random_state=seed).records
    parts = []
    for source, own_rates in enumerate(crowd.values()):
        own = right[is_asked[source, right.item]]
        parts.append(Records.of(own.item, source, own.group, as_seen(own.says == Says.YES, own_rates, rng), own.groups))
    return Answers.from_records(Records.chain(parts), n_items=len(truth), labels=names, errors=declared)


def simulated_replies(questions: Iterable[Question], Y: Any, labels: Iterable[str]) -> list[Reply]:
    """The replies of an annotator who takes the matrix `Y`, whose columns are `labels`, to be the truth."""
    column, truth = {name: index for index, name in enumerate(labels)}, np.asarray(Y)

    def reply(question: Question) -> Reply:
        row = truth[question.item].tolist()
        hits = [name for name in question.labels if row[column[name]] == 1]
        return {"any": bool(hits), "find": next(iter(hits), None), "tick": hits}[question.kind]

    return list(map(reply, questions))


def as_seen(truth: Mask, rates: Rates, rng: np.random.Generator) -> Mask:
    """What a source with these rates makes of the truth."""
    return rng.random(truth.shape) < np.where(truth, 1 - rates.miss, rates.false_alarm)


def checked_rates(pair: Any) -> Rates:
    """Unlike a declared source, a simulated one may be no better than chance."""
    if not (isinstance(pair, tuple | list) and len(pair) == 2 and all(is_number(x) and 0 <= x <= 1 for x in pair)):
        raise InputError(f"The rates are {quoted(pair)}; expected (miss, false_alarm), each from 0 to 1.")
    return Rates(*pair)
