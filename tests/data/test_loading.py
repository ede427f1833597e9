import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from anyof.data import read_dataset, read_labels
from anyof.errors import InputError

NAN = np.nan
ITEMS = "id,text\n007,red\n7,green\nx,blue\n"
TRUTH = [[1, 1, 0], [0, 0, 0], [0, 0, 1]]


@pytest.fixture
def read(write):
    def read(*answers, items=ITEMS, **options):
        paths = [write(f"answers{number}.csv", content) for number, content in enumerate(answers)]
        return read_dataset(write("items.csv", items), *paths, **options)

    return read


@pytest.mark.parametrize(
    "answers",
    [
        "id,labels\nx,None\n007,C#|NA\n7,(none)\n",
        "id,labels,shown,seconds\n007,C#|NA,,3\n7,,None|NA|C#,2\nx,None,,1\n",
        "id,None,C#,NA\n007,0,1,1\n7,0,0,0\nx,TRUE,no,0.0e+00\n",
        "id,labels,answer\n007,C#,yes\n007,NA,Yes\n007,None,no\n7,C#|NA|None,NO\nx,NA|C#,0\nx,None,1\nx,NA,\n",
    ],
    ids=["tags", "shown", "matrix", "questions"],
)
def test_the_three_shapes_say_the_same_and_ids_and_labels_stay_text(answers, read):
    dataset = read(answers)
    assert (dataset.ids.tolist(), dataset.answers.labels) == (["007", "7", "x"], ["C#", "NA", "None"])
    assert_array_equal(dataset.answers.to_matrix(), TRUTH)


@pytest.mark.parametrize("suffix", ["parquet", "jsonl"])
def test_labels_and_features_may_be_lists(suffix, tmp_path):
    frame = pd.DataFrame({"id": [1, 2, 3], "v": [[1.0, 2.0]] * 3, "labels": [["a", "b,c"], [], None]})
    path = tmp_path / f"items.{suffix}"
    frame.to_parquet(path) if suffix == "parquet" else frame.to_json(path, orient="records", lines=True)
    dataset = read_dataset(path)
    assert (dataset.answers.labels, list(dataset.X.columns)) == (["a", "b,c"], ["v[0]", "v[1]"])
    assert_array_equal(dataset.answers.to_matrix(), [[1, 1], [0, 0], [NAN, NAN]])


def test_an_empty_cell_is_not_answered_unless_the_user_says_none(read):
    answers = "id,labels\n007,a\n7,\n"
    dataset = read(answers)
    assert_array_equal(dataset.answers.to_matrix(), [[1], [NAN], [NAN]])
    assert any("1 empty labels cell" in note and "--empty none" in note for note in dataset.notes)
    assert_array_equal(read(answers, empty="none").answers.to_matrix(), [[1], [0], [NAN]])


def test_a_list_says_nothing_of_labels_that_only_another_file_names(read):
    files = "id,labels\n007,a\n", "id,labels,source\n7,b,ana\nx,(none),\n"
    answers = read(*files).answers
    assert_array_equal(answers.to_matrix(), [[1, NAN], [NAN, 1], [NAN, 0]])
    assert list(answers.errors) == ["answers0", "ana", "answers1"]
    assert_array_equal(read(*files, labels=["B", "a"]).answers.to_matrix(), [[0, 1], [1, 0], [0, 0]])


def test_a_source_is_one_whatever_its_letter_case(read):
    answers = read("id,labels,answer,source\n7,a,yes,Ana\n7,a,no,ANA\n").answers
    assert (list(answers.errors), answers.counts().tolist()) == (["Ana"], [[1, 0]])


def test_reserved_and_label_columns_never_become_features(read):
    items = "id,size,A,b,seconds,source\n1,2.5,1,0,3,ana\n2,,0,,4,ana\n"
    dataset = read(items=items, labels=["a", "b"])
    assert list(dataset.X.columns) == ["size"]
    assert_array_equal(dataset.answers.to_matrix(), [[1, 0], [0, NAN]])


def test_a_split_keeps_its_rows_and_their_answers(read):
    dataset = read("id,labels\n1,a\n2,b\n", items="id,text,split\n1,x,Train\n2,y,test\n", split="train")
    assert (dataset.ids.tolist(), dataset.answers.labels) == (["1"], ["a"])


def test_npy_rows_are_numbered_from_zero(write, tmp_path):
    np.save(tmp_path / "X.npy", np.eye(3))
    dataset = read_dataset(tmp_path / "X.npy", write("answers.csv", "id,labels\n2,a\n0,(none)\n"))
    assert_array_equal(dataset.answers.to_matrix(), [[0], [NAN], [1]])
    np.save(tmp_path / "X.npy", np.array([[{}]]), allow_pickle=True)
    with pytest.raises(InputError, match="array of numbers"):
        read_dataset(tmp_path / "X.npy")


def test_a_list_of_labels_may_have_blank_lines_and_repeats(write):
    assert read_labels(write("labels.txt", "\ufeffa\r\n\r\n b c \r\na")) == ["a", "b c"]


@pytest.mark.parametrize(
    ("answers", "options", "message"),
    [
        ("id,labels\n07,a\n", {}, "row 2: there is no item with the id '07'"),
        ("id,labels\n7,a\n", {"items": ITEMS + "7,again\n"}, "row 5: the id '7' is a duplicate of row 3"),
        ("id,labels\n7,bugs\n", {"labels": ["bug"]}, "Did you mean 'bug'"),
        ("id,labels\n7,Bug\nx,bug\n", {}, "differ only in letter case"),
        ("id,labels\n7,a\n7,b\n7,c\nx,a\nx,b\n", {}, "as if each label had its own row"),
        ("id,labels,answer\n7,a,maybe\n", {}, "row 2: 'answer' is 'maybe'"),
        ("id,labels,answer\n7,a,no\n7,,yes\n", {}, "row 3: .* no labels"),
        ("id,a\n7,-1\n", {}, "no by -1 and others unknown"),
        ("id,tags\n7,bug\n", {}, "name it labels"),
        ("id,labels\n7,\n", {}, "names no label"),
        ("id,labels\n7,a\n", {"items": "id,size\n7,1\n8,2\nTotal,3\n"}, "row 4: this looks like a row of totals"),
    ],
)
def test_doubtful_answers_are_refused_with_their_place(answers, options, message, read):
    with pytest.raises(InputError, match=message):
        read(answers, **options)
