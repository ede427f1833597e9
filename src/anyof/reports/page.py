"""An assessment as one HTML page."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from anyof.data.files import PathLike
from anyof.evaluation.calibration import calibration_error
from anyof.reports.assessment import TAGGER, Assessment
from anyof.reports.baselines import FREQUENCY, LOGISTIC
from anyof.reports.html import COLOURS, as_png, write_page

# A label with fewer positives has no quality to speak of, and goes last.
_FEWEST_POSITIVES = 5


def write_report(assessment: Assessment, path: PathLike, *, ids: Any = None, texts: Any = None) -> None:
    """As one HTML page. `ids` and `texts`, with an entry for each item, name and show those of the review queue."""
    evaluations, queue = assessment.evaluations, assessment.queue
    labels = evaluations[TAGGER].per_label.assign(
        logistic=evaluations[LOGISTIC].per_label["ap"], chance=lambda frame: frame["positives"] / frame["known"]
    )
    labels = labels.assign(is_rare=labels["positives"] < _FEWEST_POSITIVES).sort_values(["is_rare", "ap"])
    has_cells = len(assessment.calibration) > 0
    write_page(
        "reports/report.html",
        Path(path),
        assessment=assessment,
        is_best=assessment.beats(LOGISTIC) and assessment.beats(FREQUENCY),
        against=evaluations[TAGGER].against,
        scores={name: evaluation.intervals for name, evaluation in evaluations.items()},
        gains={name: assessment.gains(name) for name in (LOGISTIC, FREQUENCY)},
        labels=labels[labels["known"] > 0],
        fewest=_FEWEST_POSITIVES,
        picture=as_png(_picture(assessment.calibration, labels[~labels["is_rare"]])) if has_cells else None,
        gap=calibration_error(assessment.calibration) if has_cells else None,
        agreement=assessment.agreement.dropna().sort_values("alpha"),
        queue=queue.assign(
            id=queue["item"] if ids is None else np.asarray(ids)[queue["item"]],
            text="" if texts is None else np.asarray(texts, object)[queue["item"]],
        ),
    )


def _picture(bins: pd.DataFrame, labels: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9.6, 4.4), dpi=110)
    margins = {"left": 0.07, "right": 0.98, "bottom": 0.12, "top": 0.92, "wspace": 0.22}
    calibration, quality = figure.subplots(1, 2, gridspec_kw=margins)
    spread = 2 * np.sqrt(bins["predicted"] * (1 - bins["predicted"]) / bins["cells"])
    calibration.errorbar(bins["predicted"], bins["observed"], spread, color=COLOURS[0], marker="o", elinewidth=1)
    calibration.set(title="Calibration", xlabel="predicted probability", ylabel="share that applies")
    quality.scatter(labels["logistic"], labels["ap"], color=COLOURS[0], alpha=0.7, linewidths=0)
    quality.set(title="Average precision of each label", xlabel=LOGISTIC, ylabel=TAGGER)
    for axes in (calibration, quality):
        axes.axline((0, 0), slope=1, color="#777777", linestyle=":")
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        axes.spines[["top", "right"]].set_visible(False)
    return figure
