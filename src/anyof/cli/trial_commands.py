"""The commands that try anyof out on simulated answers, and their options."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from anyof.cli.options import Costs, Device, EmptyCells, Features, Json, Labels, Loss, Port, Seed, StepSize, WeightDecay
lazy from anyof.cli.demo import run_demo
lazy from anyof.cli.project import serve_demo
lazy from anyof.cli.simulate import run_simulate
lazy from anyof.cli.study import run_study

app = typer.Typer()


@app.command()
def demo(
    output: Annotated[Path, Option("--output", "-o", help="Where to save the picture.")] = Path("anyof-demo.png"),
    serve: Annotated[bool, Option("--serve", help="Answer the questions yourself, in the web app.")] = False,
    port: Port = 8000,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Learn which digits a picture shows, from group answers alone."""
    if serve:
        serve_demo(seed, port)
    else:
        run_demo(output, seed, as_json)


@app.command()
def study(
    train: Annotated[Path | None, Argument(help="Fully labelled items.  [default: yeast, from OpenML]")] = None,
    test: Annotated[Path | None, Argument(help="The test items.  [default: a part of TRAIN]")] = None,
    output: Annotated[Path, Option("--output", "-o", help="A folder for the results.")] = Path("anyof-study"),
    figures: Annotated[
        list[str] | None, Option(metavar="N,N", help="Only these of Figures 2 to 6.  [default: the whole grid]")
    ] = None,
    seeds: Annotated[int, Option(help="Runs of each setting, with other groups and starting weights.")] = 10,
    epochs: Annotated[int, Option(help="Passes over the training items.")] = 100,
    step_size: StepSize = None,
    weight_decay: WeightDecay = None,
    loss: Annotated[Loss, Option(help="The loss on each label.")] = Loss.squared,
    features: Features = "auto",
    labels: Labels = None,
    empty: EmptyCells = None,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Rerun the published GS-MLL study; it resumes if interrupted."""
    settings: dict[str, object] = {"seeds": seeds, "epochs": epochs, "loss": loss.value, "device": device}
    pace = {"step_size": step_size, "weight_decay": weight_decay}
    settings |= {name: value for name, value in pace.items() if value is not None}
    run_study(
        (train, test), output, figures or [], labels, empty.value if empty else "note", features, settings, as_json
    )


@app.command()
def simulate(
    train: Annotated[Path, Argument(help="Fully labelled items.")],
    test: Annotated[Path | None, Argument(help="The test items.  [default: a part of TRAIN]")] = None,
    output: Annotated[Path, Option("--output", "-o", help="The picture; its table goes beside it.")] = Path(
        "simulation.png"
    ),
    strategy: Annotated[list[str] | None, Option(metavar="NAME", help="Only this strategy; repeat it.")] = None,
    cost: Costs = "glance",
    miss: Annotated[float, Option(min=0, max=1, help="The share of true labels that the annotator misses.")] = 0,
    false_alarm: Annotated[float, Option(min=0, max=1, help="The share of other labels that they tick.")] = 0,
    seeds: Annotated[int, Option(min=1, help="Runs of each strategy.")] = 3,
    model: Annotated[str, Option(help="The learner: linear, kernel or auto.")] = "linear",
    features: Features = "auto",
    labels: Labels = None,
    empty: EmptyCells = None,
    as_json: Json = False,
) -> None:
    """Replay a labelled set, to see how much time planning would save."""
    settings: dict[str, object] = {"rates": (miss, false_alarm), "seeds": seeds, "model": model, "features": features}
    settings |= {"strategies": strategy} if strategy else {}
    run_simulate((train, test), output, labels, empty.value if empty else "note", cost, settings, as_json)
