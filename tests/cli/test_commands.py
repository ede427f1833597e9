import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

WORDS = {"None": "nothing", "NA": "america", "C#": "dotnet"}
TAGS = ["None", "NA", "C#", "NA|C#", "(none)"]
QUICK = "--C 100 --threshold 0.5"


def items(ids):
    tags = [TAGS[row % 5] for row in range(len(ids))]
    texts = [" ".join(["about", *(WORDS.get(tag, "weather") for tag in cell.split("|"))]) for cell in tags]
    return pd.DataFrame({"id": ids, "text": texts, "labels": tags})


@pytest.fixture
def trained(anyof):
    items(range(40)).to_csv("train.csv", index=False)
    items(["007", "7", "=a", "b", "c"]).to_csv("test.csv", index=False)
    assert not anyof(f"fit train.csv -o t.anyof {QUICK}").error


def test_the_default_fit_reports_what_it_read_and_chose(anyof, trained):
    outcome = anyof("fit train.csv -o t.anyof")
    assert "Read 40 items from train.csv" in outcome.notes
    assert "40 yes and 80 no" in outcome.notes
    assert "label frequency" in outcome.out
    scores = anyof("evaluate t.anyof test.csv --json").json
    assert [scores[key] for key in ("lrap", "macro_ap", "micro_f1", "macro_f1", "p_at_1")] == [1] * 5


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "xlsx", "parquet", "jsonl"])
def test_predictions_read_back_as_answers(anyof, trained, suffix):
    assert not anyof(f"predict t.anyof test.csv -o tags.{suffix} --scores").error
    scores = anyof(f"evaluate t.anyof test.csv tags.{suffix} --json").json
    assert (scores["micro_f1"], scores["n_known"]) == (1, 15)


def test_predict_prints_ids_and_labels_as_they_came(anyof, trained):
    lines = anyof("predict t.anyof test.csv").out.splitlines()
    assert [*lines[:4], lines[5]] == ["id,labels", "007,None", "7,NA", "'=a,C#", "c,(none)"]
    rows = anyof("predict t.anyof test.csv --top-k 2 --scores --json").json
    assert all(row["labels"] == sorted(row["scores"], key=row["scores"].get, reverse=True)[:2] for row in rows)
    assert all(len(row["labels"]) == 3 for row in anyof("predict t.anyof test.csv --threshold 0 --json").json)


def test_a_test_label_unseen_in_training_counts_as_missed(anyof, trained, write):
    write("new.csv", "id,text,labels\n1,about dotnet,C#|F#\n")
    scores = anyof("evaluate t.anyof new.csv --json --per-label").json
    assert (scores["unseen_labels"], scores["per_label"]["F#"]["recall"]) == (["F#"], 0)
    assert scores["micro_f1"] == pytest.approx(2 / 3)
    assert "F#" in anyof("evaluate t.anyof new.csv --per-label").out


def test_evaluate_asks_what_an_empty_cell_means(anyof, trained, write):
    write("new.csv", "id,text,labels\n1,about dotnet,C#\n2,about america,\n")
    assert "--empty none" in anyof("evaluate t.anyof new.csv").error
    assert anyof("evaluate t.anyof new.csv --json --empty unanswered").json["micro_f1"] == 1
    assert anyof("evaluate t.anyof new.csv --json --empty none").json["micro_f1"] == pytest.approx(2 / 3)


def test_gsmll_is_fitted_and_scored_like_any_tagger(anyof, trained):
    options = "--model gsmll --loss logistic --hidden 16 --hidden 8 --optimizer adam --step-size 0.03"
    assert anyof(f"fit train.csv -o g.anyof {options} --json").json["models"]["gsmll"]["step_size"] == 0.03
    assert anyof("evaluate g.anyof test.csv --json").json["micro_f1"] == 1


