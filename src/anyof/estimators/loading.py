"""Open a saved estimator of any kind."""

from pathlib import Path

import torch

from anyof.data.files import PathLike
from anyof.errors import ModelFileError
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
    except (LookupError, TypeError, AttributeError) as error:
        raise ModelFileError(f"{path} does not hold a tagger that this release can use ({error!r}).") from None
    return tagger
