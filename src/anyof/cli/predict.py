"""anyof predict"""

import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd

from anyof.cli.display import say, show_json, working
from anyof.cli.inputs import read_files_or_project
from anyof.cli.saved import open_tagger, reading_for
from anyof.data.files import check_output
from anyof.data.predictions import tags_of, tags_table
from anyof.data.tables import check_table_name, write_table
from anyof.data.tables.writing import as_delimited
from anyof.errors import counted


def run_predict(
    saved: Path,
    items: Path,
    output: Path | None,
    with_scores: bool,
    top_k: int | None,
    threshold: float | None,
    wanted: dict[str, float],
    split: str | None,
    device: str,
    as_json: bool,
) -> None:
    if output:
        check_output(output, [saved, items])
        check_table_name(output)
    tagger = open_tagger(saved, threshold, device, wanted)
    dataset = read_files_or_project(items, [], replace(reading_for(tagger), split=split, own_answers=False))
    say(dataset.notes)
    with working() as caught:
        probabilities = tagger.predict_proba(dataset.X)
    say(f"Warning: {record.message}" for record in caught)

    labels = tagger.classes_.tolist()
    tags = tags_of(probabilities, labels, 0 if top_k and threshold is None and not wanted else tagger.threshold_, top_k)
    scores = pd.DataFrame(probabilities, columns=labels) if with_scores else None
    n_tags, n_untagged = sum(map(len, tags)), tags.count([])
    if output:
        write_table(tags_table(dataset.ids, tags, scores), output)
        say([f"Wrote {counted(n_tags, 'tag')} to {output}; {counted(n_untagged, 'item')} got none."])
        if as_json:
            show_json({"output": str(output), "n_items": len(tags), "n_tags": n_tags, "n_untagged": n_untagged})
    elif as_json:
        extras = [{}] * len(tags) if scores is None else [{"scores": row} for row in scores.to_dict("records")]
        show_json(
            [{"id": id_, "labels": names, **more} for id_, names, more in zip(dataset.ids, tags, extras, strict=True)]
        )
    else:
        sys.stdout.buffer.write(as_delimited(tags_table(dataset.ids, tags, scores)).encode())
