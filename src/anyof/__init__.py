"""Train a multi-label tagger from cheap, incomplete and noisy answers."""

# Names load on first use, so that `anyof --help` and `Answers` never wait for PyTorch.
lazy from importlib import import_module, metadata

lazy from anyof.answers import Answers, Question, Taxonomy
lazy from anyof.asking import Cost, plan
lazy from anyof.estimators import GSMLL, PMLC, Tagger, load
lazy from anyof.reports import review

__all__ = ["GSMLL", "PMLC", "Answers", "Cost", "Question", "Tagger", "Taxonomy", "load", "plan", "review"]


def __getattr__(name: str) -> object:
    if name in ("asking", "data", "errors", "evaluation", "nn", "reports", "study"):
        return import_module(f"anyof.{name}")
    if name == "__version__":
        return metadata.version("anyof")
    raise AttributeError(f"module 'anyof' has no attribute {name!r}")
