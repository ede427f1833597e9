"""What commands show. Results go to standard output; notes, warnings and progress to standard error."""

import json
import math
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from anyof import progress
from anyof.errors import AnyofWarning


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def say(notes: Iterable[str]) -> None:
    for note in notes:
        print(printable(note), file=sys.stderr)


@contextmanager
def working(*, shows_bars: bool = True) -> Iterator[list[warnings.WarningMessage]]:
    """Show progress bars on a terminal, and collect warnings for the caller to word."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    bars = Progress(*columns, console=console, transient=True, disable=not (shows_bars and console.is_terminal))
    shown: dict[str, TaskID] = {}

    def update(task: str, done: int, total: int) -> None:
        if task not in shown:
            shown[task] = bars.add_task(task, total=total)
        bars.update(shown[task], completed=done, total=total)
        if done == total:
            bars.remove_task(shown.pop(task))

    with bars, progress.listening(update), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default", AnyofWarning)
        yield caught


def show_table(frame: pd.DataFrame) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    frame = frame.reset_index()
    for name, dtype in frame.dtypes.items():
        table.add_column(name.replace("_", " "), justify="right" if dtype.kind in "iuf" else "left", overflow="fold")
    for row in frame.itertuples(index=False):
        table.add_row(*(Text(_formatted(value)) for value in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def _formatted(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.4f}" if 0 < abs(value) < 0.1 else f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else printable(str(value))


def show_json(result: Any) -> None:
    print(json.dumps(_plain(result), indent=2, allow_nan=False))


def show_json_list(entries: Iterable[Any]) -> None:
    """One entry a line, each printed as it comes."""
    opening = "["
    for entry in entries:
        print(opening, json.dumps(_plain(entry), allow_nan=False), sep="\n", end="")
        opening = ","
    print("[]" if opening == "[" else "\n]")


def _plain(value: Any) -> Any:
    """JSON has no NaN; an undefined figure is null."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("index")
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    return None if isinstance(value, float) and math.isnan(value) else value
