"""Checks on the plain kinds of setting: numbers, counts, choices and seeds."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from anyof.errors import InputError, listed, quoted


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def check_count(name: str, value: Any) -> None:
    if not (is_number(value) and isinstance(value, Integral) and int(value) > 0):
        raise InputError(f"{name} is {quoted(value)}; expected a positive whole number.")


def check_range(name: str, value: Any, least: float, most: float) -> None:
    if not (is_number(value) and least <= value <= most):
        raise InputError(f"{name} is {quoted(value)}; expected a number from {least:,g} to {most:,g}.")


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise InputError(f"{name} is {quoted(value)}; expected one of {listed(choices)}.")


def checked_rng(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    try:
        return np.random.default_rng(random_state)
    except TypeError, ValueError:
        raise InputError(f"The seed is {quoted(random_state)}; expected None or a whole number from 0.") from None
