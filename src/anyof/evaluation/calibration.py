"""Whether probabilities come true as often as they say."""

import numpy as np
import pandas as pd

from anyof.evaluation.ranking import Array

_N_BINS = 10


def reliability(actual: Array, probabilities: Array) -> pd.DataFrame:
    """For each tenth of the range that holds known cells: their number, mean probability and share of yeses."""
    known = ~np.isnan(actual)
    cells = pd.DataFrame({"predicted": probabilities[known], "observed": actual[known]}, dtype=float)
    bins = cells.groupby(np.minimum((probabilities[known] * _N_BINS).astype(int), _N_BINS - 1))
    return bins.mean().assign(cells=bins.size())


def calibration_error(bins: pd.DataFrame) -> float:
    """The expected calibration error: the mean gap between predicted and observed, over the cells."""
    return float(np.average((bins["predicted"] - bins["observed"]).abs(), weights=bins["cells"]))
