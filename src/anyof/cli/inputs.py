"""Reading the items and answers that fit, review and report learn from."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from anyof.answers import Answers
from anyof.answers.sources import ErrorsLike
from anyof.cli.display import say
from anyof.data.dataset import Dataset
from anyof.data.files import check_output
from anyof.data.loading import Reading, read_files
from anyof.errors import ContradictionWarning, InputError, quoted
lazy from anyof.project import Project


@dataclass(frozen=True)
class Inputs:
    items: Path
    answer_files: list[Path]
    labels: Path | None
    errors: list[str]
    how: Reading

    def check_output(self, path: Path) -> None:
        check_output(path, [self.items, self.labels, *self.answer_files])

    def read(self, *, quietly: bool = False) -> tuple[Dataset, Answers]:
        dataset = read_files_or_project(self.items, self.answer_files, self.how.with_labels(self.labels))
        say([] if quietly else dataset.notes)
        if dataset.answers is None:
            raise InputError(
                f"{self.items} holds no answers. Add a labels column or an answers file; if some columns are labels, "
                "list them in a file and pass it as --labels."
            )
        return dataset, with_errors(dataset.answers, self.errors)


def read_files_or_project(items: Path, answer_files: list[Path], how: Reading) -> Dataset:
    if not items.is_dir():
        return read_files(items, answer_files, how)
    if answer_files or (how.labels and not how.admit_new_labels) or how.split:
        raise InputError(f"{items} is a project, with its own labels and answers. Add files to it with `anyof import`.")
    with Project(items) as project:
        return project.dataset()


def with_errors(answers: Answers, options: list[str]) -> Answers:
    """Apply each SOURCE=HOW. A bare HOW applies to every source that is not trusted."""
    for source, errors in map(parsed_errors, options):
        names = [source] if source else [name for name, now in answers.errors.items() if now != "trusted"]
        answers = answers.with_errors(dict.fromkeys(names, errors))
    return answers


def parsed_errors(option: str) -> tuple[str, ErrorsLike]:
    source, _, how = option.rpartition("=")
    if ":" not in how:
        return source, how.strip().lower()
    try:
        return source, {name.strip(): float(rate) for name, rate in (pair.split(":") for pair in how.split(","))}
    except ValueError:
        raise InputError(f"--errors {quoted(option)}: expected rates as in crawl=miss:0.5,false_alarm:0.") from None


def worded(caught: Iterable[warnings.WarningMessage], ids: pd.Index) -> list[str]:
    """Each warning once, with items named by their ids."""
    messages = (record.message for record in caught)
    by_id = (ContradictionWarning(ids[m.items]) if isinstance(m, ContradictionWarning) else m for m in messages)
    return list(dict.fromkeys(f"Warning: {message}" for message in by_id))
