"""`PMLC`: the Bayesian low-rank classifier for missing and noisy labels."""

from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
import pandas as pd
import torch
from sklearn.preprocessing import normalize

from anyof.errors import InputError, UnplacedYesError, counted, quoted, suggestion
from anyof.estimators import checks
from anyof.estimators.base import Auto, Estimator
from anyof.learning.bases import on_basis
from anyof.learning.devices import checked_device
from anyof.learning.held_out import FEWEST_ITEMS
from anyof.learning.matrices import Floats
from anyof.learning.pmlc.bounds import FORMS
from anyof.learning.pmlc.fitting import Fitter
from anyof.learning.pmlc.inference import Settings
from anyof.learning.pmlc.model import LatentModel
from anyof.learning.pmlc.suspects import find_suspects
from anyof.learning.pmlc.training import KERNELS, Choices, train_pmlc
from anyof.learning.task import Supervision, Task, chunks
from anyof.settings import check_choice, check_count, check_range, checked_rng, is_auto

MOST_INDUCING_ROWS = 10_000


class PMLC(Estimator):
    """The model of Akbarnejad and Soleymani Baghshah (2017), with inference of our own derivation.

    An item's latent vector is a Gaussian process of its features plus noise, and a label's logit is that
    vector's dot product with the label's own. B experts vote on each cell, and a yes needs them all, so it
    weighs B times as much as a no.

    Parameters
    ----------
    B, rank, noise : "auto" or a number
        The experts, the latent size and the latent noise's variance. "auto" chooses them together, by
        held-out answers.
    kernel : "auto", "rbf" or "linear"
    inducing : "auto" or int
        The RBF kernel's inducing rows. With as many as there are items, the Gaussian process is exact.
    form : "auto", "dense" or "sparse"
        A dense sweep costs items × labels. A sparse one costs the cells listed, and is a little less accurate.
    max_sweeps, tol : int, float
        Sweeps stop once one raises the ELBO by less than `tol` of its size.
    features, threshold, device, random_state
        As for `Tagger`. With B, rank, noise, kernel and threshold all given, nothing is searched.

    Attributes
    ----------
    classes_, threshold_, sources_ : as for `Tagger`
    settings_ : the kernel, B, rank, noise and form in use
    search_ : a frame of the settings tried, and their held-out log_likelihood
    elbo_ : the ELBO before each sweep of the final fit
    label_embeddings_ : a frame with a row for each label
    """

    def __init__(
        self,
        B: float | Auto = "auto",
        *,
        rank: int | Auto = "auto",
        noise: float | Auto = "auto",
        kernel: str = "auto",
        inducing: int | Auto = "auto",
        form: str = "auto",
        max_sweeps: int = 25,
        tol: float = 1e-3,
        features: str = "auto",
        threshold: float | Auto = "auto",
        device: str | torch.device = "auto",
        random_state: int | None = None,
    ) -> None:
        self.B = B
        self.rank = rank
        self.noise = noise
        self.kernel = kernel
        self.inducing = inducing
        self.form = form
        self.max_sweeps = max_sweeps
        self.tol = tol
        self.features = features
        self.threshold = threshold
        self.device = device
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """X and y are as for `Tagger`, except that a yes must be on a single label."""
        choices, rng = self._checked_choices(), checked_rng(self.random_state)
        prepared = self._prepare(X, y, sample_weight)
        if prepared.featurizer is None:
            raise InputError("PMLC needs features. To merge answers without any, use Tagger.")
        task = Task(prepared.task.X, _usable(prepared.task.supervision, prepared.rows))
        return self._adopt(prepared, train_pmlc(task, choices, self._fitter(), prepared.learner, rng))

    def predict_std(self, X: Any) -> Floats:
        """The standard deviation of each logit behind `predict_proba`, as (items, labels)."""
        features, device = self._features(X), checked_device(self.device)
        blend = self._trained.blend
        deviations = np.empty((features.shape[0], blend.n_labels), np.float32)
        for rows in chunks(len(deviations), max(blend.n_labels, 256)):
            expanded = on_basis(blend.members[0].basis, features[rows], device)
            deviations[rows] = self._latent.deviations(expanded, device).cpu().numpy()
        return deviations * blend.mix[0] * (blend.correction.stretch if blend.correction else 1)

    def suspects(self, X: Any, y: Any, top: int = 100) -> pd.DataFrame:
        """The `top` tags most likely missing from these answers, then the `top` most likely wrong.

        The columns are item, label, problem ("missing" or "wrong") and the probability that the label applies,
        judged without that cell's own answer. This refits five times, with the settings in use.
        """
        check_count("top", top)
        supervision, features = self._paired(X, y, None)
        rows = np.flatnonzero(supervision.answers.answered)
        if len(rows) < FEWEST_ITEMS:
            raise InputError(f"There are {counted(len(rows), 'answered item')}; suspects need {FEWEST_ITEMS} or more.")
        answers = checks.trainable(supervision.answers[rows])
        supervision = _usable(Supervision.declared(answers, supervision.weights[rows], supervision.device), rows)
        basis = self._trained.blend.members[0].basis
        task = Task(on_basis(basis, features[rows], supervision.device), supervision)
        settings = Settings(*(self.settings_[name] for name in Settings._fields))
        fitter = replace(self._fitter(), is_linear=basis is None)
        found = find_suspects(task, fitter, settings, top, checked_rng(self.random_state))
        return found.assign(item=rows[found["item"]], label=self.classes_[found["label"]])

    def related_labels(self, label: str, top: int = 5) -> pd.Series:
        """The labels whose logits go most with this one's over the training items, and that correlation."""
        check_count("top", top)
        embeddings = self.label_embeddings_
        if not isinstance(label, str) or label not in embeddings.index:
            raise InputError(f"There is no label {quoted(label)}." + suggestion(str(label), embeddings.index))
        directions = pd.DataFrame(normalize(embeddings), embeddings.index)
        return (directions @ directions.loc[label]).drop(label).nlargest(top).rename("correlation")

    @property
    def label_embeddings_(self) -> pd.DataFrame:
        return pd.DataFrame(self._latent.embeddings(), pd.Index(self.classes_, name="label"))

    @property
    def settings_(self) -> dict[str, Any]:
        return {name: self._reported(name) for name in ("kernel", *Settings._fields, "form")}

    @property
    def search_(self) -> pd.DataFrame:
        return pd.DataFrame(self._reported("search"), columns=["kernel", *Settings._fields, "log_likelihood"])

    @property
    def elbo_(self) -> np.ndarray:
        return np.array(self._reported("elbo"))

    @property
    def _latent(self) -> LatentModel:
        self._check_fitted()
        return cast(LatentModel, self._trained.blend.members[0].model)

    def _fitter(self) -> Fitter:
        return Fitter(checked_device(self.device), self.form, self.max_sweeps, self.tol)

    def _checked_choices(self) -> Choices:
        given = {
            name: getattr(self, name) for name in (*Settings._fields, "inducing") if not is_auto(getattr(self, name))
        }
        for name, least, most in (("B", 1, 1e4), ("noise", 1e-4, 1e4), ("inducing", 1, MOST_INDUCING_ROWS)):
            check_range(name, given.get(name, least), least, most)
        for name in ("rank", "inducing"):
            check_count(name, given.get(name, 1))
        check_count("max_sweeps", self.max_sweeps)
        check_range("tol", self.tol, 0, 1)
        check_choice("kernel", self.kernel, ("auto", *KERNELS))
        check_choice("form", self.form, ("auto", *FORMS))
        inducing, kernel = given.pop("inducing", None), None if is_auto(self.kernel) else self.kernel
        return Choices(given, kernel, inducing, checks.checked_threshold(self.threshold))


def _usable(supervision: Supervision, rows: np.ndarray) -> Supervision:
    supervision = supervision.normalised()
    if (unplaced := supervision.cells.unplaced).any():
        raise UnplacedYesError(rows[unplaced].tolist())
    return supervision
