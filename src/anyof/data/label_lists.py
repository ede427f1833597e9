"""A file that lists the labels."""

import re
import unicodedata
from pathlib import Path
from xml.etree import ElementTree

from anyof.data.files import format_of, read_bytes, read_text
from anyof.errors import InputError


def read_labels(path: Path) -> list[str]:
    """One name on each line, or Mulan's XML."""
    if format_of(path) == ".xml":
        try:
            elements = ElementTree.fromstring(read_bytes(path).strip()).iterfind(".//{*}label")
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise InputError(f"{path} cannot be read as XML: {error}.") from None
        names = [element.get("name", "") for element in elements]
    else:
        names = re.split(r"[\r\n]", read_text(path))
    labels = list(dict.fromkeys(unicodedata.normalize("NFC", name.strip()) for name in names if name.strip()))
    if not labels:
        raise InputError(f"{path} lists no labels; expected one name on each line, or Mulan's XML.")
    return labels
