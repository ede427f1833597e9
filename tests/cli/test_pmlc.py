import numpy as np
import pandas as pd
import pytest
from pmlc_oracle import planted_low_rank

FIT = "fit items.csv -o m.anyof --model pmlc --B 2 --rank 3 --noise 0.3 --kernel linear"


@pytest.fixture(autouse=True)
def files(anyof):
    X, Y, _ = planted_low_rank(200, n_labels=12)
    labels = ["|".join(np.array(list("abcdefghijkl"))[row == 1]) or "(none)" for row in Y]
    frame = pd.DataFrame(X, [f"doc{row}" for row in range(200)]).add_prefix("x").assign(labels=["", *labels[1:]])
    frame.rename_axis("id").to_csv("items.csv")


def test_fit_saves_a_pmlc_and_lists_suspects_by_id(anyof):
    chosen = anyof(f"{FIT} --suspects suspects.csv --json").json["models"]["pmlc"]
    assert (chosen["B"], chosen["rank"], chosen["kernel"]) == (2, 3, "linear")
    assert anyof("evaluate m.anyof items.csv --empty unanswered --json").json["micro_auc"] > 0.85
    found = pd.read_csv("suspects.csv").merge(pd.read_csv("items.csv"))
    assert len(found) == 200
    assert all((row.label in row.labels.split("|")) == (row.problem == "wrong") for row in found.itertuples())


def test_a_yes_on_a_group_names_its_item_and_points_to_tagger(anyof, write):
    write("asked.csv", "id,labels,answer\ndoc0,a|b,yes\n")
    assert "('doc0') a yes is on a group of labels. Use Tagger" in anyof(f"{FIT} asked.csv").error


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit items.csv -o m.anyof --suspects s.csv", "Add --model pmlc"),
        ("fit items.csv -o m.anyof --B 3", "--B does not apply"),
        (f"{FIT} --epochs 3", "--epochs does not apply"),
        (f"{FIT} --suspects items.csv", "items.csv"),
    ],
)
def test_options_that_do_not_fit_are_refused(anyof, tmp_path, command, message):
    assert message in anyof(command).error
    assert not (tmp_path / "m.anyof").exists()
