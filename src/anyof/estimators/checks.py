"""Checks on an estimator's settings and inputs, made before any work."""

import warnings
from typing import Any

import numpy as np
import torch

from anyof.answers import Answers
from anyof.answers.records import Says
from anyof.errors import AnyofWarning, InputError, listed, quoted
from anyof.learning.matrices import Floats
from anyof.learning.rates import SourceRates
from anyof.learning.trainer import MODELS, Recipe
from anyof.settings import check_count, is_auto, is_number

# After this many yeses without one no, a source can only be listing what applies.
_SURELY_YES_ONLY = 50


def checked_recipe(model: Any, C: Any, rank: Any, threshold: Any) -> Recipe:
    if not isinstance(model, torch.nn.Module) and not (isinstance(model, str) and model in MODELS):
        raise InputError(f"model is {quoted(model)}; expected one of {listed(MODELS)}, or a torch.nn.Module.")
    if not is_auto(C) and not (is_number(C) and 1e-12 <= C <= 1e12):
        raise InputError(f"C is {quoted(C)}; expected 'auto' or a positive number, from 1e-12 to 1e12.")
    if rank is not None:
        check_count("rank", rank)
    if rank is not None and isinstance(model, torch.nn.Module):
        raise InputError("rank applies to the built-in models. Put a bottleneck into your own module instead.")
    return Recipe(
        model, None if is_auto(C) else float(C), None if rank is None else int(rank), checked_threshold(threshold)
    )


def checked_threshold(threshold: Any) -> float | None:
    if not is_auto(threshold) and not (is_number(threshold) and 0 <= threshold <= 1):
        raise InputError(f"threshold is {quoted(threshold)}; expected 'auto' or a probability from 0 to 1.")
    return None if is_auto(threshold) else float(threshold)


def checked_widths(hidden: Any) -> tuple[int, ...] | None:
    if is_auto(hidden):
        return None
    widths = hidden if isinstance(hidden, list | tuple) else [hidden]
    for width in widths:
        check_count("A hidden layer's width", width)
    return tuple(map(int, widths))


def checked_weights(given: Any, count: int, name: str = "sample_weight") -> Floats:
    if given is None:
        return np.ones(count, np.float32)
    try:
        weights = np.asarray(given, np.float32)
    except TypeError, ValueError:
        raise InputError(f"{name} is {quoted(given)}; expected {count} numbers.") from None
    if weights.shape != (count,):
        raise InputError(f"{name} has shape {weights.shape}; expected {count} weights, one for each row.")
    if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise InputError(f"{name} must be finite and not negative, and not every weight may be zero.")
    return weights


def check_same_items(n_rows: int, answers: Answers) -> None:
    if n_rows != len(answers):
        raise InputError(
            f"X has {n_rows} rows, but the answers are on {len(answers)} items. An item is a row position in X, so "
            "build the answers with n_items=len(X)."
        )


def trainable(answers: Answers) -> Answers:
    """Refuse answers that hold no "no", unless they are the positive tags of a source that misses."""
    records, (noes, yeses) = answers.records, answers.counts().T
    if not len(records):
        raise InputError("There are no answers to learn from. Every cell is unknown, or every item has weight 0.")
    only_lists_tags = (noes == 0) & ((yeses >= _SURELY_YES_ONLY) | (noes.sum() == 0))
    only_lists_tags &= np.bincount(records.source, (records.sizes > 1) & (records.says == Says.YES), len(noes)) == 0
    tagged = records[(only_lists_tags & (SourceRates.declared(answers).table[:, 0, 0] > 0))[records.source]]
    if len(tagged):
        answers = answers.with_records(records.under_checklists(tagged))
    if not answers.counts()[:, 0].any():
        raise InputError(
            "Every answer is a yes, so the best tagger would put every label on every item. If these are the "
            'positive tags of a source that misses some, declare errors="misses" (on the command line, --errors '
            "SOURCE=misses). Otherwise add answers that say no."
        )
    return answers


def warn_of_silent_labels(answers: Answers) -> None:
    spoken_of = np.bincount(answers.records.groups.indices, minlength=answers.shape[1]) > 0
    if silent := [label for label, spoken in zip(answers.labels, spoken_of, strict=True) if not spoken]:
        message = f"No answer speaks of {listed(silent)}; the tagger can only give them a typical base rate."
        warnings.warn(message, AnyofWarning, stacklevel=4)
