"""Several labels in one cell: `a|b`, and the other ways in which people type that."""

import ast
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from anyof.errors import quoted

NONE = "(none)"
# In a `shown` cell: every label.
ALL = "(all)"

QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
# As JSON, Python or NumPy print a list or a set.
_LIST = re.compile(rf"[\[({{]\s*+(?:(?:{QUOTED}|-?\d++)\s*+,?\s*+)*+[\])}}]", re.DOTALL)
_ELEMENT = re.compile(rf"{QUOTED}|-?\d+", re.DOTALL)
_LOOSE_SEPARATOR = re.compile(r"\s*[,;\n、，；]\s*")  # noqa: RUF001


class CellError(ValueError):
    """A cell that cannot be read, for the caller to place in its file."""

    def __init__(self, cell: str, problem: str) -> None:
        super().__init__(problem)
        self.cell = cell


def join_labels(labels: Sequence[str]) -> str:
    """The cell that `split_cells` reads back as these labels."""
    if any("|" in label or _LIST.fullmatch(label) or label.casefold() in (NONE, ALL) for label in labels):
        return json.dumps(list(labels), ensure_ascii=False)
    return "|".join(labels) or NONE


def split_cells(cells: Iterable[str], known: Collection[str] = ()) -> tuple[dict[str, list[str]], bool]:
    """The labels in each distinct cell, and whether commas or semicolons were taken as separators.

    A comma may part two labels or belong to one name. The `known` labels settle that, or else the way in
    which the other cells use the same words.
    """
    names = set(known)
    parsed: dict[str, list[str]] = {}
    doubtful = []
    for cell in dict.fromkeys(cells):
        parsed[cell], is_explicit = ([cell], True) if cell in names else _split_firmly(cell)
        if is_explicit or not _LOOSE_SEPARATOR.search(cell):
            names.update(parsed[cell])
        else:
            doubtful.append(cell)
    has_bars = any(len(labels) > 1 for labels in parsed.values())
    parts = {cell: _split_loosely(cell, names) for cell in doubtful if cell not in names}
    if parts:
        parsed |= _settled(parts, {name.casefold() for name in names}, has_bars=has_bars, closed=bool(known))
    return parsed, any(parsed[cell] != [cell] for cell in parts)


def _split_firmly(cell: str) -> tuple[list[str], bool]:
    """The labels, and whether the cell marked where each of them ends."""
    if cell.casefold() == NONE:
        return [], True
    if _LIST.fullmatch(cell) and (cell[0] == "[" or "'" in cell or '"' in cell):
        labels = [_unquoted(cell, match[0]) for match in _ELEMENT.finditer(cell)]
    elif re.match(r"""\[\s*(["'“‘\[{]|null|.*,.*\]$)|\{"|\{.*:.*\}$""", cell):  # noqa: RUF001
        raise CellError(cell, f'{quoted(cell)} is not a list of quoted names. Write a|b or ["a", "b"].')
    else:
        labels = cell.split("|")
        if any(label.strip().casefold() == NONE for label in labels):
            raise CellError(cell, f"{quoted(cell)} has {NONE} beside other labels. Keep one or the other.")
        if len(labels) == 1:
            return labels if cell else [], False
    return [label.strip() for label in labels if label.strip()], True


def _unquoted(cell: str, element: str) -> str:
    try:
        name = str(json.loads(element, strict=False) if element[0] == '"' else ast.literal_eval(element))
        name.encode()  # A lone surrogate could not be saved.
    except ValueError, SyntaxError:
        raise CellError(cell, f"{quoted(element)} is not a properly quoted name.") from None
    return unicodedata.normalize("NFC", name)


def _split_loosely(cell: str, names: Collection[str]) -> list[str]:
    """Split at semicolons first, so that a known name may keep its comma."""
    pieces = (piece.strip() for piece in cell.split(";"))
    parts = (part for piece in pieces for part in ([piece] if piece in names else _LOOSE_SEPARATOR.split(piece)))
    return [part for part in parts if part]


def _settled(parts: dict[str, list[str]], names: set[str], *, has_bars: bool, closed: bool) -> dict[str, list[str]]:
    """For each doubtful cell, its parts or itself as one name. `names` are the sure labels, in lower case."""
    uses = Counter(part.casefold() for labels in parts.values() for part in set(labels))
    familiar = {cell: [part.casefold() in names for part in labels] for cell, labels in parts.items()}
    recurring = sum(all(uses[part.casefold()] >= 3 for part in labels) for labels in parts.values())
    commas_separate = any(map(all, familiar.values())) or 2 * recurring > len(parts)
    settled = {}
    for cell, labels in parts.items():
        if all(familiar[cell]) and (closed or not has_bars):
            settled[cell] = labels
        elif has_bars and not any(familiar[cell]):
            settled[cell] = [cell]
        elif commas_separate and not has_bars and (any(familiar[cell]) or any(uses[p.casefold()] > 1 for p in labels)):
            settled[cell] = labels
        else:
            raise CellError(
                cell,
                f"{quoted(cell)} may be one label, or {len(labels)} with a comma or semicolon between them. Join "
                "labels with |, or list the labels in a file and pass it as --labels.",
            )
    return settled
