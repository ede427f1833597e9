import json
import zipfile

import pandas as pd
import pytest
from projects import LABELS, TEXTS

from anyof import Question
from anyof.answers.records import ChosenBy
from anyof.errors import InputError
from anyof.project import ImportOptions, entries
from anyof.project.exchange.writing import write_questions

EVERY, OPTIONS = tuple(LABELS), [{"value": "billing"}, {"value": "bug"}]


def said(project):
    return [(e.question.item, e.source, e.question.labels, e.reply) for e in entries.standing(project.store)]


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def result(*choices, name="tags"):
    return [{"from_name": name, "type": "choices", "value": {"choices": list(choices)}}]


def test_label_studio_skips_drafts_and_unopened_tasks_are_no_answers(project, write):
    ana, skip = {"completed_by": {"id": 3, "email": "ana"}, "lead_time": 2}, {"was_cancelled": True}
    tasks = [
        {
            "data": {"item_id": "t0", "options": OPTIONS},
            "annotations": [ana | {"result": result("bug") + result("sad", name="mood")}],
        },
        {
            "data": {"text": TEXTS[1]},
            "completions": [{"completed_by": 7, "result": []}, skip | {"result": result("bug")}],
        },
        {
            "data": {"text": "unseen"},
            "annotations": [],
            "drafts": [{"result": result("bug")}],
            "predictions": [{"result": result("bug")}],
        },
    ]
    notes = " ".join(project.import_file(write("export.json", json.dumps(tasks))))
    assert said(project) == [(0, "ana", ("billing", "bug"), ["bug"]), (1, "7", EVERY, [])]
    assert all(
        part in notes
        for part in ("skips: 1", "drafts: 1", "nobody answered: 1", "as shown in 1 ", "Added 1 item", "from 'tags'")
    )


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_label_studios_short_forms_never_take_its_task_number_for_an_id(project, write, suffix):
    project.import_file(write("more.csv", "id,text\n1,another\n"))
    rows = [
        {
            "id": 1,
            "text": TEXTS[4],
            "annotator": 1,
            "annotation_id": 9,
            "created_at": "2026-02",
            "topic": {"choices": ["bug", "café"]},
        },
        {"id": 1, "text": TEXTS[4], "annotator": 2, "annotation_id": 8, "created_at": "2026-01", "topic": "bug"},
        {"id": 2, "text": TEXTS[5], "annotator": 2, "annotation_id": 7, "created_at": "2026-03"},
        {"id": 3, "text": TEXTS[6], "annotation_id": None, "annotator": ""},
    ]
    cells = pd.DataFrame(rows, dtype=object).map(lambda cell: json.dumps(cell) if isinstance(cell, dict) else cell)
    project.import_file(write(f"export.{suffix}", json.dumps(rows) if suffix == "json" else cells.to_csv(index=False)))
    assert said(project) == [(4, "2", EVERY, ["bug"]), (4, "1", EVERY, ["bug", "café"]), (5, "2", EVERY, [])]


@pytest.mark.parametrize("drop_rejected", [False, True])
def test_prodigys_binary_and_choice_cards(project, write, drop_rejected):
    card = {"text": TEXTS[1], "options": [{"id": "bug"}, {"id": "login"}], "_task_hash": 1, "_session_id": "ben"}
    rows = [
        {"text": TEXTS[0], "label": "BUG", "answer": "reject"},
        card | {"answer": "accept"},
        card | {"answer": "ignore"},
    ]
    rows.append(card | {"text": TEXTS[2], "answer": "reject", "accept": ["login"]})
    project.import_file(write("ana.jsonl", lines(*rows)), ImportOptions(drop_rejected=drop_rejected))
    expected = [(0, "ana", ("bug",), False), (1, "ben", ("bug", "login"), []), (2, "ben", ("login",), [])]
    assert said(project) == expected[: 3 - drop_rejected]


