import pandas as pd
from projects import LABELS, TEXTS, TRUTH, true_reply

from anyof.project import Project
from anyof.project.demo import create_demo


def test_from_items_through_two_sheets_to_tags(anyof, write):
    pd.DataFrame({"id": [f"t{row}" for row in range(300)], "text": TEXTS}).to_csv("items.csv", index=False)
    write("labels.txt", "\n".join(LABELS))
    assert not anyof("init p items.csv --labels labels.txt").error
    for name in ("first", "second"):
        assert anyof(f"ask p --minutes 4 -o {name}.csv --source ana --json").json["seconds"] <= 240
        sheet = pd.read_csv(f"{name}.csv")
        asked = (
            {"item": {"id": row.id}, "kind": row.kind, "labels": row.labels.lstrip("'").split("|")}
            for row in sheet.itertuples()
        )
        replies = [
            reply if isinstance(reply, str) else "|".join(reply or ["(none)"]) for reply in map(true_reply, asked)
        ]
        sheet.assign(answer=replies).to_csv(f"{name}.csv", index=False)
        assert f"Added {len(sheet)} answers." in anyof(f"import p {name}.csv").notes
    assert "may hold answers" in anyof("ask p -o first.csv").error
    assert not anyof("fit p -o t.anyof --model linear").error
    assert not anyof("predict t.anyof p -o tags.csv --scores").error
    assert ((pd.read_csv("tags.csv").iloc[:, 2:] > 0.5) == TRUTH).mean(axis=None) > 0.95
    assert not anyof("export p -o merged.csv --consensus").error
    for row in pd.read_csv("merged.csv").itertuples():
        assert all(
            TRUTH[int(row.id[1:]), LABELS.index(name)] for name in row.labels.lstrip("'").split("|") if name != "(none)"
        )
    assert not anyof("review p --top 3").error
    assert "Read review.csv" in anyof("import p review.csv").notes
    assert "anyof import" in anyof("fit p first.csv -o t.anyof").error


def test_questions_that_are_out_are_not_asked_again(anyof, project):
    for name in ("a", "b"):
        assert not anyof(f"ask p --minutes 2 -o {name}.csv").error
    assert not set(pd.read_csv("a.csv")["id"]) & set(pd.read_csv("b.csv")["id"])


def test_several_files_are_imported_together_or_not_at_all(anyof, project, write):
    write("good.csv", "id,labels\nt0,bug\n")
    write("bad.csv", "id,labels\nt0,unheard of\n")
    assert "--new-labels" in anyof("import p good.csv bad.csv").error
    assert not project.answers().answered.any()
    assert "is no project" in anyof("export . -o a.csv").error


def test_the_demos_project_shows_pictures_and_learns_from_pixels(tmp_path):
    create_demo(tmp_path / "demo", 0)
    with Project(tmp_path / "demo") as project:
        assert project.dataset().X.shape == (600, 192)
        assert (project.folder / "images" / project.store.value("SELECT image FROM items")).is_file()
