"""From features and answers to a fitted model: try candidates on folds, blend them, tune the threshold."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple, cast

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from anyof.learning.bases import Basis, Frequent, Kernel, Topics, draw_landmarks, on_basis, usual_landmarks
from anyof.learning.blend import ALONE, Blend, Correction, Member, Trained
from anyof.learning.candidates import Candidate, LinearCandidate, NetworkCandidate
from anyof.learning.held_out import HeldOut
from anyof.learning.linear import Linear, base_rates
from anyof.learning.matrices import Floats
from anyof.learning.pmlc.fitting import Fitter
from anyof.learning.pmlc.search import PMLCCandidate
from anyof.learning.sources.correction import favouring_trusted, trusted_correction
from anyof.learning.sources.learner import RateLearner
from anyof.learning.task import Supervision, Task
from anyof.progress import track

# For each model tried: its weight in the blend, its settings and its held-out log-likelihood.
Report = dict[str, dict[str, float]]

FREQUENCY = "label frequency"
MODELS = ("auto", "linear", "kernel", "mlp")

# Manhattan distances have no fast matrix product behind them.
_MOST_MANHATTAN_TERMS = 4 * 10**9
_N_TOPICS = 100
_MOST_NETWORK_INPUTS = 4096
_KNEE = 1.5
# Fewer labels have too little to share.
_FEWEST_LABELS_FOR_PMLC = 32
# A member with less than this share of the weight is not worth refitting, storing and running.
_LEAST_SHARE = 0.08
# Beyond this many items × labels, one model takes long enough.
_MOST_CELLS_TO_BLEND = 2**27
# A warm start searches again once the yeses have grown by this factor.
_GROWTH_BETWEEN_SEARCHES = 1.7


@dataclass(frozen=True)
class Recipe:
    """What the user fixed. None leaves the choice to held-out answers."""

    model: str | torch.nn.Module
    C: float | None
    rank: int | None
    threshold: float | None
    is_resumed: bool = False  # whether the fit will be gone on from, which only linear members allow


class Entry(NamedTuple):
    name: str
    basis: Basis | None
    candidate: Candidate
    logits: Tensor  # out of fold


class Mixture(NamedTuple):
    kept: list[Entry]
    mix: Floats
    correction: Correction | None
    logits: Tensor  # out of fold
    held_out: HeldOut  # with the latest error rates


@torch.inference_mode(False)
def train(task: Task, recipe: Recipe, learner: RateLearner | None, rng: np.random.Generator) -> Trained:
    supervision = task.supervision
    if task.X.shape[1] == 0:
        blend = Blend([Member(FREQUENCY, None, base_rates(supervision))], ALONE, supervision.n_labels)
        return Trained(blend, 0.5 if recipe.threshold is None else recipe.threshold, {FREQUENCY: {"weight": 1.0}})
    calibrated = recipe.C is None or bool(learner and learner.needs_logits)

    def trained_on(supervision: Supervision) -> Trained:
        held_out = HeldOut.of(supervision, rng) if calibrated or recipe.threshold is None else None
        entries = try_models(Task(task.X, supervision), recipe, held_out, rng)
        return blended(entries, supervision, held_out, recipe.threshold, learner, calibrated=calibrated)

    trained = trained_on(supervision)
    # A correction shows that the other answers mislead, which no shift of the logits wholly undoes.
    return trained_on(favouring_trusted(supervision)) if trained.blend.correction and recipe.C is None else trained


def is_resumable(trained: Trained, supervision: Supervision) -> bool:
    """False once it is time to search again."""
    is_linear = all(isinstance(member.model, Linear) for member in trained.blend.members)
    return is_linear and 1 <= _size(supervision) / trained.searched_at < _GROWTH_BETWEEN_SEARCHES


def resume(trained: Trained, task: Task, recipe: Recipe) -> Trained:
    """The same linear members, penalties, mix and threshold on more answers."""
    supervision, members = task.supervision, []
    for member in trained.blend.members:
        if member.name == FREQUENCY:
            model = base_rates(supervision)
        else:
            expanded = Task(on_basis(member.basis, task.X, supervision.device), supervision)
            model = _linear(member.name, expanded, recipe).resume(
                cast(Linear, member.model), trained.report[member.name]["C"]
            )
        members.append(replace(member, model=model))
    return replace(trained, blend=replace(trained.blend, members=members))


def _size(supervision: Supervision) -> int:
    return 1 + int(supervision.answers.counts()[:, 1].sum())


def try_models(task: Task, recipe: Recipe, held_out: HeldOut | None, rng: np.random.Generator) -> list[Entry]:
    supervision, entries = task.supervision, []
    for name in track(_line_up(task, recipe)[: None if held_out else 1], "Models"):
        basis = _basis(name, task, rng)
        candidate = _candidate(name, Task(on_basis(basis, task.X, supervision.device), supervision), recipe, rng)
        entries.append(Entry(name, basis, candidate, candidate.try_out(held_out) if held_out else torch.empty(0)))
    return entries


def best_blend(entries: list[Entry], held_out: HeldOut, learner: RateLearner | None) -> Mixture:
    """The models worth keeping and their mix, fitted in turn with the error rates where those are learned."""
    mix, logits = held_out.best_mix([entry.logits for entry in entries])
    weights = mix[: len(entries)]
    kept = list(compress(entries, weights >= _LEAST_SHARE * weights.sum()))
    if learner:
        # Only the held-out side takes the new rates: the mix makes up for the old ones that the models were given.
        rates = learner.refit(held_out.rows, logits)
        held_out = replace(held_out, supervision=held_out.supervision.with_rates(rates))
    if learner or len(kept) < len(entries):
        mix, logits = held_out.best_mix([entry.logits for entry in kept])
    correction = trusted_correction(held_out.supervision, logits)
    return Mixture(kept, mix, correction, correction(logits) if correction else logits, held_out)


def blended(
    entries: list[Entry],
    supervision: Supervision,
    held_out: HeldOut | None,
    threshold: float | None,
    learner: RateLearner | None,
    *,
    calibrated: bool,
) -> Trained:
    """Mix the models that were tried, finish those worth keeping, and tune the threshold unless it is given."""
    kept, mix, correction, logits = entries, ALONE, None, entries[0].logits
    if held_out and calibrated:
        kept, mix, correction, logits, held_out = best_blend(entries, held_out, learner)
    if held_out:
        held_out.release()
    members = [Member(entry.name, entry.basis, entry.candidate.finish()) for entry in track(kept, "Refitting")]
    if held_out and calibrated:
        members.append(Member(FREQUENCY, None, base_rates(supervision)))
    blend = Blend(members, mix, supervision.n_labels, correction)

    curve = held_out.supervision.curve(logits) if held_out else None
    if threshold is None:
        # Where sources err, F1 is only estimated, and is too flat to say how many tags there should be.
        threshold = curve.best_f1(keeping_count=not supervision.rates.are_zero) if curve else 0.5
    return Trained(blend, threshold, _report(entries, blend, held_out, logits), curve, _size(supervision))


def _report(entries: list[Entry], blend: Blend, held_out: HeldOut | None, logits: Tensor) -> Report:
    report = {entry.name: {"weight": 0.0, "C": entry.candidate.C or np.nan} for entry in entries}
    for member, weight in zip(blend.members, blend.mix.tolist(), strict=False):
        report.setdefault(member.name, {})["weight"] = weight
    if held_out:
        tried = {entry.name: entry.logits for entry in entries} | {FREQUENCY: held_out.frequency, "tagger": logits}
        for name, out_of_fold in tried.items():
            report.setdefault(name, {})["log_likelihood"] = held_out.score(out_of_fold)
    return report


def _line_up(task: Task, recipe: Recipe) -> list[str]:
    """The models to try. The first is the one to use if nothing can be held out."""
    n_items, n_features = task.X.shape
    if isinstance(recipe.model, torch.nn.Module):
        return ["custom"]
    if recipe.model == "auto" and recipe.C is not None:
        return ["linear"]
    if recipe.model != "auto":
        return [recipe.model]
    if n_items * task.supervision.n_labels > _MOST_CELLS_TO_BLEND:
        return ["peaked"]
    suits_pmlc = task.supervision.n_labels >= _FEWEST_LABELS_FOR_PMLC and not task.supervision.cells.unplaced.any()
    last = [] if recipe.is_resumed else ["mlp", *["pmlc"] * suits_pmlc]
    if sparse.issparse(task.X):
        return ["topics" if n_features > 2 * _N_TOPICS else "kernel", "peaked", *last]
    manhattan_is_cheap = n_items * usual_landmarks(n_items) * n_features <= _MOST_MANHATTAN_TERMS
    return ["peaked", "kernel", *["laplacian"] * manhattan_is_cheap, *last]


def _basis(name: str, task: Task, rng: np.random.Generator) -> Basis | None:
    X, device = task.X, task.supervision.device
    if name in ("kernel", "laplacian"):
        return Kernel.fit(draw_landmarks(X, rng), device, manhattan=name == "laplacian")
    if name == "topics":
        return Topics.fit(X, _N_TOPICS, rng, device)
    if name == "mlp" and sparse.issparse(X) and X.shape[1] > _MOST_NETWORK_INPUTS:
        return Frequent.fit(X, _MOST_NETWORK_INPUTS)
    return None


def _candidate(name: str, task: Task, recipe: Recipe, rng: np.random.Generator) -> Candidate:
    if name in ("mlp", "custom"):
        module = None if isinstance(recipe.model, str) else recipe.model
        return NetworkCandidate(task, module=module, C=recipe.C, rank=recipe.rank, seed=int(rng.integers(2**31)))
    if name == "pmlc":
        given = {"rank": recipe.rank} if recipe.rank else {}
        return PMLCCandidate(task, Fitter(task.supervision.device), given, searching=False)
    return _linear(name, task, recipe)


def _linear(name: str, task: Task, recipe: Recipe) -> LinearCandidate:
    return LinearCandidate(task, C=recipe.C, rank=recipe.rank, knee=_KNEE if name == "peaked" else None)
