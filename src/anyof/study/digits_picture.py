"""The demo's result as one picture: what was asked, what was learned, and how well."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from anyof.data.files import check_writable, written_atomically
from anyof.errors import InputError
from anyof.study.digits import Demo

_BLUE, _ORANGE, _GREY = "#1f6fb2", "#c2500a", "#8a8f98"
_N_SHOWN = 5


def check_picture_name(path: Path) -> None:
    check_writable(path)
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"Cannot tell which format to draw {path} in. End its name in .png, .svg or .pdf.")


def draw(demo: Demo, path: Path) -> None:
    figure = Figure(figsize=(11, 4.2), dpi=110, layout="constrained")
    asked, tagged, scored = figure.subfigures(1, 3, squeeze=False, width_ratios=[1.05, 0.95, 1.2])[0]
    for item, axes in enumerate(_rows(asked, "Training: simulated group answers", demo.train.pixels)):
        for line, answer in enumerate(demo.answers[item].to_frame().itertuples()):
            colour = _BLUE if answer.answer == "yes" else _GREY
            axes.text(
                0, 0.82 - 0.32 * line, f"any of {', '.join(answer.labels)}?  {answer.answer}", color=colour, va="center"
            )
    for item, axes in enumerate(_rows(tagged, "Tags on new pictures", demo.test.pixels)):
        tags, truth = _digits(demo.tags[item]), _digits(demo.test.truth[item])
        axes.text(0, 0.62, tags, color=_BLUE if tags == truth else _ORANGE, size=15, va="center")
        axes.text(0, 0.2, "right" if tags == truth else f"truth: {truth}", color=_GREY, va="center")
    _bars(scored, demo)
    with written_atomically(path) as temporary:
        figure.savefig(temporary)


def _rows(panel: SubFigure, title: str, pixels: Any) -> list[Axes]:
    """Draw the first pictures, and return the blank space beside each."""
    panel.suptitle(title, weight="bold")
    grid = panel.subplots(_N_SHOWN, 2)
    for (left, right), picture in zip(grid, pixels, strict=False):
        left.imshow(picture, cmap="gray_r", vmin=0, vmax=1)
        left.set(xticks=[], yticks=[])
        left.spines[:].set_color("#d5d8dc")
        right.set_axis_off()
    return list(grid[:, 1])


def _digits(row: Any) -> str:
    return " ".join(map(str, np.flatnonzero(row))) or "none"


def _bars(panel: SubFigure, demo: Demo) -> None:
    panel.suptitle(f"On {len(demo.tags):,} new pictures", weight="bold")
    colours = [_BLUE if name == "group answers" else _GREY for name in demo.scores.index]
    for axes, (metric, title) in zip(
        panel.subplots(2), {"lrap": "Ranking (LRAP)", "micro_f1": "Tags (micro-F1)"}.items(), strict=True
    ):
        axes.bar_label(axes.barh(demo.scores.index, demo.scores[metric], color=colours), fmt="%.2f", padding=3)
        axes.set(xlim=(0, 1.12), xticks=[])
        axes.set_title(title, loc="left", size=10)
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
