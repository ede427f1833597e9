"""From what users have (numbers, categories, texts, images) to one matrix of features."""

from anyof.data.features.pipeline import Featurizer

__all__ = ["Featurizer"]
