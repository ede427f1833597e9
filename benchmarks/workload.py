"""One job's inputs at a given size, in every format that anyof reads."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import dump_svmlight_file

from anyof import Answers
from anyof.data import write_answers
from anyof.data.tables import write_table
from anyof.study import simulated_annotators

TABLES = ["csv", "tsv.gz", "xlsx", "parquet", "jsonl"]
NUMBERS = ["numbers.csv", "numbers.npy", "numbers.arff", "numbers.svm"]
EXPORTS = ["crowd.csv", "studio.json", "prodigy.jsonl", "doccano.jsonl", "argilla.json", "fasttext.txt"]


@dataclass
class Workload:
    """GoEmotions' texts, with a simulated crowd of ten, three on each item; and made-up rows of 50 numbers."""

    folder: Path
    texts: list[str]
    tags: Answers
    crowd: Answers

    @classmethod
    def make(cls, data: Path, folder: Path, n_items: int) -> Workload:
        whole = pd.read_csv(data / "text" / "goemotions.csv.gz", dtype=str, keep_default_na=False)
        table = whole[["text", "labels"]].sample(n_items, random_state=0).assign(id=[f"c{n}" for n in range(n_items)])
        labels, lists = sorted(set("|".join(whole["labels"]).split("|"))), table["labels"].str.split("|").tolist()
        tags = Answers.from_tags(lists, labels=labels)
        rates = {f"script {n}": (0.05 + 0.04 * n, 0.005) for n in range(10)}
        crowd = simulated_annotators(tags, rates, per_item=3, random_state=0)

        (folder / "labels.txt").write_text("\n".join(labels))
        write_table(table[["id", "text"]], folder / "items.csv")
        write_answers(crowd, folder / "crowd.csv", table["id"])
        for suffix in TABLES:
            write_table(table, folder / f"tagged.{suffix}")
        _write_numbers(folder, n_items)
        _write_exports(folder, list(zip(table["id"], table["text"], lists, strict=True)))
        return cls(folder, table["text"].tolist(), tags, crowd)


def _write_numbers(folder: Path, n_items: int) -> None:
    X = np.random.default_rng(0).normal(size=(n_items, 50)).round(4)
    Y = (X[:, :3] > 0.5).astype(int)
    np.save(folder / "numbers.npy", X)
    pd.DataFrame(X).add_prefix("x").to_csv(folder / "numbers.csv", index_label="id")
    dump_svmlight_file(X, Y, str(folder / "numbers.svm"), multilabel=True)
    kinds = ["{0,1}"] * 3 + ["numeric"] * 50
    head = "".join(f"@attribute a{number} {kind}\n" for number, kind in enumerate(kinds))
    rows = pd.concat([pd.DataFrame(Y), pd.DataFrame(X)], axis=1).to_csv(header=False, index=False)
    (folder / "numbers.arff").write_text(f"@relation 'made up: -C 3'\n{head}@data\n{rows}")


def _write_exports(folder: Path, rows: list[tuple[str, str, list[str]]]) -> None:
    def studio(id_, text, tags):
        result = [{"from_name": "tags", "type": "choices", "value": {"choices": tags}}]
        return {"data": {"item_id": id_, "text": text}, "annotations": [{"completed_by": 1, "result": result}]}

    def prodigy(id_, text, tags):
        return {"text": text, "options": [{"id": tag} for tag in tags], "accept": tags, "answer": "accept"}

    def argilla(id_, text, tags):
        return {"id": id_, "fields": {"text": text}, "status": "completed", "responses": {"tags": [{"value": tags}]}}

    contents = {
        "studio.json": [json.dumps([studio(*row) for row in rows])],
        "argilla.json": [json.dumps([argilla(*row) for row in rows])],
        "prodigy.jsonl": [json.dumps(prodigy(*row)) for row in rows],
        "doccano.jsonl": [json.dumps({"text": text, "label": tags}) for _, text, tags in rows],
        "fasttext.txt": [" ".join([*(f"__label__{tag}" for tag in tags), text]) for _, text, tags in rows],
    }
    for name, lines in contents.items():
        (folder / name).write_text("\n".join(lines), "utf-8")
