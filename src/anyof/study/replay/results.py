"""What a replay measured, as a table and as a picture."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from anyof.reports.html import COLOURS, as_png
from anyof.study.replay.strategies import PLANNER, STRATEGIES, WHOLE_LISTS

METRICS = ("lrap", "macro_ap", "micro_f1")
GOAL = 0.95


@dataclass(frozen=True)
class Replay:
    """`curves` has a row for each strategy, seed and round; `full` one for each seed. All seconds are simulated."""

    name: str
    curves: pd.DataFrame
    full: pd.DataFrame
    whole_seconds: float  # to tick every list

    def summary(self) -> pd.DataFrame:
        """For each strategy: the seconds to 95% of the full labels' LRAP, and how many times fewer than whole lists.

        Those are geometric means over the seeds, and NaN unless every seed got there. `macro_ap` is taken at the
        moment when the first strategy got there, so that all have spent the same.
        """
        runs = self.curves.groupby(["strategy", "seed"], sort=False)
        reached = pd.Series({key: _crossing(run, GOAL * self.full["lrap"][key[1]]) for key, run in runs})
        moment = reached.groupby(level=1).min().fillna(self.whole_seconds)
        macro_ap = pd.Series({key: _at(run, "macro_ap", moment[key[1]]) for key, run in runs})
        seconds = np.exp(np.log(reached).groupby(level=0, sort=False).mean(skipna=False))
        columns = {"seconds": seconds, "saving": seconds.get(WHOLE_LISTS, np.nan) / seconds}
        return pd.DataFrame(columns | {"macro_ap": macro_ap.groupby(level=0).mean()}, seconds.index.rename("strategy"))

    def picture(self) -> bytes:
        """As a PNG: each strategy's mean over the seeds, in a band from the worst to the best."""
        figure = Figure(figsize=(11, 4.8), dpi=100)
        margins = {"left": 0.06, "right": 0.985, "bottom": 0.115, "top": 0.83, "wspace": 0.17}
        panels = figure.subplots(1, 2, sharex=True, gridspec_kw=margins)
        for axes, (metric, title) in zip(
            panels, {"lrap": "test LRAP", "macro_ap": "test macro-AP"}.items(), strict=True
        ):
            for name, curves in self.curves.groupby("strategy", sort=False):
                ends = curves.groupby("seed")["seconds"]
                grid = np.geomspace(ends.min().max(), ends.max().max(), 60)
                values = np.array([_at(run, metric, grid) for _, run in curves.groupby("seed")])
                colour = COLOURS[list(STRATEGIES).index(name)]
                axes.fill_between(grid / 3600, values.min(axis=0), values.max(axis=0), color=colour, alpha=0.15, lw=0)
                axes.plot(
                    grid / 3600, values.mean(axis=0), color=colour, label=name, lw=2.6 if name == PLANNER else 1.5
                )
            axes.axhline(self.full[metric].mean(), color="black", linestyle="--", linewidth=1, label="all labels")
            axes.set(xscale="log", xlabel="simulated hours of labelling", ylabel=title)
            axes.xaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_formatter=NullFormatter())
            axes.xaxis.set_major_formatter(FuncFormatter(lambda hours, _: f"{hours:g}"))
            axes.spines[["top", "right"]].set_visible(False)
        panels[0].axhline(GOAL * self.full["lrap"].mean(), color="#777777", linestyle=":", label="95% of that")
        figure.suptitle(self.name, weight="bold", parse_math=False)
        handles = panels[0].get_legend_handles_labels()
        figure.legend(
            *handles, loc="center", bbox_to_anchor=(0.5, 0.885), ncols=8, frameon=False, columnspacing=1, fontsize=9
        )
        return as_png(figure)


def _crossing(run: pd.DataFrame, goal: float) -> float:
    """When the run first reached the goal, between its two nearest rounds."""
    if not len(reached := np.flatnonzero(run["lrap"] >= goal)):
        return np.nan
    around = run[max(0, reached[0] - 1) : reached[0] + 1]
    return float(np.exp(np.interp(goal, around["lrap"], np.log(around["seconds"]))))


def _at(run: pd.DataFrame, metric: str, seconds: float | np.ndarray) -> np.ndarray:
    return np.interp(np.log(seconds), np.log(run["seconds"]), run[metric])