def test_doccanos_unseen_items_are_no_answers(project, tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr(
            "ana.jsonl", lines({"id": 1, "text": TEXTS[0], "label": ["bug"]}, {"id": 2, "text": TEXTS[1], "label": []})
        )
        archive.writestr("admin.jsonl", lines({"id": 1, "text": TEXTS[0], "label": []}))
    project.import_file(tmp_path / "export.zip")
    assert said(project) == [(0, "ana", EVERY, ["bug"])]


def test_argillas_drafts_are_no_answers_and_its_settings_say_what_was_shown(project, write, tmp_path):
    flat = {"id": "t0", "tags.responses": [["bug"], ["login"]], "tags.responses.users": ["u", "v"]}
    project.import_file(write("flat.json", json.dumps([flat | {"tags.responses.status": ["submitted", "draft"]}])))
    (tmp_path / "export" / ".argilla").mkdir(parents=True)
    write(
        "export/.argilla/settings.json", json.dumps({"questions": [{"name": "tags", "settings": {"options": OPTIONS}}]})
    )
    nested = {"fields": {}, "responses": {"tags": [{"value": [], "user_id": "u"}]}}
    write(
        "export/records.json",
        json.dumps([nested | {"id": "t1", "status": "completed"}, nested | {"id": "t2", "status": "pending"}]),
    )
    project.import_file(tmp_path / "export")
    assert said(project) == [(0, "u", EVERY, ["bug"]), (1, "u", ("billing", "bug"), [])]


def test_crowd_tables_and_fasttext_lines(project, write):
    project.import_file(write("crowd.csv", "Task;Worker;Label\nt0;ana;['bug', 'login']\nt0;ben;[]\nt1;ben;\n"))
    project.import_file(write("votes.csv", "item,annotator,label,answer\nt2,cy,bug,0\n"))
    project.import_file(write("crawl.txt", f"__label__bug {TEXTS[3]} __label__café\nno label here\n"))
    expected = [(0, "ana", EVERY, ["bug", "login"]), (0, "ben", EVERY, []), (2, "cy", ("bug",), False)]
    assert said(project) == [*expected, (3, "crawl", EVERY, ["bug", "café"])]


QUESTIONS = [
    Question(0, "any", ("bug", "=refund"), chosen_by=ChosenBy.PLANNER),
    Question(1, "find", ("login", "café", "bug"), chosen_by=ChosenBy.PLANNER),
    Question(2, "tick", ("=refund", "billing"), chosen_by=ChosenBy.CHANCE),
    Question(3, "find", ("login",), chosen_by=ChosenBy.PLANNER),
    Question(4, "any", ("bug",), chosen_by=ChosenBy.PLANNER),
]
PICKS = [["yes"], ["café"], ["billing", "=refund"], [], []]


@pytest.mark.parametrize("suffix", ["json", "jsonl", "csv", "xlsx"])
def test_questions_go_out_and_their_replies_come_back(project, tmp_path, suffix):
    write_questions(project, QUESTIONS, path := tmp_path / f"ana.{suffix}")
    if suffix == "json":
        tasks = zip(json.loads(path.read_text()), PICKS, strict=True)
        path.write_text(json.dumps([task | {"annotations": [{"result": result(*picks)}]} for task, picks in tasks]))
    elif suffix == "jsonl":
        cards = zip(map(json.loads, path.read_text().splitlines()), PICKS, strict=True)
        path.write_text(lines(*(card | {"accept": picks, "answer": "accept"} for card, picks in cards)))
    else:
        sheet = (pd.read_csv if suffix == "csv" else pd.read_excel)(path)
        path, sheet = tmp_path / "ana.tsv", sheet.rename(columns={"chosen_by": "Chosen By"})
        sheet.assign(answer=["Y", "Café", "billing, =refund", "None", ""]).to_csv(path, sep="\t", index=False)
    project.import_file(path)
    expected = list(zip(QUESTIONS, [True, "café", ["=refund", "billing"], None], strict=False))
    assert [entry[:2] for entry in entries.standing(project.store)] == expected


@pytest.mark.parametrize(
    "content",
    ['[{"data": 3, "annotations": []}]', '[{"data": {}, "annotations": [7]}]', '{"_task_hash": 1, "answer": "accept"}'],
)
def test_a_broken_export_is_refused_in_words(project, write, content):
    with pytest.raises(InputError, match="looks like an annotation tool's export"):
        project.import_file(write("broken.json", content))
