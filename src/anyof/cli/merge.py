"""anyof merge"""

from pathlib import Path

from anyof.cli.display import say, show_json, working
from anyof.cli.inputs import with_errors, worded
from anyof.cli.sources import show_sources
from anyof.data.answer_tables import Empty
from anyof.data.files import check_output
from anyof.data.loading import Reading, read_answers
from anyof.data.tables import check_table_name, write_table
from anyof.errors import counted
lazy from anyof.reports.consensus import consensus


def run_merge(
    files: list[Path],
    output: Path,
    labels: Path | None,
    errors: list[str],
    empty: Empty,
    with_scores: bool,
    as_json: bool,
) -> None:
    check_output(output, [labels, *files])
    check_table_name(output)
    ids, answers, notes = read_answers(files, Reading(empty=empty).with_labels(labels))
    say(notes)
    answers = with_errors(answers, errors)

    with working() as caught:
        table, sources = consensus(ids, answers, with_scores=with_scores)
    write_table(table, output)
    say(worded(caught, ids))
    n_items = int(answers.answered.sum())
    if as_json:
        show_json({"output": str(output), "n_items": n_items, "sources": sources})
    else:
        show_sources(sources)
    say([f"Wrote the consensus on {counted(n_items, 'item')} to {output}."])
