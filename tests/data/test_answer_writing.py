from dataclasses import replace

import numpy as np
import pytest
from oracles import random_history, spelled_out

from anyof.data import read_dataset, read_taxonomy, write_answers
from anyof.data.loading import Reading, read_answers
from anyof.errors import InputError


@pytest.mark.parametrize("seed", range(15))
def test_any_answers_read_back_the_same_with_who_chose_them(seed, tmp_path):
    rng = np.random.default_rng(seed)
    answers, said = random_history(rng, dict.fromkeys(["ana", "=ben"], (0.2, 0.2)), n_items=6)
    records = answers.records
    answers = answers.with_records(replace(records, chosen_by=(records.item % 3).astype(np.int8)))
    np.save(tmp_path / "items.npy", np.zeros((6, 1)))
    write_answers(answers, path := tmp_path / f"a.{['csv', 'xlsx', 'parquet', 'jsonl', 'tsv'][seed % 5]}")
    back = read_dataset(tmp_path / "items.npy", path, labels=answers.labels).answers
    assert spelled_out(back) == said
    assert (back.records.chosen_by == back.records.item % 3).all()


@pytest.mark.parametrize(
    "content",
    [
        "label,parent,description\nrefund,money,Wants it back\ncard,Money,\nbug,,\n",
        "Our labels\n\nDescription;Name;Parent\nWants it back;refund;money\n;card;money\n;bug;\n;money;\n",
    ],
)
def test_a_label_table_gives_parents_and_descriptions(write, content):
    taxonomy = read_taxonomy(write("labels.csv", content))
    assert (taxonomy.labels, taxonomy.nodes) == (["refund", "card", "bug"], {"money": ["refund", "card"]})
    assert taxonomy.descriptions == {"refund": "Wants it back"}


def test_a_node_in_a_question_stands_for_its_labels_and_cannot_be_ticked(write):
    how = Reading().with_labels(write("labels.csv", "label,parent\nrefund,money\ncard,money\nbug,\n"))
    answers = read_answers([write("a.csv", "id,labels,answer\n1,money,yes\n")], how)[1]
    assert answers.to_frame()["labels"].tolist() == [("refund", "card")]
    with pytest.raises(InputError, match="row 2: 'money' ticks a parent"):
        read_answers([write("b.csv", "id,labels\n1,money\n")], how)
