"""The commands in the README and in the guide to projects run as written, on files of the kinds that they name."""

import re
import runpy
from pathlib import Path

import pandas as pd
import pytest
from projects import LABELS, TEXTS, TRUTH, served

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/projects.md"])
def test_the_commands_run(anyof, page):
    tags = ["|".join(name for name, applies in zip(LABELS, row, strict=True) if applies) or "(none)" for row in TRUTH]
    table = pd.DataFrame({"id": range(60), "text": TEXTS[:60], "labels": tags[:60]})
    # The answering script says yes to the labels that a text names.
    table["text"] += " " + table["labels"]
    for name, columns in {"items": ["id", "text"], "new": ["id", "text"], "answers": ["id", "labels"]}.items():
        table[columns].to_csv(f"{name}.csv", index=False)
    table.to_csv("test.csv", index=False)
    Path("labels.txt").write_text("\n".join(LABELS), "utf-8")

    for command in re.findall(r"^anyof ([^#\n]+)", (ROOT / page).read_text("utf-8"), re.MULTILINE):
        if command.startswith("serve"):
            with served(command.split()[1]) as (address, _):
                runpy.run_path(str(ROOT / "examples" / "answering_script.py"))["answer"](address, 8)
        else:
            assert not anyof(command).error, command
    assert Path("tagger.anyof").exists()
