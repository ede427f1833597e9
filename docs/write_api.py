"""Writes api.md from the signatures and docstrings: python docs/write_api.py"""

import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

PAGE = Path(__file__).with_name("api.md")
HEAD = """# API

These names are public, along with the fitted attributes that the guides describe and the exceptions in `anyof.errors`;
any other may change. `help(name)` has more on each, and the [guide](python.md) shows them at work.
`docs/write_api.py` makes this page from the docstrings.
"""
MODULES = ["anyof", "anyof.data", "anyof.evaluation", "anyof.reports", "anyof.nn", "anyof.project", "anyof.study"]
MEMBERS = {
    "Answers": "from_groups from_tags from_matrix from_replies concat with_errors to_matrix to_frame counts",
    "Tagger": "fit predict_proba predict predict_top posterior score threshold_for save",
    "GSMLL": "fit",
    "PMLC": "fit predict_std related_labels suspects",
    "Cost": "seconds",
    "Evaluation": "lead_over",
    "Assessment": "gains beats",
    "Project": "create import_file add_labels answers dataset",
    "AnswerLoss": "posterior",
}


def entry(name: str, thing: Any) -> str:
    """The call without its types, and the first paragraph of the docstring."""
    signature = inspect.signature(thing)
    parameters = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"]
    summary = re.sub(r"\s+", " ", inspect.getdoc(thing).split("\n\n")[0])
    return f"- `{name}{inspect.Signature(parameters)}`<br>{summary}"


def lines() -> Iterator[str]:
    yield HEAD
    listed = set()
    for module in map(import_module, MODULES):
        yield f"## {module.__name__}\n"
        for name in sorted(set(module.__all__) - listed):
            yield entry(name, thing := getattr(module, name))
            yield from (f"  {entry(f'.{m}', getattr(thing, m))}" for m in MEMBERS.get(name, "").split())
        listed.update(module.__all__)
        yield ""


if __name__ == "__main__":
    PAGE.write_text("\n".join(lines()), "utf-8")
