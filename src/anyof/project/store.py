"""The SQLite file: opening it, its version, and transactions whose failures say what happened."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from anyof.errors import InputError, StoreError

FILE_NAME = "project.sqlite"
FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"anyo")
_WAIT_SECONDS = 30
# An import writes all over the indexes of fingerprints, which soon outgrow the usual 2 MiB.
_CACHE_KIB = 2**16


class Store:
    """One connection, for one thread at a time."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self._path = folder / FILE_NAME
        if not create and not self._path.is_file():
            raise InputError(f"{folder} is no project: it has no {FILE_NAME}. Make one with `anyof init`.")
        with self._explained():
            self._db = sqlite3.connect(self._path, timeout=_WAIT_SECONDS, autocommit=True, check_same_thread=False)
            self._db.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA trusted_schema = OFF;")
            self._db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
            if create:
                self._db.executescript(
                    f"PRAGMA journal_mode = WAL; BEGIN; {files(__package__).joinpath('schema.sql').read_text('utf-8')}"
                    f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
                )
        if self.value("PRAGMA application_id") != _APPLICATION_ID:
            raise StoreError(f"{self._path} is a database of another program.")
        if (version := self.value("PRAGMA user_version")) > FORMAT_VERSION:
            raise StoreError(f"{folder} has format {version}, and this anyof reads up to {FORMAT_VERSION}. Upgrade it.")

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[None]:
        """All or nothing, and one view of the data. An inner one is part of the outer one."""
        if self._db.in_transaction:
            yield
            return
        try:
            self.rows("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield
            self.rows("COMMIT")
        finally:
            if self._db.in_transaction:
                self._db.execute("ROLLBACK")

    def rows(self, sql: str, *values: Any) -> list[Any]:
        with self._explained():
            return self._db.execute(sql, values).fetchall()

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: Any) -> Any:
        return next(iter(self.column(sql, *values)), None)

    def each(self, sql: str, rows: Sequence[Sequence[Any]]) -> int:
        """Run a statement for each row, and count the rows that changed."""
        with self._explained():
            return max(0, self._db.executemany(sql, rows).rowcount)

    def get(self, key: str, default: Any = None) -> Any:
        found = self.value("SELECT value FROM state WHERE key = ?", key)
        return default if found is None else json.loads(found)

    def put(self, key: str, value: Any) -> None:
        self.rows("REPLACE INTO state VALUES (?, ?)", key, json.dumps(value))

    def list_id(self, labels: Sequence[str]) -> int:
        names = json.dumps(list(labels))
        known = self.value("SELECT id FROM lists WHERE labels = ?", names)
        return int(known or self.value("INSERT INTO lists (labels) VALUES (?) RETURNING id", names))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError as error:
            raise InputError(f"A text holds a broken character, {error.object[error.start]!a}. Remove it.") from None
        except sqlite3.IntegrityError, sqlite3.ProgrammingError:
            raise
        except sqlite3.DatabaseError as error:
            advice = _ADVICE.get(error.sqlite_errorcode & 0xFF, "Check the file, or restore it from a copy.")
            raise StoreError(f"Cannot use {self._path}: {error}. Nothing was changed. {advice}") from None


_ADVICE = {
    sqlite3.SQLITE_FULL: "Free some space on the disk, and try again.",
    sqlite3.SQLITE_IOERR: "Check that the disk has space, and try again.",
    sqlite3.SQLITE_BUSY: "Another command is writing to it; try again when that is done.",
    sqlite3.SQLITE_READONLY: "Check the folder's permissions.",
    sqlite3.SQLITE_CANTOPEN: "Check the folder's permissions, and that the disk has space.",
}
