"""anyof evaluate"""

from dataclasses import replace
from pathlib import Path

from anyof.cli.display import say, show_json, show_table, working
from anyof.cli.inputs import read_files_or_project, with_errors
from anyof.cli.saved import open_tagger, reading_for
from anyof.data.answer_tables import Empty
from anyof.data.features.columns import Columns
from anyof.errors import InputError, listed
from anyof.evaluation import evaluate
from anyof.evaluation.metrics import LOWER_IS_BETTER, USUAL_RESAMPLES
from anyof.evaluation.truth import few_enough, scored_items


def run_evaluate(
    saved: Path,
    items: Path,
    truth: list[Path],
    errors: list[str],
    per_label: bool,
    empty: Empty,
    threshold: float | None,
    wanted: dict[str, float],
    split: str | None,
    device: str,
    as_json: bool,
) -> None:
    tagger = open_tagger(saved, threshold, device, wanted)
    how = replace(reading_for(tagger), empty=empty, split=split, usual_split="test", own_answers=not truth)
    dataset = read_files_or_project(items, truth, how)
    say(dataset.notes)
    if dataset.answers is None:
        raise InputError(f"{items} holds no labels to score against. Add a labels column, or pass a file of them.")
    labels = tagger.classes_.tolist()
    answers = with_errors(tagger.declared_as_in_fit(dataset.answers), errors)
    rows = few_enough(every := scored_items(answers)[0], len(labels))
    if len(rows) < len(every):
        say([f"Scoring a random {len(rows):,} of {len(every):,} items, to bound the memory."])
    with working() as caught:
        probabilities = tagger.predict_proba(Columns.of(dataset.X)[rows])
    say(f"Warning: {record.message}" for record in caught)

    truths = answers[rows]
    result = evaluate(truths, probabilities, threshold=tagger.threshold_, labels=labels, resamples=USUAL_RESAMPLES)
    n_known = int(result.per_label["known"].sum())
    if unseen := result.per_label.index.difference(labels).tolist():
        say([f"The tagger never saw {listed(unseen)}; each such tag counts as missed."])
    say([result.against])
    if as_json:
        about = {
            "n_items": len(dataset.ids),
            "n_known": n_known,
            "threshold": tagger.threshold_,
            "unseen_labels": unseen,
            "against": result.against,
            "intervals": result.intervals.drop(columns="value"),
        }
        show_json(result.overall | about | ({"per_label": result.per_label} if per_label else {}))
        return
    overall = result.intervals.dropna(how="all").rename(columns={"low": "95% from", "high": "to"})
    show_table(overall.assign(better=["lower" if name in LOWER_IS_BETTER else "higher" for name in overall.index]))
    if per_label:
        show_table(result.per_label)
