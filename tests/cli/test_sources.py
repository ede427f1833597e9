import numpy as np
import pandas as pd
import pytest
from oracles import planted

from anyof import Tagger
from anyof.evaluation import truth as scoring
from anyof.learning import task
from anyof.reports import assess

X, Y = planted(200, n_labels=3)
LABELS = np.array(["a", "<b>", "=c"])
QUICK = "--model linear"


def tags(Z):
    return pd.DataFrame(
        {"id": [f"i{row}" for row in range(len(Z))], "labels": ["|".join(LABELS[z == 1]) or "(none)" for z in Z]}
    )


def flipped(seed, share=0.1):
    return Y ^ (np.random.default_rng(seed).random(Y.shape) < share)


@pytest.fixture(autouse=True)
def files(anyof):
    pd.DataFrame(X).add_prefix("x").assign(id=tags(Y)["id"]).to_csv("items.csv", index=False)
    tags(Y).to_csv("truth.csv", index=False)
    tags(flipped(0)).to_csv("crawl.csv", index=False)


def test_merge_gives_a_consensus_that_is_better_than_its_members(anyof):
    pd.concat([tags(flipped(seed)).assign(source=f"w{seed}") for seed in range(5)]).to_csv("crowd.csv", index=False)
    assert set(anyof("merge crowd.csv -o merged.csv --scores --json").json["sources"]) == {f"w{n}" for n in range(5)}
    merged = pd.read_csv("merged.csv")
    assert np.mean((merged[["a", "<b>", "'=c"]].to_numpy() > 0.5) != Y) < 0.03
    assert "agreement" in anyof("merge crowd.csv -o merged.csv").out


def test_merge_keeps_unknown_cells_unknown(anyof, write):
    write("few.csv", "id,labels,answer\n1,a,yes\n1,b,no\n2,a,no\n3,a|b,yes\n")
    assert not anyof("merge few.csv -o merged.csv").error
    assert pd.read_csv("merged.csv").to_numpy().tolist() == [[1, "a", "a|b"], [2, "(none)", "a"]]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_corrected_review_overrules_the_answers(anyof, suffix):
    assert anyof(f"review items.csv crawl.csv --top 10 -o r.{suffix} --json").json["n_questions"] == 20
    assert "may hold your corrections" in anyof(f"review items.csv crawl.csv -o r.{suffix}").error
    queue = pd.read_csv("r.csv") if suffix == "csv" else pd.read_excel("r.xlsx")
    truth = Y[queue["id"].str[1:].astype(int), pd.Index(LABELS).get_indexer(queue["labels"].str.lstrip("'"))]
    assert np.mean(truth == (queue["problem"] == "missing")) > 0.7
    queue.assign(answer=[*np.where(truth[:15], "Yes", "no"), *[""] * 5]).to_csv("done.csv", index=False)
    fitted = anyof(f"fit items.csv crawl.csv done.csv -o t.anyof {QUICK} --json").json
    assert (fitted["sources"]["trusted"]["basis"], fitted["sources"]["trusted"]["answers"]) == ("trusted", 15)


def test_evaluate_remembers_that_a_source_misses_and_prefers_trusted_items(anyof):
    assert not anyof(f"fit items.csv crawl.csv -o t.anyof --errors misses {QUICK}").error
    against_crawl = anyof("evaluate t.anyof items.csv crawl.csv --json").json
    assert "miss labels" in against_crawl["against"]
    scores = anyof("evaluate t.anyof items.csv crawl.csv truth.csv --errors truth=trusted --json").json
    assert "200 trusted items" in scores["against"]
    assert scores["intervals"]["micro_f1"]["low"] < scores["micro_f1"] < scores["intervals"]["micro_f1"]["high"]


def test_a_wanted_precision_or_recall_sets_the_threshold(anyof):
    assert not anyof(f"fit items.csv truth.csv -o t.anyof {QUICK}").error
    assert anyof("evaluate t.anyof items.csv truth.csv --precision 0.97 --json").json["micro_precision"] >= 0.97
    few, many = (anyof(f"predict t.anyof items.csv -o p.csv --json --recall {r}").json["n_tags"] for r in (0.5, 0.99))
    assert few < 0.7 * Y.sum() < Y.sum() < many
    assert "only one" in anyof("predict t.anyof items.csv --recall 0.5 --threshold 0.5").error


def test_the_report_is_one_page_that_escapes_text_and_scores_the_test_split(anyof, tmp_path):
    texts = [f"<script>alert(1)</script> {' '.join(f'word{j}' for j in np.flatnonzero(y))}" for y in Y]
    tags(flipped(0)).assign(text=texts, split=["train"] * 150 + ["test"] * 50).to_csv("texts.csv", index=False)
    result = anyof("report texts.csv --json").json
    page = (tmp_path / "report.html").read_text()
    assert "on 50 items" in result["against"]
    assert list(result["scores"]) == ["tagger", "logistic regression", "label frequency"]
    assert all(part in page for part in (result["verdict"], "&lt;b&gt;", "&lt;script&gt;", "data:image/png"))
    assert not any(part in page for part in ("<script", "<b>", "http"))


def test_merging_in_parts_gives_the_same_table(anyof, monkeypatch):
    crowd = pd.concat([tags(flipped(seed)).assign(source=f"w{seed}") for seed in range(3)])
    crowd.assign(shown=np.where(crowd["id"] == "i199", crowd["labels"].replace("(none)", "a"), "a|<b>|=c")).to_csv(
        "crowd.csv", index=False
    )
    assert not anyof("merge crowd.csv -o whole.csv --scores").error
    monkeypatch.setattr(task, "CELLS_PER_CHUNK", 1)
    assert not anyof("merge crowd.csv -o parts.csv --scores").error
    pd.testing.assert_frame_equal(pd.read_csv("parts.csv"), pd.read_csv("whole.csv"), atol=1e-3)


def test_too_many_cells_are_scored_on_a_sample(anyof, monkeypatch):
    monkeypatch.setattr(scoring, "MOST_CELLS_SCORED", 150)
    assert not anyof(f"fit items.csv truth.csv -o t.anyof {QUICK}").error
    scores = anyof("evaluate t.anyof items.csv truth.csv --json").json
    assert "150 known cells on 50 items" in scores["against"]
    assert scores["micro_f1"] > 0.7
    assert "150 known cells on 50 items" in assess(X, Y, tagger=Tagger("linear", C=1)).evaluations["tagger"].against
