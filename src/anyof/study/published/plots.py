"""Figures 2 to 6: test MSE against epoch."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from anyof.reports.html import COLOURS, as_png
from anyof.study.published.design import FIGURES, MEANINGS
from anyof.study.published.results import Results


def draw_figure(results: Results, number: int) -> bytes:
    """As a PNG: the mean over seeds, in a band of one standard deviation."""
    panels, levels = FIGURES[number], FIGURES[number].levels
    shown = results.curves[np.logical_and.reduce([results.curves[name].isin(levels[name]) for name in levels])]
    by_epoch = shown.groupby([panels.rows, panels.columns, panels.curves, "epoch"])["mse"].agg(["mean", "std"])
    full_labels = results.full_labels.groupby("epoch")["mse"].mean()
    marker = "o" if len(full_labels) == 1 else ""

    figure = Figure(figsize=(12, 6), dpi=100)
    # Fixed margins: an automatic layout would take longer than all the drawing.
    margins = {"left": 0.065, "right": 0.99, "bottom": 0.085, "top": 0.83, "wspace": 0.06, "hspace": 0.2}
    grid = figure.subplots(2, 4, sharex=True, sharey=True, gridspec_kw=margins)
    for (row, column), axes in np.ndenumerate(grid):
        place = levels[panels.rows][row], levels[panels.columns][column]
        for value, colour in zip(levels[panels.curves], COLOURS, strict=False):
            mean, spread = (series for _, series in by_epoch.loc[(*place, value)].items())
            axes.fill_between(mean.index, mean - spread, mean + spread, color=colour, alpha=0.2, linewidth=0)
            axes.plot(mean, color=colour, marker=marker, label=f"{panels.curves} = {value:g}")
        axes.axhline(results.base_rates["mse"], color="#777777", linestyle=":", label="base rates")
        axes.plot(full_labels, color="black", linestyle="--", linewidth=1, marker=marker, label="full labels")
        axes.set_title(f"{panels.rows} = {place[0]:g}, {panels.columns} = {place[1]:g}", size=10, y=1)
        axes.set(xlabel="epoch" if row else "", ylabel="" if column else "test MSE")
        axes.spines[["top", "right"]].set_visible(False)
    _zoom(grid[0, 0], by_epoch["mean"], full_labels.min(), results.base_rates["mse"])
    fixed = ", ".join(f"{name} = {value:g}" for name, value in panels.fixed.items())
    figure.suptitle(f"Figure {number}: {MEANINGS[panels.curves]} ({panels.curves}), at {fixed}", weight="bold")
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(), loc="center", bbox_to_anchor=(0.5, 0.915), ncols=6, frameon=False
    )
    return as_png(figure)


def _zoom(axes: Axes, means: pd.Series, *references: float) -> None:
    """The first epochs' errors are far higher, and would flatten the rest."""
    epochs = means.index.get_level_values("epoch")
    visible = np.array([*means[epochs > 0.05 * epochs.max()], *references])
    low, high = np.nanmin(visible), np.nanmax(visible)
    room = 0.1 * (high - low) + 1e-4
    axes.set_ylim(low - room, high + room)
