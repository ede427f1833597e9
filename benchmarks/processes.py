"""Time and peak memory of a whole process."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

ANYOF = [sys.executable, "-m", "anyof"]


class Run(NamedTuple):
    seconds: float
    gib: float
    output: str


def run(*command: object) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    return Run(time.perf_counter() - start, usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20), output)
