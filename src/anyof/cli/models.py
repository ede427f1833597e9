"""Which estimator `anyof fit --model` makes, and how its fit is summed up."""

from typing import Any

import pandas as pd

from anyof.answers import Answers
from anyof.data.dataset import Dataset
from anyof.errors import InputError
from anyof.estimators import GSMLL, PMLC, Tagger

AnyEstimator = Tagger | GSMLL | PMLC


def make_estimator(model: str, given: dict[str, Any]) -> AnyEstimator:
    """`given` has None for the options that the user left out."""
    estimator = {"gsmll": GSMLL(), "pmlc": PMLC()}.get(model) or Tagger(model)
    settings = {name: value for name, value in given.items() if value is not None}
    if foreign := [name for name in settings if name not in estimator.get_params()]:
        if foreign == ["distributed"]:
            raise InputError(f"--model {model} trains in one process. Run it without torchrun, or leave --model out.")
        raise InputError(f"--{foreign[0].replace('_', '-')} does not apply to --model {model}. Leave one of them out.")
    return estimator.set_params(**settings)


def choices_of(tagger: AnyEstimator) -> pd.DataFrame:
    """A row for each model that was tried."""
    if isinstance(tagger, Tagger):
        return tagger.models_
    if isinstance(tagger, PMLC):
        return pd.DataFrame([tagger.settings_ | {"sweeps": len(tagger.elbo_)}], pd.Index(["pmlc"], name="model"))
    history = tagger.history_["loss"]
    row = {"step_size": tagger.step_size_, "weight_decay": tagger.weight_decay_, "epochs": len(history)}
    return pd.DataFrame(
        [row | {"training_loss": history.iloc[-1] if len(history) else None}], pd.Index(["gsmll"], name="model")
    )


def suspects_of(tagger: PMLC, dataset: Dataset, answers: Answers) -> pd.DataFrame:
    found = tagger.suspects(dataset.X, answers)
    return found.assign(item=dataset.ids[found["item"]]).rename(columns={"item": "id"})
