"""Strategies for asking, replayed on a labelled set with a simulated annotator."""

from anyof.study.replay.results import Replay
from anyof.study.replay.run import simulate
from anyof.study.replay.strategies import STRATEGIES

__all__ = ["STRATEGIES", "Replay", "simulate"]
