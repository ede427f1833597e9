"""`anyof study` beside a plain loop, as whole processes: python benchmarks/study.py DATA"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from processes import ANYOF, run

FIGURE_3 = "--figures 3 --seeds 10 --epochs 100 --step-size 0.05 --weight-decay 0.003"


def main(data: Path, scratch: Path) -> None:
    files = [data / "formats" / "yeast" / f"yeast-{part}.arff" for part in ("train", "test")]

    def stacked(folder: Path) -> float:
        result = run(*ANYOF, "study", *files, *FIGURE_3.split(), "-o", folder)
        last = pd.read_csv(folder / "results.csv").query("epoch == 100")[["mse", "hamming_loss", "ranking_loss"]]
        print(f"anyof study: {result.seconds:.1f} s, {result.gib:.2f} GiB, errors {last.mean().round(4).to_numpy()}")
        return result.seconds

    # Before and after, since a shared machine's speed drifts over the minutes that the plain loop takes.
    before = stacked(scratch / "before")
    plain = run(sys.executable, Path(__file__).with_name("plain_study.py"), *files, 10)
    print(f"plain loop:  {plain.seconds:.1f} s, {plain.gib:.2f} GiB, errors {plain.output.strip()}")
    print(f"{2 * plain.seconds / (before + stacked(scratch / 'after')):.1f} times as fast")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
