"""The library's exceptions and warnings, and the wording that their messages share."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from itertools import islice


class AnyofError(Exception):
    """Base of every error that a user can mend. The command line prints it without a traceback."""


class InputError(AnyofError, ValueError):
    """Answers, features, settings or a data file that cannot be used as they are."""


class InputTypeError(InputError, TypeError):
    """Input of the wrong type altogether."""


class UnplacedYesError(InputError):
    """A yes on a group, given to a model that takes single cells only. `items` are the row positions concerned."""

    def __init__(self, items: Collection[object]) -> None:
        super().__init__(items)
        self.items = items

    def __str__(self) -> str:
        return (
            f"PMLC needs to know which label a yes is for, but on {counted(len(self.items), 'item')} "
            f"({listed(self.items)}) a yes is on a group of labels. Use Tagger, which learns from such answers "
            "(on the command line, leave out --model pmlc)."
        )


class ModelFileError(AnyofError, ValueError):
    """A model file that is damaged, foreign or from a newer release."""


class StoreError(AnyofError):
    """A project's database that cannot be read or written: damaged, newer, locked or on a full disk."""


class ConflictError(InputError):
    """An answer to a question that its source has already answered otherwise."""


class MissingExtraError(AnyofError, ImportError):
    """An optional dependency that is needed and not installed."""


class AnyofWarning(UserWarning):
    """Something that the user should know, although the work went on."""


class ContradictionWarning(AnyofWarning):
    """Answers that are taken as exact cannot all be true. `items` are the row positions concerned."""

    def __init__(self, items: Collection[object]) -> None:
        super().__init__(items)
        self.items = items

    def __str__(self) -> str:
        return (
            f"Answers that are taken as exact contradict each other on {counted(len(self.items), 'item')} "
            f"({listed(self.items)}). Trusted sources decide there, and otherwise the majority. If a source makes "
            "mistakes, declare its errors."
        )


def quoted(value: object, width: int = 60) -> str:
    """A value as a message shows it: quoted, with control characters escaped, and cut if long."""
    text = repr(getattr(value, "item", lambda: value)() if getattr(value, "ndim", None) == 0 else value)
    return text if len(text) <= width else text[: width - 3] + "..."


def listed(values: Collection[object], most: int = 5) -> str:
    """The first few values, and how many more there are."""
    shown = ", ".join(quoted(value) for value in islice(values, most))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or nothing if none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold()[:200], by_folded, n=1)
    return f" Did you mean {quoted(by_folded[nearest[0]])}?" if nearest else ""
