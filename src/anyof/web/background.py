"""The processes beside the server, which keep PyTorch and its long pauses out of it."""

import asyncio
import multiprocessing
import os
import signal
import threading
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from anyof.errors import AnyofError, StoreError
from anyof.project import Project
lazy from anyof.project.predicting import predict
lazy from anyof.project.refitting import keep_planning

_CONTEXT = multiprocessing.get_context("spawn")
_RESTART_SECONDS = 10


class Planner:
    """Refits and replans in a process of its own, which is started again if it dies."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._stopped = folder, threading.Event()

    def __enter__(self) -> None:
        self._start()
        threading.Thread(target=self._watch, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._process.kill()

    def _start(self) -> None:
        self._process = _CONTEXT.Process(target=_plan, args=(self._folder,), daemon=True)
        self._process.start()

    def _watch(self) -> None:
        while not self._stopped.is_set():
            self._process.join()
            if self._stopped.wait(0.5):
                return
            with suppress(AnyofError), Project(self._folder) as project:
                problem = f"The refit stopped with code {self._process.exitcode}, perhaps for lack of memory."
                project.store.put("problem", problem)
            if not self._stopped.wait(_RESTART_SECONDS):
                self._start()


class Predictor:
    """Its process starts with the first request."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pool: ProcessPoolExecutor | None = None

    async def predict(self, items: list[dict[str, Any]]) -> Any:
        self._pool = self._pool or ProcessPoolExecutor(1, _CONTEXT, _follow_parent)
        try:
            return await asyncio.wrap_future(self._pool.submit(_predict, self._folder, items))
        except BrokenExecutor:
            self._pool = None
            raise StoreError("The prediction stopped, perhaps for lack of memory. Try fewer items.") from None

    def close(self) -> None:
        if self._pool:
            self._pool.kill_workers()


def _plan(folder: Path) -> None:
    _follow_parent()
    keep_planning(folder)


def _predict(folder: Path, items: list[dict[str, Any]]) -> Any:
    return predict(folder, items)


def _follow_parent() -> None:
    """Leave the server a core and the first turn, and end with it even if it is killed."""
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.process_cpu_count() or 1) - 1)))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(10)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
