import re

import numpy as np
import pandas as pd
import pytest
import torch
from oracles import planted

QUICK = "--figures 5 --seeds 1 --epochs 2 --step-size 0.1 --weight-decay 0.001"


@pytest.fixture(autouse=True)
def two_threads():
    """So that stacks train side by side, as they do for users."""
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def files(anyof):
    X, Y = planted(100)
    labels = ["|".join(np.array(list("abcde"))[row == 1]) or "(none)" for row in Y]
    frame = pd.DataFrame(X).add_prefix("x").assign(labels=labels).rename_axis("id")
    frame[:60].to_csv("<b>train.csv")
    frame[60:].to_csv("test.csv")
    frame.assign(split=["train"] * 80 + ["test"] * 20).to_csv("both.csv")
    frame.assign(labels=["", *labels[1:]]).to_csv("gap.csv")


@pytest.mark.parametrize(
    ("given", "sizes"), [("<b>train.csv test.csv", (60, 40)), ("both.csv", (80, 20)), ("<b>train.csv", (42, 18))]
)
def test_a_study_writes_its_results_and_one_self_contained_page(anyof, tmp_path, given, sizes):
    assert anyof(f"study {given} {QUICK} -o out --json").json["n_trained"] == 17
    assert len(pd.read_csv("out/results.csv")) == 32
    assert (tmp_path / "out" / "figure5.png").read_bytes().startswith(b"\x89PNG")
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "{} training and {} test items".format(*sizes) in page
    assert re.findall(r'(?:src|href)="(#|data:|)', page) == ["#", "data:"]
    assert "<b>" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("both.csv --figures 7", "There is no figure 7"),
        ("both.csv --figures two", "expected numbers"),
        ("both.csv --seeds 0", "seeds is 0"),
        ("both.csv --seeds 100000", "rows of results"),
        ("both.csv --step-size -1", "step_size is -1"),
        ("both.csv -o test.csv", "is a file"),
        ("gap.csv", "5 unknown cells"),
    ],
)
def test_a_mistake_is_refused_before_any_training(anyof, tmp_path, options, message):
    assert message in anyof(f"study {options}").error
    assert not (tmp_path / "anyof-study").exists()
