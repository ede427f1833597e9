"""The figures as files, and one HTML page that holds them all and needs nothing else."""

from pathlib import Path

from anyof.data.files import written_atomically
from anyof.reports.html import write_page
from anyof.study.factors import FACTORS
from anyof.study.published.design import FIGURES, MEANINGS
from anyof.study.published.plots import draw_figure
from anyof.study.published.results import SMALL, Results
from anyof.study.published.scoring import METRICS


def write_report(results: Results, facts: dict[str, str], folder: Path) -> None:
    figures = []
    for number in results.figures:
        picture = draw_figure(results, number)
        with written_atomically(folder / f"figure{number}.png") as temporary:
            temporary.write_bytes(picture)
        curves = FIGURES[number].curves
        means = results.shown_in(number).groupby(curves)[METRICS + FACTORS].mean(skipna=False)
        figures.append({"number": number, "of": MEANINGS[curves], "png": picture, "means": means})
    write_page(
        "study/published/report.html",
        folder / "report.html",
        facts=facts,
        results=results,
        verdicts={metric: results.verdicts(metric) for metric in METRICS},
        figures=figures,
        meanings=MEANINGS,
        small=SMALL,
    )
