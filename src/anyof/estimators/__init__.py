"""The estimators that users call, and their files."""

from anyof.estimators.gsmll import GSMLL
from anyof.estimators.loading import load
from anyof.estimators.pmlc import PMLC
from anyof.estimators.tagger import Tagger

__all__ = ["GSMLL", "PMLC", "Tagger", "load"]
