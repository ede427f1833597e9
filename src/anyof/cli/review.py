"""anyof review and anyof report"""

from pathlib import Path
from typing import Any

import pandas as pd

from anyof.cli.display import say, show_json, show_table, working
from anyof.cli.inputs import Inputs, worded
from anyof.data.files import format_of
from anyof.data.predictions import review_table
from anyof.data.tables import check_table_name, write_table
from anyof.errors import InputError, counted
lazy from anyof.estimators import Tagger
lazy from anyof.reports import assess, write_report
lazy from anyof.reports.queue import review


def run_review(inputs: Inputs, output: Path, top: int, settings: dict[str, Any], as_json: bool) -> None:
    inputs.check_output(output)
    check_table_name(output)
    if output.exists():
        raise InputError(f"{output} exists, and may hold your corrections. Choose another name, or delete it.")
    dataset, answers = inputs.read()

    with working() as caught:
        queue = review(dataset.X, answers, top=top, tagger=Tagger(**settings))
    write_table(review_table(queue, dataset), output)
    say(worded(caught, dataset.ids))
    expected = float(queue["doubt"].sum())
    if as_json:
        show_json({"output": str(output), "n_questions": len(queue), "expected_mistakes": expected})
    say([f"Wrote {counted(len(queue), 'question')} to {output}; about {expected:.0f} should turn up a mistake."])
    command = "import" if inputs.items.is_dir() else "fit"
    say([f"Fill in its answer column with yes or no, and give the file to `anyof {command}`. Blank rows are skipped."])


def run_report(inputs: Inputs, output: Path, settings: dict[str, Any], as_json: bool) -> None:
    inputs.check_output(output)
    if format_of(inputs.items) == ".anyof":
        raise InputError("report trains its own models, from what fit takes. To score a saved one, use evaluate.")
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"report writes a web page, but {output} is not named like one. Try -o report.html.")
    dataset, answers = inputs.read()

    with working() as caught:
        test = dataset.is_test if (dataset.is_test & answers.answered).any() and not dataset.is_test.all() else None
        assessment = assess(dataset.X, answers, test=test, tagger=Tagger(**settings))
    write_report(assessment, output, ids=dataset.ids, texts=dataset.shown.get("text"))
    say(worded(caught, dataset.ids))
    scores = pd.DataFrame({name: result.overall for name, result in assessment.evaluations.items()}).T
    against = assessment.evaluations["tagger"].against
    if as_json:
        show_json({"output": str(output), "verdict": assessment.verdict, "against": against, "scores": scores})
    else:
        show_table(scores[assessment.headlines].rename_axis("model"))
    say([against, assessment.verdict, f"Wrote the report to {output}."])
