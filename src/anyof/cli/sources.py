"""How the terminal shows what was learned of the sources."""

import pandas as pd

from anyof.cli.display import say, show_table
from anyof.errors import counted, listed

_MOST_ROWS = 15


def show_sources(sources: pd.DataFrame) -> None:
    """The busiest few, unless every source was just taken at its word."""
    if (sources["basis"] == "at its word").all():
        return
    busiest = sources.sort_values("answers", ascending=False, kind="stable")[:_MOST_ROWS]
    rates = {name: _with_interval(busiest, name) for name in ("miss", "false_alarm")}
    show_table(busiest.assign(**rates)[["answers", *rates, "basis"]])
    if len(sources) > _MOST_ROWS:
        say([f"{counted(len(sources) - _MOST_ROWS, 'more source')} gave fewer answers; --json lists all."])
    if len(useless := sources.index[sources["at_chance"]]):
        say([f"No better than chance, as far as their answers show: {listed(useless)}."])


def _with_interval(sources: pd.DataFrame, rate: str) -> list[str]:
    rows = sources[[rate, f"{rate}_low", f"{rate}_high"]].itertuples(index=False)
    return [f"{value:.3f}" + (f" ({low:.3f} to {high:.3f})" if pd.notna(low) else "") for value, low, high in rows]
