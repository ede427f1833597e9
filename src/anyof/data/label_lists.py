"""A file that lists the labels, perhaps with parents and descriptions."""

import re
import unicodedata
from pathlib import Path
from xml.etree import ElementTree

from anyof.answers import Taxonomy
from anyof.data.features.columns import folded
from anyof.data.files import PathLike, format_of, read_bytes, read_text
from anyof.data.tables import Table, read_table
from anyof.data.tables.table import MOST_TITLE_ROWS
from anyof.errors import InputError, quoted

_KEYS = ("label", "name", "id")
_NOT_PLAIN_TEXT = (".xlsx", ".parquet", ".pq", ".json", ".jsonl", ".ndjson")
_HEADER = re.compile(
    r"""(?i)(?=.*\b(label|name|id)\b)(?=.*[,;|\t])(.*[,;|\t])?[\s"]*(parent|description)[\s"]*([,;|\t]|$)"""
)


def read_labels(path: PathLike) -> list[str]:
    """The labels of a file that `read_taxonomy` reads, without their parents."""
    return read_taxonomy(path).labels


def read_taxonomy(path: PathLike) -> Taxonomy:
    """One name on each line, Mulan's XML, or a table with the columns label, parent and description."""
    path = Path(path)
    if format_of(path) in _NOT_PLAIN_TEXT:
        return _from_table(read_table(path, _KEYS))
    if format_of(path) == ".xml":
        try:
            elements = ElementTree.fromstring(read_bytes(path).strip()).iterfind(".//{*}label")
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise InputError(f"{path} cannot be read as XML: {error}.") from None
        names = [element.get("name", "") for element in elements]
    else:
        names = re.split(r"[\r\n]", read_text(path))
        if any(_HEADER.match(line[:1000]) for line in names[:MOST_TITLE_ROWS]):
            return _from_table(read_table(path, _KEYS))
    labels = list(dict.fromkeys(unicodedata.normalize("NFC", name.strip()) for name in names if name.strip()))
    if not labels:
        raise InputError(f"{path} lists no labels; expected one name on each line, or Mulan's XML.")
    return Taxonomy(labels)


def _from_table(table: Table) -> Taxonomy:
    names, columns = table.names("id"), {folded(name): name for name in table.frame.columns}
    if not len(names):
        raise InputError(f"{table.path} lists no labels; expected a row for each.")
    if len(repeats := names[names.str.casefold().duplicated()]):
        raise table.error(repeats.index[0], f"{quoted(repeats.iloc[0])} came before. Each label needs its own name.")
    parents, descriptions = (
        {name: cell for name, cell in zip(names, table.names(columns[key]), strict=True) if cell}
        if key in columns
        else {}
        for key in ("parent", "description")
    )
    spelling = {name.casefold(): name for name in [*reversed(parents.values()), *names]}
    return Taxonomy(
        names.tolist(),
        parents={name: spelling[parent.casefold()] for name, parent in parents.items()},
        descriptions=descriptions,
    )
