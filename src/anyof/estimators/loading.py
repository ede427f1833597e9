"""Open a saved estimator of any kind."""

import warnings
from copy import copy
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from anyof.data.features import Featurizer
from anyof.data.features.columns import Columns
from anyof.data.features.pretrained import ImageEncoder, TextEncoder
from anyof.data.files import PathLike
from anyof.errors import ModelFileError
from anyof.estimators.base import Estimator
from anyof.estimators.gsmll import GSMLL
from anyof.estimators.model_file import read_model
from anyof.estimators.pmlc import PMLC
from anyof.estimators.tagger import Tagger
from anyof.learning.networks import Networks

_ESTIMATORS: dict[str, type[Tagger | GSMLL | PMLC]] = {"Tagger": Tagger, "GSMLL": GSMLL, "PMLC": PMLC}


def load(path: PathLike, *, model: torch.nn.Module | None = None) -> Tagger | GSMLL | PMLC:
    """Open a saved tagger. One that was trained with your own module needs an instance of it as `model`."""
    content = read_model(Path(path), model)
    try:
        tagger = _ESTIMATORS[content["estimator"]](**content["settings"])._become(**content["state"])
        for member in tagger._trained.blend.members:
            if isinstance(member.model, Networks):
                member.model.restored(member.model.states[0], torch.device("cpu"))
    except RuntimeError as error:
        raise ModelFileError(f"The weights in {path} do not fit the module that was passed: {error}") from None
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise ModelFileError(f"{path} does not hold a tagger that this release can use ({error!r}).") from None
    try:
        _try_out(tagger)
    except Exception as error:  # Parts that do not fit together can fail anywhere, in any library.
        raise ModelFileError(f"{path} holds a tagger whose parts do not fit together ({error!r}). Refit it.") from None
    return tagger


def _try_out(tagger: Estimator) -> None:
    """Tag a blank item on the CPU, unless that would load a pretrained encoder."""
    featurizer = tagger.featurizer_ or Featurizer(1, None, None, {})
    if any(isinstance(encoder, TextEncoder | ImageEncoder) for encoder in featurizer.encoders.values()):
        return
    numbers = np.zeros((1, featurizer.n_numbers), np.float32)
    blank = Columns(numbers, featurizer.names, {name: pd.Series([""]) for name in featurizer.encoders})
    with warnings.catch_warnings(action="ignore"):
        copy(tagger).set_params(device="cpu").predict(blank)
