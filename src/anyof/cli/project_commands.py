"""The commands on a project, and their options."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from anyof.cli.options import (
    Columns,
    Costs,
    EmptyCells,
    Errors,
    Features,
    Folder,
    Json,
    Labels,
    Port,
    Scores,
    Seed,
    Source,
    Split,
)
lazy from anyof.cli.project import run_ask, run_export, run_import, run_init, run_invite, run_serve
lazy from anyof.project import ImportOptions

app = typer.Typer()


@app.command()
def init(
    project: Folder,
    labels: Annotated[Path, Option(help="One label on each line, or a table with parents and descriptions.")],
    items: Annotated[Path | None, Argument(help="A table with id and text, image or features.")] = None,
    column: Columns = None,
    features: Features = "auto",
    cost: Costs = "glance",
    empty: EmptyCells = None,
    split: Split = None,
) -> None:
    """Make an annotation project."""
    options = ImportOptions(empty=empty.value if empty else "note", columns=tuple(column or ()) or None, split=split)
    run_init(project, items, labels, options, features, cost)


@app.command("import")
def import_(
    project: Folder,
    files: Annotated[list[Path] | None, Argument(help="Items, answers, or another annotation tool's export.")] = None,
    labels: Labels = None,
    new_labels: Annotated[bool, Option("--new-labels", help="Add the labels that only the files name.")] = False,
    source: Source = None,
    errors: Errors = None,
    field: Annotated[str | None, Option(metavar="NAME", help="Which of a tool's questions holds the labels.")] = None,
    drop_rejected: Annotated[bool, Option("--drop-rejected", help="Drop Prodigy's rejected choice cards.")] = False,
    empty: EmptyCells = None,
    split: Split = None,
) -> None:
    """Add items, labels or answers to a project, all or nothing."""
    options = ImportOptions(source, field, empty.value if empty else "note", new_labels, drop_rejected, split=split)
    run_import(project, files or [], labels, errors or [], options)


@app.command()
def ask(
    project: Folder,
    output: Annotated[Path, Option("--output", "-o", help="A table; .json for Label Studio, .jsonl for Prodigy.")],
    minutes: Annotated[float, Option(min=0, help="How much work to plan.")] = 30,
    source: Source = None,
    kind: Annotated[list[str] | None, Option(help="Only this kind of question: any, find or tick; repeat it.")] = None,
    longest: Annotated[int, Option(min=1, help="The most labels in one question.")] = 30,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Plan the next questions, and write them to a file."""
    run_ask(project, output, minutes, source, {"longest": longest} | ({"kinds": kind} if kind else {}), seed, as_json)


@app.command()
def export(
    project: Folder,
    output: Annotated[Path, Option("--output", "-o", help="A table to write.")],
    consensus: Annotated[bool, Option("--consensus", help="Write the merged tags of each item instead.")] = False,
    scores: Scores = False,
) -> None:
    """Write a project's answers."""
    run_export(project, output, consensus, scores)


@app.command()
def serve(
    project: Folder,
    host: Annotated[str, Option(help="0.0.0.0 lets other machines in, with personal links.")] = "127.0.0.1",
    port: Port = 8000,
    url: Annotated[str | None, Option(help="The address of a proxy in front; this needs personal links too.")] = None,
) -> None:
    """Open a project to annotators, in the web app."""
    run_serve(project, host, port, url)


@app.command()
def invite(
    project: Folder, names: Annotated[list[str], Argument(help="The annotators.")], as_json: Json = False
) -> None:
    """Make personal links to a served project."""
    run_invite(project, names, as_json)
