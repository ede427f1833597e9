"""Opening a saved tagger, and reading items the way it needs them."""

from pathlib import Path

from anyof.cli.display import say
from anyof.data.loading import Reading
from anyof.errors import InputError
from anyof.estimators import load
from anyof.estimators.base import Estimator


def open_tagger(path: Path, threshold: float | None, device: str, wanted: dict[str, float]) -> Estimator:
    """`wanted` may hold a precision or a recall, which then sets the threshold."""
    if len(wanted) + (threshold is not None) > 1:
        raise InputError("--threshold, --precision and --recall each set the threshold. Give only one of them.")
    tagger = load(path).set_params(device=device)
    for name, value in wanted.items():
        threshold = tagger.threshold_for(**wanted)
        say([f"A threshold of {threshold:.3g} gave a {name} of {value:g} on the answers held out in training."])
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
