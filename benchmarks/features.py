"""Every feature's seconds at a usual size and at ten times that: python benchmarks/features.py DATA [--only WORD]"""

import argparse
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, closing
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import pandas as pd
from processes import ANYOF, run
from serving import answers_of, served
from workload import EXPORTS, NUMBERS, TABLES, Workload

from anyof import GSMLL, PMLC, Answers, Tagger, load, plan, review
from anyof.data import read_dataset, read_labels
from anyof.evaluation import evaluate
from anyof.project import Project
from anyof.project.exporting import answers_table
from anyof.reports import assess, write_report

# A job's name and its work. What a generator does between two jobs is not timed.
type Jobs = Iterator[tuple[str, Callable[[], object]]]


def in_python(work: Workload) -> Jobs:
    for name in [*(f"tagged.{suffix}" for suffix in TABLES), *NUMBERS]:
        yield f"read {name}", partial(read_dataset, name)
    models = {name: Tagger(name, random_state=0) for name in ("auto", "linear", "kernel", "mlp")}
    for name, model in (models | {"gsmll": GSMLL(random_state=0), "pmlc": PMLC(random_state=0)}).items():
        yield f"fit {name}", partial(model.fit, work.texts, work.tags)
    tagger = Tagger("linear", C=3, threshold=0.3).fit(work.texts, work.crowd)
    scores, half = tagger.predict_proba(work.texts), work.tags[: len(work.texts) // 2]
    half = Answers.concat([half, Answers(n_items=len(work.texts) - len(half), labels=half.labels)])
    yield "save and load", lambda: (tagger.save("quick.anyof"), load("quick.anyof"))
    yield "predict", partial(tagger.predict, work.texts)
    yield "posterior", partial(tagger.posterior, work.texts, work.crowd)
    yield "evaluate", partial(evaluate, work.tags, scores, resamples=400)
    yield "merge", lambda: Tagger().fit(None, work.crowd).posterior(None, work.crowd)
    yield "plan", partial(plan, work.texts, half, seconds=len(work.texts) / 2, tagger=tagger, random_state=0)
    yield "review", partial(review, work.texts, work.crowd)
    yield "report", lambda: write_report(assess(work.texts, work.crowd), "report.html")
    for name in EXPORTS:
        with Project.create(f"of {name}", read_labels("labels.txt"), "items.csv")[0] as project:
            yield f"import {name}", partial(project.import_file, name)
            if name == "crowd.csv":
                yield "export", partial(answers_table, project)


def on_command_line(work: Workload) -> Jobs:
    Tagger("linear", C=3, threshold=0.3).fit(work.texts, work.tags).save("quick.anyof")
    commands = {
        "start-up": "--help",
        "fit auto": "fit tagged.csv -o tagger.anyof",
        "predict": "predict quick.anyof items.csv -o tags.csv",
        "evaluate": "evaluate quick.anyof tagged.csv",
        "merge": "merge crowd.csv -o consensus.csv",
        "review": "review items.csv crowd.csv",
        "report": "report items.csv crowd.csv",
        "init": "init project items.csv --labels labels.txt",
        "import crowd.csv": "import project crowd.csv",
        "plan": "ask project --minutes 30 -o sheet.csv",
        "export": "export project -o answers.csv",
    }
    yield "import anyof.Tagger", partial(run, sys.executable, "-c", "from anyof import Tagger")
    for name, command in commands.items():
        yield name, partial(run, *ANYOF, *command.split())


def in_the_app(work: Workload) -> Jobs:
    shutil.rmtree("served", ignore_errors=True)
    with Project.create("served", read_labels("labels.txt"), "items.csv")[0] as project:
        project.import_file("crowd.csv")
    with served(Path("served")) as (address, _), httpx2.Client(base_url=f"{address}api/", trust_env=False) as client:
        client.timeout = httpx2.Timeout(600)
        with closing(answers_of(address, "script", lambda id_: set())) as answers:
            yield "plan", partial(next, answers)
            yield "50 answers", lambda: list(islice(answers, 50))
        body = {"items": [{"text": text} for text in work.texts[: min(1000, len(work.texts) // 20)]]}
        while client.post("predict", json=body).status_code == httpx2.codes.CONFLICT:  # Until the first refit ends.
            time.sleep(1)
        yield "predict", lambda: client.post("predict", json=body).raise_for_status()
        yield "dashboard", lambda: client.get("dashboard").raise_for_status()
        yield "export", lambda: client.get("export").raise_for_status()


WAYS = {"Python": in_python, "command": on_command_line, "app": in_the_app}


def timed(data: Path, n_items: int, ways: list[str], only: list[str]) -> dict[tuple[str, str], float]:
    seconds = {}
    with TemporaryDirectory() as folder, chdir(folder):
        work = Workload.make(data, Path(folder), n_items)
        for way in ways:
            for name, job in WAYS[way](work):
                if not only or any(word in name for word in only):
                    start = time.perf_counter()
                    job()
                    seconds[way, name] = time.perf_counter() - start
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--items", type=int, default=2000)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--only", nargs="+", default=[], help="Jobs whose names hold one of these words.")
    options = parser.parse_args()
    data = options.data.absolute()
    # A small round first, so that no Python job is charged for loading a library.
    timed(data, 100, ["Python"], options.only)
    table = pd.DataFrame({n: timed(data, n, options.ways, options.only) for n in (options.items, 10 * options.items)})
    print(table.assign(ratio=table.iloc[:, 1] / table.iloc[:, 0]).round(3).to_string())


if __name__ == "__main__":
    main()
