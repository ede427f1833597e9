"""What every format is read into, and the helpers that several of them need."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from anyof.answers import Taxonomy
from anyof.answers.records import ChosenBy
from anyof.data.answer_tables import Empty
from anyof.data.tables import Table
from anyof.data.tables.table import as_text
from anyof.errors import InputError, listed, quoted

type Names = tuple[str, ...]

ASSUMED_SHOWN = "Took all of the project's labels as shown in {} answers, since the file does not say which were."


class Said(NamedTuple):
    """One answer, on the item with this id or this text. For "any", `ticks` are all that was shown, or nothing."""

    id: str | None
    text: str | None
    source: str
    shown: Names | None
    ticks: Names
    kind: str = "tick"
    node: str | None = None
    chosen_by: ChosenBy = ChosenBy.USER
    time: str | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class ImportOptions:
    """The options of `anyof import`."""

    source: str | None = None  # of the answers that name none; by default the file's name
    field: str | None = None  # which of another tool's questions holds the labels
    empty: Empty = "note"
    new_labels: bool = False
    drop_rejected: bool = False
    columns: tuple[str, ...] | None = None
    split: str | None = None


class Context(NamedTuple):
    taxonomy: Taxonomy
    options: ImportOptions
    source: str

    def pick_field(self, candidates: Mapping[str, Iterable[str]], found: Found) -> str:
        """The one of a tool's questions whose values are most nearly the project's labels."""
        if (chosen := self.options.field) is not None:
            if chosen not in candidates:
                raise InputError(f"There is no field {quoted(chosen)}; the file has {listed(candidates)}.")
            return chosen
        known = {name.casefold() for name in (*self.taxonomy.labels, *self.taxonomy.nodes)}
        used = {name: {value.casefold() for value in values} for name, values in candidates.items()}
        shares = {name: len(values & known) / max(1, len(values)) for name, values in used.items()}
        best = [name for name, share in shares.items() if share == max(shares.values())]
        if len(best) > 1:
            raise InputError(f"The labels could be in {listed(best)}. Name the right one with --field.")
        if len(candidates) > 1:
            found.notes.append(f"Took the labels from {quoted(best[0])}; --field picks another.")
        return next(iter(best), "")


@dataclass
class Found:
    format: str
    said: list[Said] = field(default_factory=list)
    unanswered: list[tuple[str | None, str | None]] = field(default_factory=list)  # ids and texts
    items: Table | None = None
    notes: list[str] = field(default_factory=list)
    _counts: Counter[str] = field(default_factory=Counter)

    def add(self, said: Said) -> None:
        self.said.append(said)
        if said.shown is None:
            self.count(ASSUMED_SHOWN)

    def drop(self, what: str, id_: str | None, text: str | None) -> None:
        """No answer, but its text is still an item."""
        self.count(f"Dropped {what}: {{}}.")
        if text:
            self.unanswered.append((id_, text))

    def count(self, note: str) -> None:
        self._counts[note] += 1

    def summary(self) -> list[str]:
        return self.notes + [note.format(f"{count:,}") for note, count in self._counts.items()]


def text_of(value: Any) -> str | None:
    return None if value is None else as_text(value).strip() or None


def names_of(values: Any) -> Names:
    """From one name or a list. A path through a taxonomy stands for its last step."""
    values = values if isinstance(values, list) else [values]
    names = (text_of(value[-1] if isinstance(value, list) and value else value) for value in values)
    return tuple(unicodedata.normalize("NFC", name) for name in names if name)


def seconds_of(value: Any) -> float | None:
    try:
        seconds = float(str(value).replace(",", "."))
    except ValueError:
        return None
    return seconds if math.isfinite(seconds) and seconds >= 0 else None
