"""anyof fit"""

import os
from pathlib import Path
from typing import Any

import numpy as np

from anyof.cli.display import say, show_json, show_table, working
from anyof.cli.inputs import Inputs, worded
from anyof.cli.sources import show_sources
from anyof.data.features.columns import Columns
from anyof.data.files import format_of
from anyof.data.tables import check_table_name, write_table
from anyof.data.tables.reading import READERS
from anyof.errors import InputError, UnplacedYesError, counted
lazy from anyof.cli.models import choices_of, make_estimator, suspects_of


def run_fit(
    inputs: Inputs, output: Path, suspects: Path | None, model: str, settings: dict[str, Any], as_json: bool
) -> None:
    _check_outputs(inputs, output, suspects, model)
    # Every rank reads the files, and keeps its own share of the rows.
    rank, n_ranks = _place_under_torchrun()
    dataset, answers = inputs.read(quietly=rank > 0)
    X, own, ids = dataset.X, answers, dataset.ids
    if n_ranks > 1:
        rows = np.sort(np.random.default_rng(0).permutation(len(ids))[rank::n_ranks])
        X, own, ids, settings = Columns.of(X)[rows], answers[rows], ids[rows], settings | {"distributed": True}

    with working() as caught:
        try:
            tagger = make_estimator(model, settings).fit(X, own)
        except UnplacedYesError as error:
            raise UnplacedYesError(ids[error.items]) from None
        if rank:
            return
        tagger.save(output)
        if suspects:
            write_table(suspects_of(tagger, dataset, answers), suspects)
    notes = [f"Features: {'; '.join(tagger.featurizer_.summary)}."] if tagger.featurizer_ else []
    notes += worded(caught, ids)
    say(notes + [f"Wrote the tags most likely missing and wrong to {suspects}."] * bool(suspects))
    if as_json:
        summary = {"output": str(output), "n_items": len(answers), "labels": answers.labels}
        fitted = {"threshold": tagger.threshold_, "sources": tagger.sources_, "models": choices_of(tagger)}
        show_json(summary | fitted | {"notes": dataset.notes + notes})
        return
    show_sources(tagger.sources_)
    show_table(
        choices_of(tagger).dropna(axis=1, how="all").rename(columns={"log_likelihood": "held-out log-likelihood"})
    )
    say([f"Threshold: {tagger.threshold_:.3f}."])
    say([f"Saved a tagger of {counted(len(answers.labels), 'label')} to {output}."])


def _check_outputs(inputs: Inputs, output: Path, suspects: Path | None, model: str) -> None:
    inputs.check_output(output)
    if format_of(output) in READERS:
        raise InputError(f"{output} is named like a table, but fit writes a model. Try -o tagger.anyof.")
    if suspects:
        if model != "pmlc":
            raise InputError(f"--suspects does not apply to --model {model}. Add --model pmlc.")
        inputs.check_output(suspects)
        check_table_name(suspects)


def _place_under_torchrun() -> tuple[int, int]:
    """This process's rank, and the number of ranks."""
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        return 0, 1
    return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
