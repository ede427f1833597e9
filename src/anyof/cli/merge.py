"""anyof merge"""

from pathlib import Path

import pandas as pd

from anyof.cli.display import say, show_json, working
from anyof.cli.inputs import with_errors, worded
from anyof.cli.sources import show_sources
from anyof.data.answer_tables import Empty
from anyof.data.files import check_output
from anyof.data.loading import Reading, read_answers
from anyof.data.predictions import consensus_table
from anyof.data.tables import check_table_name, write_table
from anyof.errors import counted
lazy from anyof.estimators import Tagger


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
        tagger = Tagger().fit(None, answers)
        beliefs = pd.DataFrame(tagger.posterior(None, answers), ids, answers.labels)
    write_table(consensus_table(beliefs, answers, with_scores=with_scores), output)
    say(worded(caught, ids))
    n_items = int(answers.answered.sum())
    if as_json:
        show_json({"output": str(output), "n_items": n_items, "sources": tagger.sources_})
    else:
        show_sources(tagger.sources_)
    say([f"Wrote the consensus on {counted(n_items, 'item')} to {output}."])
