"""anyof predict"""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import starmap
from pathlib import Path

import pandas as pd

from anyof.cli.display import say, show_json, show_json_list, working
from anyof.cli.inputs import read_files_or_project
from anyof.cli.saved import open_tagger, reading_for
from anyof.data.features.columns import Columns
from anyof.data.files import check_output
from anyof.data.loading import item_parts
from anyof.data.predictions import tags_of, tags_table
from anyof.data.tables import check_table_name, write_table
from anyof.data.tables.writing import write_delimited
from anyof.errors import counted
from anyof.learning.task import chunks

# With few labels, it is the features that fill the memory.
_LEAST_WIDTH = 100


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
    how, labels, counts = replace(reading_for(tagger), split=split), tagger.classes_.tolist(), Counter[str]()
    parts = [read_files_or_project(items, [], how)] if items.is_dir() else item_parts(items, how)
    cut = 0 if top_k and threshold is None and not wanted else tagger.threshold_
    notes: dict[str, None] = {}

    def tagged() -> Iterator[tuple[pd.Index, list[list[str]], pd.DataFrame | None]]:
        for part in parts:
            notes.update(dict.fromkeys(note for note in part.notes if not note.startswith("Kept the")))
            columns = Columns.of(part.X)
            for rows in chunks(len(columns), max(len(labels), _LEAST_WIDTH)):
                probabilities = tagger.predict_proba(columns[rows])
                tags = tags_of(probabilities, labels, cut, top_k)
                counts.update(n_items=len(tags), n_tags=sum(map(len, tags)), n_untagged=tags.count([]))
                yield part.ids[rows], tags, pd.DataFrame(probabilities, columns=labels) if with_scores else None

    with working(shows_bars=bool(output)) as caught:
        if output:
            write_table(starmap(tags_table, tagged()), output)
        elif as_json:
            show_json_list(row for part in tagged() for row in _json_rows(*part))
        else:
            write_delimited(starmap(tags_table, tagged()), sys.stdout.buffer)
    say([f"Read {counted(counts['n_items'], 'item')} from {items.name}."] * (not items.is_dir()) + [*notes])
    say(dict.fromkeys(f"Warning: {record.message}" for record in caught))
    if output:
        say(
            [f"Wrote {counted(counts['n_tags'], 'tag')} to {output}; {counted(counts['n_untagged'], 'item')} got none."]
        )
        if as_json:
            show_json({"output": str(output), **counts})


def _json_rows(ids: pd.Index, tags: list[list[str]], scores: pd.DataFrame | None) -> Iterator[dict[str, object]]:
    extras = [{}] * len(tags) if scores is None else [{"scores": row} for row in scores.to_dict("records")]
    return ({"id": id_, "labels": names, **more} for id_, names, more in zip(ids, tags, extras, strict=True))
