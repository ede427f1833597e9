"""What a user may declare about a source: its name, and how it errs."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from anyof.answers.records import Ints
from anyof.errors import InputError, InputTypeError, listed, quoted

ERROR_KINDS = ("auto", "trusted", "misses", "extras", "both")


class Rates(NamedTuple):
    """P(no | a label of the group applies) and P(yes | none applies)."""

    miss: float
    false_alarm: float


Errors = str | Rates
ErrorsLike = str | Rates | Mapping[str, float]


def parse_errors(errors: ErrorsLike) -> Errors:
    if isinstance(errors, str) and errors in ERROR_KINDS:
        return errors
    given: Any = errors._asdict() if isinstance(errors, Rates) else errors
    if not isinstance(given, Mapping) or not given or not set(given) <= set(Rates._fields):
        raise InputError(
            f"errors is {quoted(errors)}; expected one of {listed(ERROR_KINDS)}, "
            "or known rates such as {'miss': 0.5, 'false_alarm': 0}."
        )
    for name, rate in given.items():
        if not isinstance(rate, Real) or not 0 <= float(rate) < 1:
            raise InputError(f"The {name} rate is {quoted(rate)}; expected a number from 0 up to, not at, 1.")
    rates = Rates(float(given.get("miss", 0)), float(given.get("false_alarm", 0)))
    if sum(rates) >= 1:
        raise InputError(
            f"miss {rates.miss} and false_alarm {rates.false_alarm} add up to 1 or more, which is no better "
            "than chance. Check the rates, or leave this source out."
        )
    return rates


def declare_sources(
    source: str | Iterable[str] | None, errors: ErrorsLike, count: int, unit: str
) -> tuple[Ints, dict[str, Errors]]:
    """The source of each of `count` entries, as a position in the returned {name: errors}."""
    declared = parse_errors(errors)
    if source is None:
        source = _default_name(declared)
    if isinstance(source, str):
        return np.zeros(count, np.int32), {source: declared}
    names = list(source) if isinstance(source, Iterable) else [source]
    for name in names:
        if not isinstance(name, str):
            raise InputTypeError(f"A source is named by a string, not by {quoted(name)}. Try str() on it.")
    if len(names) != count:
        raise InputError(f"source has {len(names)} names; expected one name, or one for each {unit} ({count}).")
    position = {str(name): index for index, name in enumerate(dict.fromkeys(names))}
    return np.array([position[name] for name in names], np.int32), dict.fromkeys(position, declared)


def _default_name(errors: Errors) -> str:
    """Unnamed answers that err in different ways must not merge into one source when they are added."""
    if isinstance(errors, Rates):
        return f"miss {errors.miss:g}, false alarm {errors.false_alarm:g}"
    return "default" if errors == "auto" else errors


def merge_sources(declarations: Iterable[Mapping[str, Errors]]) -> dict[str, Errors]:
    """One {name: errors} for several. "auto" gives way to anything more definite."""
    merged: dict[str, Errors] = {}
    for declared in declarations:
        for name, errors in declared.items():
            earlier = merged.get(name, "auto")
            if "auto" not in (earlier, errors) and earlier != errors:
                raise InputError(
                    f"Source {quoted(name)} has errors={earlier!r} in one set of answers and {errors!r} in "
                    "another. Give the two their own source names, or make them agree with with_errors()."
                )
            merged[name] = errors if earlier == "auto" else earlier
    return merged
