"""Train a multi-label tagger from cheap, incomplete and noisy answers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from anyof.answers import Answers, Question, Taxonomy
    from anyof.asking import Cost, plan
    from anyof.estimators import GSMLL, PMLC, Tagger, load
    from anyof.reports import review

__all__ = ["GSMLL", "PMLC", "Answers", "Cost", "Question", "Tagger", "Taxonomy", "load", "plan", "review"]

# Names load on first use, so that `anyof --help` and `Answers` never wait for PyTorch.
_HOMES = dict.fromkeys(__all__, "estimators") | dict.fromkeys(["Answers", "Question", "Taxonomy"], "answers")
_HOMES |= {"Cost": "asking", "plan": "asking", "review": "reports"}
_SUBMODULES = ("asking", "data", "errors", "evaluation", "nn", "reports", "study")


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"anyof.{_HOMES[name]}"), name)
    if name in _SUBMODULES:
        return import_module(f"anyof.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("anyof")
    raise AttributeError(f"module 'anyof' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_SUBMODULES, "__version__"])
