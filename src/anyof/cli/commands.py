"""The program, and its commands on files with their options."""

import gc
import io
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from anyof.cli import project_commands, trial_commands
from anyof.cli.options import (
    AnswerFiles,
    Columns,
    Device,
    Empty,
    EmptyCells,
    Errors,
    Features,
    Form,
    Items,
    Json,
    Kernel,
    Labels,
    Loss,
    Model,
    Optimizer,
    Precision,
    Recall,
    Saved,
    Scores,
    Seed,
    Split,
    StepSize,
    Threshold,
    WeightDecay,
)
from anyof.errors import AnyofError
lazy import anyof
lazy from anyof.cli.display import printable
lazy from anyof.cli.evaluate import run_evaluate
lazy from anyof.cli.fit import run_fit
lazy from anyof.cli.inputs import Inputs
lazy from anyof.cli.merge import run_merge
lazy from anyof.cli.predict import run_predict
lazy from anyof.cli.review import run_report, run_review
lazy from anyof.data.loading import Reading

app = typer.Typer(
    help="Train a multi-label tagger from cheap, incomplete and noisy answers.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Plain help: Rich's would take a tenth of a second to import.
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.command()
def fit(
    items: Items,
    output: Annotated[Path, Option("--output", "-o", help="Where to save the tagger.")],
    answers: AnswerFiles = None,
    errors: Errors = None,
    labels: Labels = None,
    empty: EmptyCells = None,
    split: Split = None,
    column: Columns = None,
    model: Annotated[Model, Option(case_sensitive=False, help="auto tries several and blends them.")] = Model.auto,
    features: Features = "auto",
    c: Annotated[float | None, Option("--C", "-C", help="Inverse strength of the penalty.  [default: tuned]")] = None,
    rank: Annotated[int | None, Option(min=1, help="Share a label space of this size.")] = None,
    loss: Annotated[Loss | None, Option(help="GS-MLL's loss on each label.  [default: squared]")] = None,
    hidden: Annotated[list[int] | None, Option(metavar="WIDTH", help="A hidden layer of GS-MLL; repeat it.")] = None,
    dropout: Annotated[float | None, Option(help="GS-MLL's share of hidden units dropped.  [default: 0]")] = None,
    optimizer: Annotated[Optimizer | None, Option(help="GS-MLL's optimiser.  [default: sgd]")] = None,
    epochs: Annotated[int | None, Option(help="GS-MLL's passes over the items.  [default: 100]")] = None,
    step_size: StepSize = None,
    weight_decay: WeightDecay = None,
    b: Annotated[float | None, Option("--B", "-B", help="PMLC's experts: a yes weighs B.  [default: tuned]")] = None,
    noise: Annotated[float | None, Option(help="PMLC's latent noise.  [default: tuned]")] = None,
    kernel: Annotated[Kernel | None, Option(case_sensitive=False, help="PMLC's kernel.  [default: tuned]")] = None,
    inducing: Annotated[int | None, Option(help="PMLC's inducing rows.  [default: up to 1,500]")] = None,
    form: Annotated[Form | None, Option(help="PMLC's form of inference.  [default: by size]")] = None,
    suspects: Annotated[Path | None, Option(help="With PMLC, list likely missing and wrong tags here.")] = None,
    threshold: Threshold = None,
    seed: Seed = 0,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Train a tagger on items and any mix of answers."""
    settings: dict[str, object] = {"features": features, "threshold": threshold, "device": device, "random_state": seed}
    settings |= {"C": c, "rank": rank, "hidden": hidden or None, "dropout": dropout, "epochs": epochs}
    settings |= {"loss": loss and loss.value, "optimizer": optimizer and optimizer.value}
    settings |= {"step_size": step_size, "weight_decay": weight_decay}
    settings |= {"B": b, "noise": noise, "inducing": inducing}
    settings |= {"kernel": kernel and kernel.value, "form": form and form.value}
    inputs = _inputs(items, answers, labels, errors, column, empty, split, "train")
    run_fit(inputs, output, suspects, model.value, settings, as_json)


@app.command()
def predict(
    tagger: Saved,
    items: Items,
    output: Annotated[Path | None, Option("--output", "-o", help="A table to write.  [default: print CSV]")] = None,
    scores: Scores = False,
    top_k: Annotated[int | None, Option(min=1, help="Give each item its K likeliest labels.", metavar="K")] = None,
    threshold: Threshold = None,
    precision: Precision = None,
    recall: Recall = None,
    split: Split = None,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Tag new items, likeliest label first."""
    run_predict(tagger, items, output, scores, top_k, threshold, _wanted(precision, recall), split, device, as_json)


@app.command()
def evaluate(
    tagger: Saved,
    items: Items,
    truth: Annotated[list[Path] | None, Argument(help="The true labels, if ITEMS does not hold them.")] = None,
    per_label: Annotated[bool, Option("--per-label", help="Also score each label.")] = False,
    errors: Errors = None,
    empty: EmptyCells = None,
    threshold: Threshold = None,
    precision: Precision = None,
    recall: Recall = None,
    split: Split = None,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Score a tagger against known labels."""
    settings = threshold, _wanted(precision, recall), split, device
    run_evaluate(
        tagger, items, truth or [], errors or [], per_label, empty.value if empty else "ask", *settings, as_json
    )


@app.command()
def merge(
    answers: Annotated[list[Path], Argument(help="Tables of questions, tags or a matrix, with a source column.")],
    output: Annotated[Path, Option("--output", "-o", help="A table to write.")],
    scores: Scores = False,
    errors: Errors = None,
    labels: Labels = None,
    empty: EmptyCells = None,
    as_json: Json = False,
) -> None:
    """Merge a crowd's answers into consensus labels, without features."""
    run_merge(answers, output, labels, errors or [], empty.value if empty else "note", scores, as_json)


@app.command()
def review(
    items: Items,
    answers: AnswerFiles = None,
    output: Annotated[Path, Option("--output", "-o", help="A table to write.")] = Path("review.csv"),
    top: Annotated[int, Option(min=1, help="How many missing tags to list, and how many wrong ones.")] = 100,
    errors: Errors = None,
    labels: Labels = None,
    empty: EmptyCells = None,
    split: Split = None,
    column: Columns = None,
    features: Features = "auto",
    seed: Seed = 0,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """List the answers most likely mistaken, to correct and train on."""
    inputs = _inputs(items, answers, labels, errors, column, empty, split, "train")
    run_review(inputs, output, top, {"features": features, "device": device, "random_state": seed}, as_json)


@app.command()
def report(
    items: Items,
    answers: AnswerFiles = None,
    output: Annotated[Path, Option("--output", "-o", help="The page to write.")] = Path("report.html"),
    errors: Errors = None,
    labels: Labels = None,
    empty: EmptyCells = None,
    split: Split = None,
    column: Columns = None,
    features: Features = "auto",
    seed: Seed = 0,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Write a page on how good the tagger and the sources are."""
    inputs = _inputs(items, answers, labels, errors, column, empty, split, None)
    run_report(inputs, output, {"features": features, "device": device, "random_state": seed}, as_json)


app.add_typer(trial_commands.app)
app.add_typer(project_commands.app)


def _inputs(
    items: Path,
    answers: list[Path] | None,
    labels: Path | None,
    errors: list[str] | None,
    columns: list[str] | None,
    empty: Empty | None,
    split: str | None,
    usual_split: str | None,
) -> Inputs:
    how = Reading(columns=columns or None, empty=empty.value if empty else "note", split=split, usual_split=usual_split)
    return Inputs(items, answers or [], labels, errors or [], how)


def _wanted(precision: float | None, recall: float | None) -> dict[str, float]:
    return {name: value for name, value in (("precision", precision), ("recall", recall)) if value is not None}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"anyof {anyof.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Collections would go over PyTorch's many objects again and again, at start-up and in long imports.
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A label may be beyond the terminal's encoding.
    try:
        app(prog_name="anyof")
    except (AnyofError, OSError, MemoryError) as error:
        sys.exit(f"Error: {printable(str(error)) or 'there is not enough memory for this input.'}")
