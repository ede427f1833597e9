"""The study from data to a folder of results."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from anyof.data.tables import write_table
from anyof.errors import InputError, counted, listed, quoted
from anyof.evaluation import evaluate
from anyof.learning.devices import checked_device
from anyof.learning.gsmll.losses import LOSSES
from anyof.learning.gsmll.networks import usual_hidden_units
from anyof.learning.gsmll.search import checked_pace, search_pace
from anyof.learning.gsmll.training import Pace, Regimen
from anyof.learning.matrices import Floats
from anyof.settings import check_choice, check_count
from anyof.study.factors import FACTORS
from anyof.study.published import journal
from anyof.study.published.data import StudyData
from anyof.study.published.design import FIGURES, settings_for
from anyof.study.published.jobs import Job, Workshop
from anyof.study.published.report import write_report
from anyof.study.published.results import Results
from anyof.study.published.scoring import METRICS

MOST_ROWS = 20_000_000

# Raise this when the same job would give other figures, so that old and new are never mixed.
_JOURNAL_VERSION = 1
# A prime, so that the settings tried take every value of every factor.
_TRIAL_SPACING = 23


@dataclass(frozen=True)
class Options:
    """`figures=None` is the whole grid. A pace of "auto" is chosen once, on held-out groups of the first seed."""

    figures: Sequence[int] | None = None
    seeds: int = 10
    epochs: int = 100
    step_size: float | str = "auto"
    weight_decay: float | str = "auto"
    loss: str = "squared"
    device: str = "auto"

    def __post_init__(self) -> None:
        if odd := [number for number in self.figures or () if number not in FIGURES]:
            raise InputError(f"There is no figure {quoted(odd[0])}; the figures are {listed(FIGURES)}.")
        check_count("seeds", self.seeds)
        check_count("epochs", self.epochs)
        check_choice("loss", self.loss, LOSSES)
        checked_pace(self.step_size, self.weight_decay)
        if (n_rows := len(settings_for(self.figures)) * self.seeds * self.epochs) > MOST_ROWS:
            raise InputError(f"That would be {n_rows:,} rows of results, over {MOST_ROWS:,}. Lower seeds or epochs.")


def run_study(data: StudyData, options: Options, folder: Path) -> Results:
    """Train what the folder's journal lacks, and write the tables, figures and report."""
    _make_folder(folder)
    hidden = usual_hidden_units(data.X_train.shape[1])
    regimen = Regimen((hidden,), 0, checked_device(options.device), options.loss, epochs=options.epochs)
    about = {name.replace("_", " "): getattr(options, name) for name in ("epochs", "loss", "step_size", "weight_decay")}
    with journal.open_journal(folder, about | {"data": data.fingerprint, "version": _JOURNAL_VERSION}) as opened:
        workshop = Workshop(data, regimen, opened)
        given = checked_pace(options.step_size, options.weight_decay)
        pace, _ = search_pace(partial(_held_out_losses, workshop), regimen.optimizer, *given)
        settings = [*settings_for(options.figures), None]
        jobs = [Job(setting, seed, pace) for setting in settings for seed in range(options.seeds)]
        figures = workshop.figures(jobs, "Stacks of networks")

    base_rates = evaluate(data.Y_test, np.broadcast_to(data.Y_train.mean(axis=0), data.Y_test.shape)).overall
    results = Results(
        _table(jobs[: -options.seeds], figures[: -options.seeds]),
        _table(jobs[-options.seeds :], figures[-options.seeds :]).drop(columns=FACTORS),
        {metric: base_rates[metric] for metric in METRICS},
        sorted(set(options.figures or FIGURES)),
        workshop.n_trained,
    )
    write_table(results.curves, folder / "results.csv")
    write_table(results.baselines, folder / "baselines.csv")
    write_report(results, _facts(data, options, hidden, pace), folder)
    return results


def _held_out_losses(workshop: Workshop, paces: list[Pace]) -> list[float]:
    """The mean over settings from all over the grid. A pace for each would make curves differ by their luck in it."""
    jobs = [Job(setting, 0, pace, is_trial=True) for pace in paces for setting in settings_for(None)[::_TRIAL_SPACING]]
    return np.reshape(workshop.figures(jobs, "Step sizes and decays"), (len(paces), -1)).mean(axis=1).tolist()


def _make_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; expected a folder for the results.")
    names = ["results.csv", "baselines.csv", "report.html", *(f"figure{number}.png" for number in FIGURES)]
    if not (folder / journal.NAME).exists() and (taken := [name for name in names if (folder / name).exists()]):
        raise InputError(f"{folder} already holds {listed(taken)}, which would be lost. Choose another folder with -o.")
    folder.mkdir(parents=True, exist_ok=True)


def _table(jobs: Sequence[Job], figures: Sequence[Floats]) -> pd.DataFrame:
    """A row for each job and epoch."""
    factors, errors = np.split(np.stack(figures), [len(FACTORS)], axis=1)
    n_epochs = errors.shape[1] // len(METRICS)
    about = pd.DataFrame([(job.setting._asdict() if job.setting else {}) | {"seed": job.seed} for job in jobs])
    paces = pd.DataFrame([job.pace for job in jobs])
    rows = np.repeat(np.arange(len(jobs)), n_epochs)
    parts = [
        about.iloc[rows].assign(epoch=np.tile(np.arange(1, n_epochs + 1), len(jobs))),
        pd.DataFrame(errors.reshape(len(rows), -1), columns=METRICS),
        pd.DataFrame(factors[rows], columns=FACTORS),
        paces.iloc[rows],
    ]
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)


def _facts(data: StudyData, options: Options, hidden: int, pace: Pace) -> dict[str, str]:
    chosen = ", chosen among powers of ten on held-out groups"
    return {
        "Data": f"{data.name}: {len(data.Y_train):,} training and {len(data.Y_test):,} test items, "
        f"{data.X_train.shape[1]:,} features, {data.Y_train.shape[1]:,} labels",
        "Network": f"{hidden} hidden ReLU units, loss {options.loss}",
        "Training": f"{counted(options.epochs, 'epoch')} of SGD with momentum, in batches of {Regimen.batch_size}",
        "Seeds": str(options.seeds),
        "Step size": f"{pace.step_size:g}" + chosen * (options.step_size == "auto"),
        "Weight decay": f"{pace.weight_decay:g}" + chosen * (options.weight_decay == "auto"),
    }
