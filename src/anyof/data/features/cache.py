"""Embeddings on disk, so that an item goes through a pretrained encoder once."""

import hashlib
import os
import sqlite3
import warnings
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from anyof.errors import AnyofWarning
from anyof.progress import track

Vectors = NDArray[np.float32]

_BATCH = 64


def cached_vectors(encoder: str, contents: Iterable[bytes], encode: Callable[[list[int]], Vectors]) -> Vectors:
    """A vector for each content. `encode` gets the positions of those that are not on disk yet."""
    prefix = _identity(encoder)
    keys, sizes = [], []
    for content in contents:
        keys.append(hashlib.sha256(prefix + content).digest())
        sizes.append(len(content))
    with closing(_connect()) as store:
        found, missing = {}, []
        for key, position in {key: position for position, key in enumerate(keys)}.items():
            row = store.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone()
            if row:
                found[key] = row[0]
            else:
                missing.append(position)
        # Texts of like length waste the least on padding.
        missing.sort(key=sizes.__getitem__)
        for start in track(range(0, len(missing), _BATCH), "Encoding"):
            positions = missing[start : start + _BATCH]
            new = {keys[at]: vector.tobytes() for at, vector in zip(positions, encode(positions), strict=True)}
            with store:
                store.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", new.items())
            found |= new
    return np.stack([np.frombuffer(found[key], np.float32) for key in keys])


def _identity(encoder: str) -> bytes:
    """A folder's model can be retrained in place, so its files' times count too."""
    files = sorted(Path(encoder).rglob("*")) if Path(encoder).is_dir() else []
    return hashlib.sha256(repr([encoder, *(file.stat().st_mtime_ns for file in files)]).encode()).digest()


def _connect() -> sqlite3.Connection:
    path = Path(os.environ.get("ANYOF_CACHE") or user_cache_path("anyof"), "embeddings.sqlite")
    schema = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        store = sqlite3.connect(path, timeout=60)
        store.execute(schema)
    except (OSError, sqlite3.Error) as error:
        message = f"Embeddings are not cached: cannot use {path} ({error}). Delete it, or set ANYOF_CACHE."
        warnings.warn(message, AnyofWarning, stacklevel=2)
        store = sqlite3.connect(":memory:")
        store.execute(schema)
    return store
