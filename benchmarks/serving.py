"""A served project, and annotators that are scripts."""

import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
from processes import ANYOF


@contextmanager
def served(folder: Path) -> Iterator[tuple[str, subprocess.Popen]]:
    with subprocess.Popen(
        [*ANYOF, "serve", folder, "--port", "0"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            yield server.stdout.readline().split()[1], server
        finally:
            server.kill()


def reply_to(question: dict, true_labels: set[str]) -> tuple[object, int]:
    """The right reply, and the number of labels read for it."""
    labels = question["labels"]
    hits = [name for name in labels if name in true_labels]
    if question["kind"] == "find":
        return (hits[0], labels.index(hits[0]) + 1) if hits else (None, len(labels))
    return (hits if question["kind"] == "tick" else bool(hits)), len(labels)


def answers_of(address: str, source: str, truth: Callable[[str], set[str]]) -> Iterator[tuple[float, float, float]]:
    """Answers one question at each step. Yields the simulated seconds, the round trip, and any wait for a plan."""
    with httpx2.Client(base_url=f"{address}api/", trust_env=False, timeout=60) as client:
        held, last_item = [], None
        while True:
            start = time.perf_counter()
            while not held:
                state = client.post("next", json={"source": source}).raise_for_status().json()
                if state["is_finished"]:
                    return
                if not (held := state["questions"]):
                    time.sleep(0.2)
            question, sent = held[0], time.perf_counter()
            reply, n_read = reply_to(question, truth(question["item"]["id"]))
            seconds, last_item = (question["item"]["id"] != last_item) + 0.5 + 0.3 * n_read, question["item"]["id"]
            body = {"source": source, "question": question["id"], "reply": reply, "seconds": seconds}
            held = client.post("answer", json=body).raise_for_status().json()["questions"]
            yield seconds, time.perf_counter() - sent, sent - start
