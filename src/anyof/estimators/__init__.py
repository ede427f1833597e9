"""The estimators that users call, and their files."""

from anyof.estimators.tagger import Tagger, load

__all__ = ["Tagger", "load"]
