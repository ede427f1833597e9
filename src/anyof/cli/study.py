"""anyof study"""

import re
from pathlib import Path
from typing import Any

from anyof.cli.display import say, show_json, show_table, working
from anyof.data.answer_tables import Empty
from anyof.data.loading import Reading
from anyof.errors import InputError, counted, quoted
from anyof.study.published import run
from anyof.study.published.data import read_study_data


def run_study(
    files: tuple[Path | None, Path | None],
    output: Path,
    figures: list[str],
    labels: Path | None,
    empty: Empty,
    features: str,
    settings: dict[str, Any],
    as_json: bool,
) -> None:
    options = run.Options(_numbers(figures), **settings)
    with working():
        data = read_study_data(*files, Reading(empty=empty).with_labels(labels), features)
    say(data.notes)
    try:
        with working():
            results = run.run_study(data, options, output)
    except KeyboardInterrupt:
        say(["Interrupted. The same command goes on from here."])
        raise
    if results.n_diverged:
        say([f"Warning: {counted(results.n_diverged, 'network')} diverged. Lower --step-size, or leave it out."])
    if as_json:
        summary = {"output": str(output), "n_trained": results.n_trained, "baselines": results.references}
        show_json(summary | {"claims": results.verdicts()})
    else:
        show_table(results.verdicts().rename(columns={"effect": "effect on test MSE", "margin": "95% margin"}))
    say([f"Trained {counted(results.n_trained, 'network')} on simulated answers. See {output / 'report.html'}."])


def _numbers(figures: list[str]) -> list[int] | None:
    typed = " ".join(figures)
    if figures and not re.fullmatch(r"[ ,]*(\d{1,9}([ ,]+|$))+", typed):
        raise InputError(f"--figures is {quoted(typed)}; expected numbers from 2 to 6, as in --figures 3,4.")
    return [int(number) for number in re.findall(r"\d+", typed)] or None
