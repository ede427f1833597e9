"""Pages that need nothing but themselves: the templates' shared style, and pictures written into them."""

import io
from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from anyof.data.files import written_atomically

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#009e73", "#e69f00", "#cc3311", "#cc79a7", "#56b4e9"]


def as_png(figure: Figure) -> bytes:
    figure.savefig(picture := io.BytesIO(), format="png")
    return picture.getvalue()


def templates() -> Environment:
    """Templates are named by their path in the package. They escape all text."""
    pages = Environment(loader=PackageLoader("anyof", "."), autoescape=True, undefined=StrictUndefined)
    pages.filters["inline"] = lambda png: f"data:image/png;base64,{b64encode(png).decode()}"
    return pages


def write_page(template: str, path: Path, **values: Any) -> None:
    page = templates().get_template(template).render(values)
    with written_atomically(path) as temporary:
        temporary.write_text(page, "utf-8")
