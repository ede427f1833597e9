"""Opening a saved tagger, and reading items the way it needs them."""

from pathlib import Path

from anyof.data.loading import Reading
from anyof.errors import InputError
from anyof.estimators import load
from anyof.estimators.base import Estimator


def open_tagger(path: Path, threshold: float | None, device: str) -> Estimator:
    tagger = load(path).set_params(device=device)
    return tagger if threshold is None else tagger.set_params(threshold=threshold)


def reading_for(tagger: Estimator) -> Reading:
    """Read the columns that the tagger was trained on, and know its labels when they are met."""
    featurizer = tagger.featurizer_
    if featurizer is None:
        raise InputError("This tagger was fitted without features, so it cannot tell items apart.")
    return Reading(
        labels=tagger.classes_.tolist(),
        admit_new_labels=True,
        columns=featurizer.columns,
        n_features=featurizer.n_numbers,
    )
