"""Whole processes, from start to exit, with default settings: python benchmarks/commands.py DATA"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from processes import ANYOF, Run, run

BIBTEX = "import sys; sys.path.insert(0, {here!r}); import sets; s = sets.load_split(sets.Path({data!r}), 'bibtex'); "
FITS = {
    "Tagger": "from anyof import Tagger; Tagger(random_state=0).fit(s.X_train, s.Y_train).predict(s.X_test)",
    "tuned logistic regression": "import peers; peers.tuned_logistic(s.X_train, s.Y_train, s.X_test)",
}


def show(job: str, result: Run, remark: str = "") -> None:
    print(f"{job:<40}{result.seconds:7.2f} s{result.gib:6.2f} GiB  {remark}", flush=True)


def main(data: Path, scratch: Path) -> None:
    show("--help, median of 9", sorted(run(*ANYOF, "--help") for _ in range(9))[4])
    show("demo", run(*ANYOF, "demo", "-o", scratch / "demo.png"))
    for name, code in FITS.items():
        prelude = BIBTEX.format(here=str(Path(__file__).parent), data=str(data))
        show(f"bibtex: {name}", run(sys.executable, "-c", prelude + code))
    for name in ("reuters21578", "goemotions"):
        items, tagger = data / "text" / f"{name}.csv.gz", scratch / "tagger.anyof"
        show(f"{name}: fit", run(*ANYOF, "fit", items, "-o", tagger))
        scored = run(*ANYOF, "evaluate", tagger, items, "--json")
        show(f"{name}: evaluate", scored, f"micro-F1 {json.loads(scored.output)['micro_f1']:.3f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
