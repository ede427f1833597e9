import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracles import planted
from scipy.stats import ttest_rel

from anyof import GSMLL, Answers, progress
from anyof.data import Dataset
from anyof.data.loading import Reading
from anyof.errors import InputError
from anyof.evaluation import evaluate
from anyof.study import item_factors, published_groups
from anyof.study.published import data, scoring
from anyof.study.published.design import FIGURES, settings_for
from anyof.study.published.results import Results
from anyof.study.published.run import Options, run_study

X, Y = planted(300, n_labels=9)
X, Y = X.astype(np.float32), Y.astype(bool)
Y[:200, 0], Y[-1], Y[-2] = True, True, False
DATA = data.StudyData("planted", X[:200], Y[:200], X[200:], Y[200:], [])
QUICK = {"figures": [5], "seeds": 2, "epochs": 4, "step_size": 0.1, "weight_decay": 0.003}


def test_the_grid_and_figures_have_their_published_sizes():
    assert [len(panels.settings) for panels in FIGURES.values()] == [24, 32, 32, 16, 24]
    assert len(settings_for(None)) == 3 * 4 * 4 * 2 * 3 + 12


def test_a_row_of_results_is_what_gsmll_gives_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "_WIDTH", 10**9)  # Score in several runs.
    run_study(DATA, Options(**QUICK), tmp_path)
    table = pd.read_csv(tmp_path / "results.csv")
    assert len(table) == len(table.drop_duplicates(["ng", "rc", "ic", "r", "ir", "seed", "epoch"])) == 16 * 2 * 4
    row = table.query("r == 2 and ir == 1 and ic == 0.75 and seed == 1 and epoch == 3").iloc[0]
    full = pd.read_csv(tmp_path / "baselines.csv").query("seed == 1 and epoch == 3").iloc[0]

    answers = published_groups(Y[:200], ng=3, rc=0.5, ic=0.75, r=2, ir=1, random_state=[1, 1])
    factors = item_factors(answers, Y[:200]).mean()
    assert_allclose(row[factors.index], factors, atol=1e-6)
    for y, found in ((answers, row), (Y[:200], full)):
        alone = GSMLL(step_size=0.1, weight_decay=0.003, epochs=3, features="raw", random_state=1).fit(X[:200], y)
        expected = evaluate(Y[200:], alone.predict_proba(X[200:])).overall
        assert found[scoring.METRICS].tolist() == pytest.approx([expected[m] for m in scoring.METRICS], abs=1e-5)


@pytest.mark.parametrize("pace", [{}, {"step_size": "auto", "weight_decay": "auto"}], ids=["given", "chosen"])
def test_an_interrupted_study_resumes_to_the_same_results(pace, tmp_path):
    def interrupt(task, done, total):
        if task == "Stacks of networks" and done == 1:
            raise KeyboardInterrupt

    options = Options(**QUICK | pace)
    with progress.listening(interrupt), pytest.raises(KeyboardInterrupt):
        run_study(DATA, options, tmp_path / "resumed")
    assert [run_study(DATA, options, tmp_path / "resumed").n_trained for _ in range(2)] == [17, 0]
    run_study(DATA, options, tmp_path / "whole")
    assert (tmp_path / "resumed" / "results.csv").read_bytes() == (tmp_path / "whole" / "results.csv").read_bytes()


def test_another_studys_results_are_not_overwritten(tmp_path, write):
    run_study(DATA, Options(**QUICK), tmp_path / "study")
    with pytest.raises(InputError, match="differs in epochs"):
        run_study(DATA, Options(**QUICK | {"epochs": 5}), tmp_path / "study")
    with pytest.raises(InputError, match="differs in data"):
        run_study(
            data.StudyData("planted", X[:200], Y[:200], X[200:], ~Y[200:], []), Options(**QUICK), tmp_path / "study"
        )
    write("results.csv", "mine")
    with pytest.raises(InputError, match=r"already holds 'results\.csv'"):
        run_study(DATA, Options(**QUICK), tmp_path)


def test_networks_that_diverge_are_counted_and_decide_nothing(tmp_path):
    results = run_study(DATA, Options(**QUICK | {"step_size": 1e9, "loss": "squared_linear"}), tmp_path)
    assert (results.n_diverged, results.verdicts()["verdict"].tolist()) == (32, ["undecided"])


@pytest.mark.parametrize(
    ("figure", "slope", "verdict"),
    [
        (5, -0.02, "holds"),
        (5, 0.02, "does not hold"),
        (5, 0, "undecided"),
        (4, 0.02, "holds"),
        (3, 0, "holds"),
        (3, -0.05, "does not hold"),
    ],
)
def test_verdicts_on_made_up_curves(figure, slope, verdict):
    factor = FIGURES[figure].curves
    curves = pd.DataFrame(FIGURES[figure].settings).merge(pd.DataFrame({"seed": range(10), "epoch": 1}), how="cross")
    curves["mse"] = (
        slope * curves[factor] + 0.01 * curves["seed"] + np.random.default_rng(0).normal(0, 1e-3, len(curves))
    )
    full = pd.DataFrame([dict.fromkeys(scoring.METRICS, 0.1) | {"epoch": 1}])
    (found,) = Results(curves, full, dict.fromkeys(scoring.METRICS, 0.15), [figure], 0).verdicts().itertuples()
    by_curve = curves.pivot_table("mse", "seed", factor)
    interval = ttest_rel(by_curve.iloc[:, -1], by_curve.iloc[:, 0]).confidence_interval()
    assert (found.effect - found.margin, found.effect + found.margin) == pytest.approx(interval)
    assert found.verdict == verdict


@pytest.mark.parametrize("start", [0, 1500])
def test_yeasts_test_part_is_found_at_either_end(start, monkeypatch):
    X, Y = planted(2417)
    X[start, :2] = 0.004168, -0.170975
    monkeypatch.setattr(data, "load_openml", lambda name: Dataset.numbered(X, 2417, Answers.from_matrix(Y), []))
    found = data.read_study_data(None, None, Reading(), "raw")
    assert_allclose(found.X_test, X[start : start + 917], atol=1e-6)
    assert len(found.Y_train) == 1500
