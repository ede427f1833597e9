"""The examples in the docs run as written."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from projects import served

from anyof.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code(page, language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL))


@pytest.mark.parametrize("page", [page for page in PAGES if code(page, "python")], ids=lambda page: page.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(code(page, "python"), names)
    assert any(hasattr(value, "classes_") for value in names.values())


def test_the_command_line_guide_runs(tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = code(ROOT / "docs" / "command-line.md", "sh")
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "tags.csv").read_text().startswith("id,labels,billing,bug,login\n1,")


def test_the_api_page_is_current():
    page = runpy.run_path(str(ROOT / "docs" / "write_api.py"))
    assert page["PAGE"].read_text("utf-8") == "\n".join(page["lines"]()), "Run python docs/write_api.py"


def test_the_own_loop_learns():
    assert runpy.run_path(str(ROOT / "examples" / "own_loop.py"))["scores"]["micro_f1"] > 0.9


def test_the_answering_script_answers(project):
    with served(project.folder) as (address, _):
        runpy.run_path(str(ROOT / "examples" / "answering_script.py"))["answer"](address, 3)
    assert project.answers().counts().tolist() == [[18, 0]]


@pytest.mark.parametrize("command", typer.main.get_command(app).commands)
def test_every_command_is_documented(command):
    assert f"\n## {command}\n" in (ROOT / "docs" / "command-line.md").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
