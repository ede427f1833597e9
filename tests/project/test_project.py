import sqlite3

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from projects import LABELS

from anyof import Question, Taxonomy
from anyof.answers.records import ChosenBy
from anyof.data import read_dataset
from anyof.data.tables import write_table
from anyof.errors import InputError, StoreError
from anyof.project import ImportOptions, Project, entries
from anyof.project.desk import Desk
from anyof.project.exporting import answers_table


def log(project):
    return entries.standing(project.store)


def test_importing_twice_adds_nothing_even_after_a_label_was_added(project, write):
    tags = write("ana.csv", "id,labels\nt0,bug|LOGIN\nt1,(none)\nt2,\n")
    assert "Added 2 answers." in project.import_file(tags)
    project.add_labels(Taxonomy(["new"]))
    assert "Added 0 answers; 2 were there already." in project.import_file(tags)
    assert_array_equal(project.answers().to_matrix()[0], [0, 1, 0, 1, 0, 0, np.nan])


def test_a_files_last_word_stands_though_it_repeats_its_first(project, write):
    project.import_file(write("a.csv", "id,labels,answer\nt0,bug,yes\nt0,bug,no\nt0,bug,yes\n"))
    assert project.answers().to_matrix()[0, 1] == 1


@pytest.mark.parametrize("last_row", ["nobody,bug,yes", "t1,bgu,yes", "t1,bug,perhaps"])
def test_one_bad_row_imports_nothing(project, write, last_row):
    with pytest.raises(InputError, match=r"nobody|Did you mean 'bug'|perhaps"):
        project.import_file(write("a.csv", f"id,labels,answer\nt0,bug,yes\n{last_row}\n"))
    assert not log(project)


def test_items_are_added_later_with_their_own_answers(project, write):
    notes = project.import_file(write("more.csv", "id,text,labels\nt0,changed,\nnew,a new text,bug\n"))
    dataset = project.dataset()
    assert (dataset.ids[-1], dataset.X["text"].iloc[-1], dataset.answers.answered.nonzero()[0].tolist()) == (
        "new",
        "a new text",
        [300],
    )
    assert any("Kept the project's text of 1 item" in note for note in notes)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl"])
def test_an_export_loses_nothing_and_fit_reads_it(project, tmp_path, write, suffix):
    desk, shown = Desk(project), tuple(LABELS[::-1])
    desk.add(
        [
            Question(row, kind, shown, node, chosen_by=ChosenBy(row % 3))
            for row, (kind, node) in enumerate(
                [("find", None), ("find", None), ("tick", None), ("any", "all"), ("any", None)]
            )
        ]
    )
    for (number, _), reply in zip(
        desk.lease("=ana", 5), ["café", None, ["login", "=refund"], True, False], strict=True
    ):
        desk.answer("=ana", number, reply, seconds=1.25)
    project.import_file(write("crawl.csv", "id,labels\nt9,bug\n"))
    write_table(answers_table(project), path := tmp_path / f"export.{suffix}")
    assert "Added 0 answers; 6 were there already." in project.import_file(path)
    with Project.create(tmp_path / "copy", LABELS, tmp_path / "items.csv")[0] as copy:
        copy.import_file(path)
        assert log(copy) == log(project)
    read = read_dataset(tmp_path / "items.csv", path, labels=LABELS).answers
    assert_array_equal(read.to_matrix(), project.answers().to_matrix())
    assert_array_equal(read.planned_items, project.answers().planned_items)


def test_answers_cannot_be_changed_in_place(project, write):
    project.import_file(write("a.csv", "id,labels\nt0,bug\n"))
    for statement in ("DELETE FROM answers", "UPDATE answers SET reply = '[]'"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            project.store.rows(statement)


def test_feature_columns_are_kept_shown_and_matched_by_name(tmp_path, write):
    with Project.create(tmp_path / "p", ["a"], write("i.csv", "id,size,colour\n1,2.5,red\n"))[0] as project:
        project.import_file(write("j.csv", "id,Colour,size\n2,blue,4\n"))
        assert project.dataset().X.to_dict("list") == {"size": [2.5, 4], "colour": ["red", "blue"]}
        assert project.store.value("SELECT text FROM items") == "size: 2.5\ncolour: red"


def test_images_are_copied_so_that_the_folder_can_move(tmp_path, write):
    Image.new("RGB", (4, 4)).save(tmp_path / "a.png")
    Project.create(tmp_path / "p", ["a"], write("i.csv", "id,image\n1,a.png\n"))[0].store.close()
    (tmp_path / "a.png").unlink()
    with Project((tmp_path / "p").rename(tmp_path / "moved")) as project:
        assert Image.open(project.dataset().X["image"][0]).size == (4, 4)
        with pytest.raises(InputError, match="not named like one"):
            project.import_file(write("j.csv", "id,image\n2,i.csv\n"))


def test_a_failed_init_leaves_nothing_and_an_existing_folder_is_never_replaced(tmp_path, write):
    items = write("i.csv", "id,text\n1,a\n1,b\n")
    with pytest.raises(InputError, match="duplicate"):
        Project.create(tmp_path / "p", ["a"], items)
    assert list(tmp_path.iterdir()) == [items]
    with pytest.raises(InputError, match="not empty"):
        Project.create(tmp_path, ["a"])


def test_a_newer_or_damaged_store_is_refused(project, tmp_path):
    project.store.rows("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="format 99"):
        Project(project.folder)
    (tmp_path / "project.sqlite").write_text("not a database, but long enough to be taken for one" * 9)
    with pytest.raises(StoreError, match="restore it"):
        Project(tmp_path)


def test_declared_errors_are_kept(project, write):
    project.import_file(write("a.csv", "id,labels,source\nt0,bug,Crawl\nt1,bug,trusted\n"), ImportOptions())
    project.declare({"crawl": {"miss": 0.5}})
    assert project.answers().errors == {"Crawl": (0.5, 0), "trusted": "trusted"}


def test_columns_that_differ_only_in_case_stay_apart(tmp_path, write):
    with Project.create(tmp_path / "cased", Taxonomy(["x", "y"]), write("1.csv", "id,A,a,b\n1,1,2,3\n"))[0] as project:
        project.import_file(write("2.csv", "id,B,a,A\n2,6,5,4\n"))
        assert project.dataset().X.to_dict("list") == {"A": [1, 4], "a": [2, 5], "b": [3, 6]}
