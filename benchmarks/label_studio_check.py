"""Questions out and replies back, through Label Studio's own SDK: python benchmarks/label_studio_check.py"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from label_studio_sdk.converter import Converter
from label_studio_sdk.label_interface import LabelInterface

from anyof import Question
from anyof.answers.records import ChosenBy
from anyof.project import Project, entries
from anyof.project.exchange.writing import write_questions

LABELS = ["billing", "bug, severe", "café"]
# Each question, what is picked in Label Studio, and the reply that should come back.
CASES = [
    (Question(0, "any", LABELS[:2], chosen_by=ChosenBy.PLANNER), ["no"], False),
    (Question(1, "find", LABELS[::-1], chosen_by=ChosenBy.PLANNER), ["bug, severe"], "bug, severe"),
    (Question(2, "tick", LABELS, chosen_by=ChosenBy.CHANCE), ["café", "billing"], ["billing", "café"]),
    (Question(3, "find", LABELS, chosen_by=ChosenBy.PLANNER), [], None),
]


def main(folder: Path) -> None:
    (items := folder / "items.csv").write_text('id,text\n007,"a, ""b"""\n2,two\n3,three\nx,four\n')
    with Project.create(folder / "asking", LABELS, items)[0] as project:
        write_questions(project, [case[0] for case in CASES], folder / "tasks.json")
    config, tasks = (folder / "tasks.xml").read_text(), json.loads((folder / "tasks.json").read_text())
    interface = LabelInterface(config)
    interface.validate()
    for number, (task, (_, picks, _)) in enumerate(zip(tasks, CASES, strict=True), start=1):
        result = [{"from_name": "tags", "to_name": "text", "type": "choices", "value": {"choices": picks}}] * bool(
            picks
        )
        done = {"id": number, "completed_by": 1, "result": result, "created_at": f"2026-01-0{number}T00:00:00Z"}
        assert interface.validate_task(task)
        assert interface.validate_annotation(done)
        task |= {"id": number, "annotations": [done]}
    (full := folder / "full.json").write_text(json.dumps(tasks))

    for form in ("JSON", "JSON_MIN", "CSV"):
        (folder / form).mkdir()
        Converter(config, str(folder)).convert(str(full), str(folder / form), form, is_dir=False)
        with Project.create(folder / f"reading {form}", LABELS, items)[0] as project:
            project.import_file(next((folder / form).iterdir()))
            found = [entry[:2] for entry in entries.standing(project.store)]
        assert found == [(question, reply) for question, _, reply in CASES], found
        print(f"{form}: all {len(found)} replies came back as given")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
