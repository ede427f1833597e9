"""The served app, on loopback: python benchmarks/app.py DATA [latency kills reuters]"""

import argparse
import json
import random
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import numpy as np
import pandas as pd
from processes import ANYOF, run
from serving import answers_of, reply_to, served


def texts(data: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(data / "text" / f"{name}.csv.gz", dtype=str, keep_default_na=False)


def init(items: pd.DataFrame, scratch: Path) -> dict[str, set[str]]:
    """Make the project scratch/project without any answers, and return the truth."""
    truth = {row.id: set(row.labels.split("|")) for row in items.itertuples()}
    items[["id", "text"]].to_csv(scratch / "items.csv", index=False)
    (scratch / "labels.txt").write_text("\n".join(sorted(set().union(*truth.values()))))
    run(*ANYOF, "init", scratch / "project", scratch / "items.csv", "--labels", scratch / "labels.txt")
    return truth


def latency(data: Path, scratch: Path, n_annotators: int = 50, seconds: float = 120) -> None:
    """Each annotator answers after a random pause of a second on average, several times faster than a person."""
    items = texts(data, "goemotions").sample(100_000, replace=True, random_state=0)
    truth, saved = (
        init(items.assign(id=[f"c{row}" for row in range(len(items))]), scratch),
        scratch / "project" / "tagger.anyof",
    )
    refits, end = set(), time.monotonic() + seconds

    def work(number: int) -> list[tuple[float, float]]:
        times, rng = [], random.Random(number)
        for _, round_trip, wait in answers_of(address, f"script {number}", truth.get):
            times.append((round_trip, wait))
            refits.add(saved.exists() and saved.stat().st_mtime_ns)
            if time.monotonic() > end:
                break
            time.sleep(rng.expovariate(1))
        return times

    with served(scratch / "project") as (address, _), ThreadPoolExecutor(n_annotators) as pool:
        round_trips, waits = np.concatenate(list(pool.map(work, range(n_annotators)))).T
    median, p95, p99 = 1000 * np.percentile(round_trips + waits, [50, 95, 99])
    print(f"{len(waits):,} answers, {len(refits) - 1} refits; to the next question: median {median:.1f} ms, ", end="")
    print(f"95% {p95:.1f} ms, 99% {p99:.1f} ms; {np.mean(waits > 0.1):.1%} waited for a plan")


def kills(data: Path, scratch: Path, n_kills: int = 50) -> None:
    """After each kill, the answer whose fate is unknown is sent again."""
    truth, rng = init(texts(data, "goemotions")[:20_000], scratch), random.Random(0)
    run(*ANYOF, "ask", scratch / "project", "--minutes", 3000, "-o", scratch / "sheet.csv")
    with closing(sqlite3.connect(scratch / "project" / "project.sqlite", autocommit=True)) as store:
        # That plan becomes the server's own, so that there are questions from the first moment of each start.
        store.execute("UPDATE questions SET expires = 0, holder = NULL")
        acknowledged, held = set(), []
        for _ in range(n_kills):
            with (
                served(scratch / "project") as (address, server),
                httpx2.Client(base_url=f"{address}api/", trust_env=False) as client,
            ):
                held = held or client.post("next", json={}).json()["questions"]
                threading.Timer(rng.uniform(0.2, 0.8), server.kill).start()
                try:
                    while True:
                        body = (
                            {"question": held[0]["id"], "reply": reply_to(held[0], truth[held[0]["item"]["id"]])[0]}
                            if held
                            else {}
                        )
                        held = (
                            client.post("answer" if body else "next", json=body).raise_for_status().json()["questions"]
                        )
                        acknowledged |= {body["question"]} if body else set()
                except httpx2.TransportError:
                    pass
        saved = [row[0] for row in store.execute("SELECT question FROM answers")]
        state = store.execute("PRAGMA integrity_check").fetchone()[0]
    lost, doubled = len(acknowledged - set(saved)), len(saved) - len(set(saved))
    print(f"{n_kills} kills, {len(acknowledged):,} answers acknowledged, {lost} lost, {doubled} doubled; store {state}")


def reuters(data: Path, scratch: Path, hours: float = 2) -> None:
    """From unlabelled texts to a scored tagger, with a script that answers from the true labels."""
    table = texts(data, "reuters21578")
    truth, spent, start = init(table[table["split"] == "train"], scratch), 0.0, time.perf_counter()
    with served(scratch / "project") as (address, _), closing(answers_of(address, "script", truth.get)) as answers:
        while spent < 3600 * hours:
            spent += next(answers)[0]
    taken = time.perf_counter() - start
    run(*ANYOF, "fit", scratch / "project", "-o", scratch / "tagger.anyof")
    scores = json.loads(
        run(*ANYOF, "evaluate", scratch / "tagger.anyof", data / "text" / "reuters21578.csv.gz", "--json").output
    )
    print(
        f"{hours} simulated hours in {taken:.0f} s: ",
        {name: round(scores[name], 3) for name in ("lrap", "macro_ap", "micro_f1")},
    )


def main() -> None:
    parts = {part.__name__: part for part in (latency, kills, reuters)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    options = parser.parse_args()
    for name in options.parts:
        with TemporaryDirectory() as scratch:
            parts[name](options.data, Path(scratch))


if __name__ == "__main__":
    main()
