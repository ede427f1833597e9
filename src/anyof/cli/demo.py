"""anyof demo"""

from pathlib import Path

from anyof.cli.display import say, show_json, show_table, working
from anyof.study import digits
from anyof.study.digits_picture import check_picture_name, draw


def run_demo(output: Path, seed: int, as_json: bool) -> None:
    check_picture_name(output)
    say(
        [
            f"Which digits appear? {digits.N_TRAIN:,} pictures, each of one to three handwritten digits.",
            f"A simulated annotator answers {digits.N_QUESTIONS} questions a picture, such as 'any of 2, 5, 7?'.",
        ]
    )
    with working():
        demo = digits.run_demo(seed)
    draw(demo, output)
    if as_json:
        show_json({"output": str(output), "scores": demo.scores})
    else:
        show_table(demo.scores)
    say([f"Scored on {digits.N_TEST:,} new pictures. See {output}."])
