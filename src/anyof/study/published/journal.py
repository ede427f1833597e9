"""Finished networks' figures on disk, from which an interrupted study resumes."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from anyof.errors import InputError
from anyof.learning.matrices import Floats

NAME = "journal.sqlite"


class Journal:
    def __init__(self, store: sqlite3.Connection) -> None:
        self._store = store

    def read(self) -> dict[str, Floats]:
        return {job: np.frombuffer(figures, np.float32) for job, figures in self._store.execute("SELECT * FROM jobs")}

    def add(self, finished: Mapping[str, Floats]) -> None:
        with self._store:
            rows = [(job, figures.tobytes()) for job, figures in finished.items()]
            self._store.executemany("INSERT OR REPLACE INTO jobs VALUES (?, ?)", rows)


@contextmanager
def open_journal(folder: Path, about: dict[str, object]) -> Iterator[Journal]:
    """`about` is all that the figures depend on besides their job. A folder of another study is refused."""
    path = folder / NAME
    try:
        with closing(sqlite3.connect(path, timeout=60)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS jobs (job TEXT PRIMARY KEY, figures BLOB NOT NULL)")
            store.execute("CREATE TABLE IF NOT EXISTS study (one INTEGER PRIMARY KEY, about TEXT NOT NULL)")
            with store:
                # A study that has finished nothing has no claim on the folder.
                store.execute("DELETE FROM study WHERE NOT EXISTS (SELECT 1 FROM jobs)")
                store.execute("INSERT OR IGNORE INTO study VALUES (1, ?)", [json.dumps(about)])
            earlier = json.loads(store.execute("SELECT about FROM study").fetchone()[0])
            if changed := [name for name in about if earlier.get(name) != about[name]]:
                raise InputError(
                    f"{folder} holds a study that differs in {' and '.join(changed)}, whose results would be lost. "
                    "Choose another folder with -o, or delete that one."
                )
            yield Journal(store)
    except sqlite3.Error as error:
        raise InputError(f"Cannot use {path}: {error}. Free some disk space, or delete it to start over.") from None
