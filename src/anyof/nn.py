"""The likelihood of answers as a PyTorch loss, for your own model and training loop."""

from typing import Any, Literal

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from anyof.answers import Answers, as_answers
from anyof.errors import InputError, quoted
from anyof.learning.evidence import Evidence
from anyof.learning.likelihood import Likelihood
from anyof.learning.rates import SourceRates

__all__ = ["AnswerLoss"]


class AnswerLoss(torch.nn.Module):
    """Minus the log probability of each item's answers: `AnswerLoss()(logits, answers[rows])`.

    `logits` has shape (items, labels), with columns in the order of `answers.labels`. `reduction` is
    "mean" or "sum" over the items, or "none". An item without answers adds 0. On complete, exact labels
    this is binary cross-entropy summed over the labels.
    """

    def __init__(self, reduction: Literal["mean", "sum", "none"] = "mean") -> None:
        super().__init__()
        if reduction not in ("mean", "sum", "none"):
            raise InputError(f"reduction is {quoted(reduction)}; expected 'mean', 'sum' or 'none'.")
        self.reduction = reduction

    def forward(self, logits: Tensor, answers: Answers) -> Tensor:
        logits, likelihood = _prepared(logits, answers)
        losses = _Loss.apply(logits, likelihood)
        return losses if self.reduction == "none" else getattr(losses, self.reduction)()

    @torch.no_grad()
    def posterior(self, logits: Tensor, answers: Answers) -> Tensor:
        """Each label's probability once the answers are taken into account."""
        logits, likelihood = _prepared(logits, answers)
        return likelihood.posterior(logits)


def _prepared(logits: Tensor, answers: Answers) -> tuple[Tensor, Likelihood]:
    answers = as_answers(answers.cpu() if isinstance(answers, Tensor) else answers)
    if tuple(logits.shape) != answers.shape:
        raise InputError(
            f"logits has shape {tuple(logits.shape)}, but the answers have {answers.shape} (items, labels). "
            "Pass the answers of this batch only: answers[rows]."
        )
    # Half precision cannot hold a sum over many labels.
    logits = logits.to(torch.promote_types(logits.dtype, torch.float32))
    return logits, Likelihood(Evidence.of(answers, SourceRates.declared(answers)), logits.device)


class _Loss(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, likelihood: Likelihood) -> Tensor:
        losses, gradient, _ = likelihood(logits)
        ctx.save_for_backward(gradient)
        return losses.to(logits.dtype)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None]:
        return upstream[:, None] * ctx.saved_tensors[0], None
