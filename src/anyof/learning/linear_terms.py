"""What one batch adds to a linear model's loss, and to its gradient or its curvature along each parameter."""

from typing import NamedTuple

from torch import Tensor

from anyof.learning.matrices import Matrix
from anyof.learning.task import Batch
from anyof.learning.touched import Touched


class Parts(NamedTuple):
    """Views of a point, or of a gradient. Without a rank, the decoder has no rows."""

    weights: Tensor
    decoder: Tensor
    biases: Tensor


def add_all(X: Matrix, batch: Batch, model: Parts, sums: Parts, curvature: bool) -> float:
    power, has_decoder = 1 + curvature, bool(len(model.decoder))
    scores = X.times(model.weights)
    loss, by_logit = batch.loss((scores @ model.decoder if has_decoder else scores).add_(model.biases))
    if curvature:
        by_logit = _curvature(by_logit, None if batch.weights is None else batch.weights[:, None])
    sums.biases.add_(by_logit.sum(dim=0))
    if has_decoder:
        sums.decoder.add_(scores.T**power @ by_logit)
        by_logit = by_logit @ model.decoder.T**power
    sums.weights.add_(X.squares_transposed_times(by_logit) if curvature else X.transposed_times(by_logit))
    return loss


def add_touched(X: Matrix, batch: Batch, touched: Touched, model: Parts, sums: Parts, curvature: bool) -> float:
    power, has_decoder = 1 + curvature, bool(len(model.decoder))
    by_item = X.times(model.weights) if has_decoder else X.dense()
    by_label = (model.decoder if has_decoder else model.weights).T.contiguous()
    loss, by_logit = batch.loss_on_cells(touched.of_product(by_item, by_label, model.biases))
    if curvature:
        by_logit = _curvature(by_logit, None if batch.weights is None else batch.weights[batch.likelihood.cell_item])
    sums.biases.add_(touched.label_sums(by_logit))
    (sums.decoder if has_decoder else sums.weights).add_(
        touched.transposed_times(by_logit, by_item.square() if curvature else by_item).T
    )
    if has_decoder:
        by_score = touched.times(by_logit, by_label**power)
        sums.weights.add_(X.squares_transposed_times(by_score) if curvature else X.transposed_times(by_score))
    return loss


def _curvature(gradient: Tensor, weights: Tensor | None) -> Tensor:
    """This is p (1 - p) for an exact answer on one label, and 0 for a cell without answers."""
    size = gradient.abs_()
    return size * (1 - (size if weights is None else size / weights))