def test_fit_never_sees_the_test_split(anyof):
    items(range(50)).assign(split=["train"] * 40 + ["test"] * 10).to_csv("all.csv", index=False)
    assert anyof(f"fit all.csv -o t.anyof --json {QUICK}").json["n_items"] == 40
    assert anyof("evaluate t.anyof all.csv --json").json["n_items"] == 10


def test_sources_are_declared_and_contradictions_named_by_id(anyof, trained, write):
    write("crawl.csv", "id,labels\n0,(none)\n")
    write("ana.csv", "id,labels,answer\n12,C#|NA,no\n")
    fitted = anyof(f"fit train.csv crawl.csv ana.csv -o t.anyof --errors crawl=miss:0.5 --json {QUICK}").json
    assert fitted["sources"]["crawl"].items() >= {"miss": 0.5, "false_alarm": 0, "basis": "given"}.items()
    assert "on 1 item ('12')" in fitted["notes"][-1]


def test_feature_columns_are_matched_by_name(anyof, write):
    X = np.random.default_rng(0).choice([-1, 1], (60, 2))
    frame = pd.DataFrame({"id": range(60), "u": X[:, 0], "v": X[:, 1], "a": X[:, 0] > 0, "b": X[:, 1] > 0})
    frame.to_csv("train.csv", index=False)
    frame.iloc[:, ::-1].to_csv("test.csv", index=False, sep=";")
    write("labels.txt", "a\nb\n")
    assert "2 numeric columns" in anyof(f"fit train.csv --labels labels.txt -o t.anyof {QUICK}").notes
    assert anyof("evaluate t.anyof test.csv --json").json["micro_f1"] == 1


def test_features_and_labels_may_both_be_named_by_numbers(anyof):
    X = np.random.default_rng(0).normal(size=(80, 3))
    pd.DataFrame(X).assign(labels=X.argmax(axis=1)).to_csv("items.csv", index_label="id")
    assert "3 numeric columns" in anyof(f"fit items.csv -o t.anyof {QUICK}").notes
    assert anyof("evaluate t.anyof items.csv --json").json["lrap"] > 0.9


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit absent.csv -o x.anyof", "Cannot read absent.csv"),
        ("fit train.csv -o train.csv", "also an input"),
        ("fit train.csv -o test.csv", "named like a table"),
        ("fit train.csv -o no/x.anyof", "no folder"),
        ("fit train.csv -o x.anyof --errors trian=misses", "Did you mean 'train'"),
        ("fit train.csv -o x.anyof --errors train=miss:half", "expected rates"),
        ("fit train.csv -o x.anyof --model gsmll --C 1", "--C does not apply to --model gsmll"),
        ("fit train.csv -o x.anyof --step-size 1", "--step-size does not apply to --model auto"),
        ("predict t.anyof test.csv -o test.csv", "also an input"),
        ("predict t.anyof test.csv -o tags.doc", "Cannot tell which format"),
        ("predict train.csv test.csv", "not an anyof model"),
        ("demo -o picture.doc", "Cannot tell which format"),
    ],
)
def test_a_mistake_gets_a_message_and_costs_no_file(anyof, trained, tmp_path, command, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in anyof(command).error
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_control_characters_never_reach_the_terminal(anyof, trained, write):
    write("new.csv", "id,text,labels\n1,about dotnet,C#|\x1b[2J[red]x\n")
    outcome = anyof("evaluate t.anyof new.csv --per-label")
    assert "\x1b" not in outcome.out + outcome.notes
    assert r"\x1b[2J[red]x" in outcome.out


def test_the_demo_learns_from_groups_and_draws_its_picture(anyof, tmp_path):
    scores = anyof("demo --json").json["scores"]
    assert scores["group answers"]["micro_f1"] > scores["label frequency"]["micro_f1"] + 0.4
    assert (tmp_path / "anyof-demo.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import anyof.cli", ["numpy", "rich", "torch"]),
        ("from anyof import Answers", ["pandas", "torch"]),
        ("import anyof.data, anyof.evaluation", ["sklearn", "torch"]),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, unwanted):
    program = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert not set(unwanted) & set(loaded.split())
