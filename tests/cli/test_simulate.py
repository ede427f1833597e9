import numpy as np
import pandas as pd
import pytest
from oracles import planted

from anyof.study.replay import STRATEGIES, Replay


def test_every_strategy_is_replayed_and_drawn(anyof, tmp_path):
    X, Y = planted(90, n_labels=6)
    tags = ["|".join(f"l{j}" for j in np.flatnonzero(y)) or "(none)" for y in Y]
    pd.DataFrame(X).add_prefix("x").assign(labels=tags).to_csv("all.csv", index_label="id")
    result = anyof("simulate all.csv --seeds 1 --miss 0.1 --cost 2,0.5,0.3 --json").json
    curves = pd.read_csv("simulation.csv")
    assert set(result["strategies"]) == set(curves["strategy"]) == set(STRATEGIES)
    assert curves.query("strategy == 'whole-lists'")["seconds"].iloc[0] == pytest.approx(8 * 4.3)
    assert (tmp_path / "simulation.png").read_bytes().startswith(b"\x89PNG")
    assert "expected one of 'planner'" in anyof("simulate all.csv --strategy best").error


def test_the_saving_is_read_between_rounds_and_needs_every_seed():
    runs = {"planner": [(10, 0.9), (1000, 1)], "whole-lists": [(100, 0.5), (400, 0.95)], "planner-any": [(9, 0.1)]}
    rows = [(name, 0, seconds, lrap, lrap) for name, points in runs.items() for seconds, lrap in points]
    curves = pd.DataFrame(rows, columns=["strategy", "seed", "seconds", "lrap", "macro_ap"])
    summary = Replay("made up", curves, pd.DataFrame({"lrap": [1.0]}), 2000).summary()
    np.testing.assert_allclose(summary.to_numpy(), [[100, 4, 0.95], [400, 1, 0.5], [np.nan, np.nan, 0.1]])
