"""anyof init, import, ask, export, invite and serve"""

from pathlib import Path
from typing import Any

from anyof.asking import Cost
from anyof.cli.display import say, show_json, working
from anyof.cli.inputs import parsed_errors
from anyof.data import read_taxonomy
from anyof.data.tables import check_table_name, write_table
from anyof.errors import InputError, counted
from anyof.project import ImportOptions, Project
from anyof.project.desk import Desk
from anyof.project.exchange.writing import check_questions_name, write_questions
from anyof.project.exporting import answers_table, consensus_of
lazy from anyof.project.demo import create_demo
lazy from anyof.project.learner import Learner
lazy from anyof.web.access import Access
lazy from anyof.web.server import serve


def run_init(folder: Path, items: Path | None, labels: Path, options: ImportOptions, features: str, cost: str) -> None:
    with working():
        project, notes = Project.create(
            folder, read_taxonomy(labels), items, options, features=features, cost=Cost.parse(cost)
        )
    with project:
        say([*notes, f"Made the project {folder}. `anyof serve` opens it to annotators."])


def run_import(folder: Path, files: list[Path], labels: Path | None, errors: list[str], options: ImportOptions) -> None:
    if not (files or labels or errors):
        raise InputError("There is nothing to import. Name a file, or pass --labels or --errors.")
    with Project(folder) as project, working(), project.store.transaction():
        notes = project.add_labels(read_taxonomy(labels)) if labels else []
        for path in files:
            notes += project.import_file(path, options)
        for source, how in map(parsed_errors, errors):
            if not source:
                raise InputError("--errors needs a source here, as in --errors crawl=misses.")
            project.declare({source: how})
    say(notes)


def run_ask(
    folder: Path,
    output: Path,
    minutes: float,
    source: str | None,
    options: dict[str, Any],
    seed: int | None,
    as_json: bool,
) -> None:
    check_questions_name(output)
    with Project(folder) as project:
        with working():
            learner = Learner(project, seed)
            learner.refit()
            questions = learner.plan(60 * minutes, source=source, **options)
        if not questions:
            raise InputError("No question fits: all is answered or sent out, or --minutes is too small for one.")
        with project.store.transaction():
            Desk(project).send_out(questions)
            advice = write_questions(project, questions, output, source)
    n_items, seconds = len({question.item for question in questions}), sum(question.seconds for question in questions)
    if as_json:
        show_json({"output": str(output), "n_questions": len(questions), "n_items": n_items, "seconds": seconds})
    amount = f"{counted(len(questions), 'question')} on {counted(n_items, 'item')}"
    say([f"Wrote {amount} to {output}: about {seconds / 60:.0f} minutes."])
    say([*advice, "`anyof import` reads the replies."])


def run_export(folder: Path, output: Path, consensus: bool, with_scores: bool) -> None:
    check_table_name(output)
    with Project(folder) as project, working():
        table = consensus_of(project, with_scores=with_scores) if consensus or with_scores else answers_table(project)
    write_table(table, output)
    say([f"Wrote {counted(len(table), 'item' if consensus or with_scores else 'answer')} to {output}."])


def run_invite(folder: Path, names: list[str], as_json: bool) -> None:
    with Project(folder) as project, project.store.transaction():
        if (address := project.store.get("address")) is None:
            raise InputError("A link needs the server's address. Start `anyof serve --host 0.0.0.0` first.")
        links = {name: f"{address}/#token={project.invite(name)}" for name in names}
    if as_json:
        show_json(links)
    else:
        print("\n".join(f"{name}\t{link}" for name, link in links.items()))
    say(["Each link is shown once, and replaces that person's earlier one."])


def run_serve(folder: Path, host: str, port: int, url: str | None) -> None:
    def announce(address: str, access: Access) -> None:
        key = f"#token={access.owner_token}" if access.owner_token else ""
        print(f"Questions: {address}/{key}\nDashboard: {address}/dashboard{key}", flush=True)
        if key:
            say(["Those links are the owner's, until the server stops. `anyof invite` makes the annotators'."])
        if key and not address.startswith("https"):
            say(
                ["Traffic is not encrypted. Outside a network that you trust, put an HTTPS proxy in front, with --url."]
            )
        say(["Ctrl-C stops the server. Every answer is saved as it comes."])

    with Project(folder) as project:
        serve(project, host, port, url, announce)


def serve_demo(seed: int, port: int) -> None:
    if not (folder := Path("anyof-demo")).exists():
        create_demo(folder, seed)
    say([f"Which digits does each picture show? Your answers are kept in the project {folder}."])
    run_serve(folder, "127.0.0.1", port, None)
