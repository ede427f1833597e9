"""anyof simulate"""

from pathlib import Path
from typing import Any

from anyof.asking import Cost
from anyof.cli.display import say, show_json, show_table, working
from anyof.data import read_taxonomy
from anyof.data.answer_tables import Empty
from anyof.data.files import check_output, written_atomically
from anyof.data.loading import Reading
from anyof.data.tables import write_table
from anyof.errors import InputError
from anyof.study.labelled import read_labelled
from anyof.study.replay import simulate


def run_simulate(
    files: tuple[Path, Path | None],
    output: Path,
    labels: Path | None,
    empty: Empty,
    cost: str,
    settings: dict[str, Any],
    as_json: bool,
) -> None:
    if output.suffix.lower() != ".png":
        raise InputError(f"simulate draws a picture, but {output} is not named like one. Try -o simulation.png.")
    table, costs = output.with_suffix(".csv"), Cost.parse(cost)
    for path in (output, table):
        check_output(path, [*files, labels])
    data = read_labelled(*files, Reading(empty=empty).with_labels(labels))
    say(data.notes)
    with working():
        replay = simulate(data, cost=costs, taxonomy=read_taxonomy(labels) if labels else None, **settings)
    write_table(replay.curves, table)
    with written_atomically(output) as temporary:
        temporary.write_bytes(replay.picture())
    summary = replay.summary()
    if as_json:
        show_json({"output": str(output), "full_labels": replay.full.mean().to_dict(), "strategies": summary})
    else:
        hours = summary.assign(seconds=summary["seconds"] / 3600)
        show_table(
            hours.rename(columns={"seconds": "hours to 95%", "saving": "times fewer", "macro_ap": "macro-AP by then"})
        )
    say([f"All whole lists would take {replay.whole_seconds / 3600:.3g} hours. The times are simulated."])
    say([f"Drew the curves in {output}, and wrote them to {table}."])
