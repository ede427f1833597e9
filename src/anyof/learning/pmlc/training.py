"""From a task to a calibrated PMLC: choose the kernel and the settings, then fit on all items."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from anyof.errors import InputError
from anyof.learning.bases import Kernel, draw_landmarks, on_basis
from anyof.learning.blend import Trained
from anyof.learning.held_out import HeldOut
from anyof.learning.pmlc.fitting import Fitter
from anyof.learning.pmlc.inference import Settings
from anyof.learning.pmlc.search import PMLCCandidate, most_rank
from anyof.learning.sources.learner import RateLearner
from anyof.learning.task import Task
from anyof.learning.trainer import Entry, blended

KERNELS = ("rbf", "linear")

# Every fold costs a fit for every setting tried, and this many items tell settings apart.
_ENOUGH_HELD_OUT = 1000
_MOST_KERNEL_FEATURES = 2**30


@dataclass(frozen=True)
class Choices:
    """What the user fixed. None, or a setting left out of `given`, is for held-out answers to choose."""

    given: dict[str, Any]
    kernel: str | None
    inducing: int | None
    threshold: float | None

    @property
    def are_complete(self) -> bool:
        return len(self.given) == len(Settings._fields) and None not in (self.kernel, self.threshold)


@torch.inference_mode(False)
def train_pmlc(
    task: Task, choices: Choices, fitter: Fitter, learner: RateLearner | None, rng: np.random.Generator
) -> Trained:
    supervision, device = task.supervision, fitter.device
    _check_size(task, choices)
    # Only the calibration knows of error rates, and only it undoes the shrinking of logits by the sparse form.
    is_settled = choices.are_complete and supervision.rates.are_zero and fitter.form_for(supervision.cells) == "dense"
    held_out = None if is_settled else HeldOut.of(supervision, rng)
    held_out = held_out and held_out.trimmed(_ENOUGH_HELD_OUT)

    bases, candidates = {}, {}
    for kernel in [choices.kernel] if choices.kernel else KERNELS[: None if held_out else 1]:
        bases[kernel] = Kernel.fit(draw_landmarks(task.X, rng, choices.inducing), device) if kernel == "rbf" else None
        expanded = Task(on_basis(bases[kernel], task.X, device), supervision)
        candidates[kernel] = PMLCCandidate(expanded, replace(fitter, is_linear=kernel == "linear"), choices.given)
    if held_out:
        kernel = max(candidates, key=lambda name: candidates[name].score(held_out, candidates[name].settings))
    best = candidates[kernel]
    entry = Entry("pmlc", bases[kernel], best, best.try_out(held_out) if held_out else torch.empty(0))
    trained = blended([entry], supervision, held_out, choices.threshold, learner, calibrated=True)

    search = [[name, *settings, score] for name in candidates for settings, score in candidates[name].scores.items()]
    chosen = {"kernel": kernel, **best.settings._asdict(), "elbo": best.trace, "form": best.form}
    return replace(trained, report=chosen | {"search": search})


def _check_size(task: Task, choices: Choices) -> None:
    n_items = len(task.supervision)
    for name, value, most in (
        ("rank", min(choices.given.get("rank", 1), task.supervision.n_labels), most_rank(task)),
        ("inducing", choices.inducing or 1, _MOST_KERNEL_FEATURES // n_items),
    ):
        if value > most:
            raise InputError(
                f"{name} is {value:,}; expected at most {most:,}, for {n_items:,} items of {task.X.shape[1]:,} "
                "features to fit in memory. Lower it, or leave it to 'auto'."
            )
