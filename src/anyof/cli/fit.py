"""anyof fit"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from anyof.answers import Answers
from anyof.answers.sources import ErrorsLike
from anyof.cli.display import say, show_json, show_table, working
from anyof.data import read_labels
from anyof.data.files import check_output, format_of
from anyof.data.loading import Reading, read_files
from anyof.data.tables import check_table_name, write_table
from anyof.data.tables.reading import READERS
from anyof.errors import ContradictionWarning, InputError, UnplacedYesError, counted, quoted


def run(
    items: Path,
    answer_files: list[Path],
    output: Path,
    suspects: Path | None,
    labels: Path | None,
    errors: list[str],
    how: Reading,
    model: str,
    settings: dict[str, Any],
    as_json: bool,
) -> None:
    check_output(output, [items, labels, *answer_files])
    if format_of(output) in READERS:
        raise InputError(f"{output} is named like a table, but fit writes a model. Try -o tagger.anyof.")
    if suspects:
        if model != "pmlc":
            raise InputError(f"--suspects does not apply to --model {model}. Add --model pmlc.")
        check_output(suspects, [items, labels, *answer_files])
        check_table_name(suspects)
    dataset = read_files(items, answer_files, replace(how, labels=read_labels(labels) if labels else None))
    say(dataset.notes)
    if dataset.answers is None:
        raise InputError(
            f"{items} holds no answers. Add a labels column or an answers file; if some columns are labels, list "
            "them in a file and pass it as --labels."
        )
    answers = _with_errors(dataset.answers, errors)

    # Only now, so that a mistake in a file is reported without waiting for PyTorch.
    from anyof.cli.models import choices_of, make_estimator, suspects_of

    with working() as caught:
        try:
            tagger = make_estimator(model, settings).fit(dataset.X, answers)
        except UnplacedYesError as error:
            raise UnplacedYesError(dataset.ids[error.items]) from None
        tagger.save(output)
        if suspects:
            write_table(suspects_of(tagger, dataset, answers), suspects)
    notes = [f"Features: {'; '.join(tagger.featurizer_.summary)}."] if tagger.featurizer_ else []
    for warning in (record.message for record in caught):
        by_id = (
            ContradictionWarning(dataset.ids[warning.items]) if isinstance(warning, ContradictionWarning) else warning
        )
        notes.append(f"Warning: {by_id}")
    say(notes + [f"Wrote the tags most likely missing and wrong to {suspects}."] * bool(suspects))
    if as_json:
        summary = {"output": str(output), "n_items": len(answers), "labels": answers.labels}
        fitted = {"threshold": tagger.threshold_, "sources": tagger.sources_, "models": choices_of(tagger)}
        show_json(summary | fitted | {"notes": dataset.notes + notes})
        return
    if set(answers.errors.values()) != {"auto"}:
        show_table(tagger.sources_)
    show_table(
        choices_of(tagger).dropna(axis=1, how="all").rename(columns={"log_likelihood": "held-out log-likelihood"})
    )
    say([f"Threshold: {tagger.threshold_:.3f}."])
    say([f"Saved a tagger of {counted(len(answers.labels), 'label')} to {output}."])


def _with_errors(answers: Answers, options: list[str]) -> Answers:
    """Apply each SOURCE=HOW. A bare HOW applies to every source."""
    for option in options:
        source, _, how = option.rpartition("=")
        errors: ErrorsLike = how.strip().lower()
        if ":" in how:
            try:
                errors = {name.strip(): float(rate) for name, rate in (pair.split(":") for pair in how.split(","))}
            except ValueError:
                raise InputError(
                    f"--errors {quoted(option)}: expected rates as in crawl=miss:0.5,false_alarm:0."
                ) from None
        answers = answers.with_errors(dict.fromkeys([source] if source else answers.errors, errors))
    return answers
