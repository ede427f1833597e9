"""Bytes in and out: decompression, size limits and atomic writes."""

import bz2
import gzip
import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from anyof.errors import InputError

MAX_BYTES = 2**31 - 2**20

PathLike = str | os.PathLike[str]


@contextmanager
def _open_zip(path: Path, mode: str) -> Iterator[Any]:
    with zipfile.ZipFile(path, "w" if mode == "wb" else "r", zipfile.ZIP_DEFLATED) as archive:
        # macOS adds a hidden twin of every file.
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if mode == "rb" and len(names) != 1:
            raise InputError(f"{path} holds {len(names)} files; expected exactly one. Unpack it first.")
        with archive.open(path.stem, "w", force_zip64=True) if mode == "wb" else archive.open(names[0]) as file:
            yield file


_COMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _open_zip}


def uncompressed_name(path: Path) -> Path:
    """`items.csv` for `data/items.csv.gz`."""
    return Path(path.stem if path.suffix.lower() in _COMPRESSORS else path.name)


def format_of(path: Path) -> str:
    """The suffix that names the format, in lower case."""
    return uncompressed_name(path).suffix.lower()


def open_bytes(path: Path, mode: str) -> Any:
    """The file, through the compression that its name asks for."""
    return _COMPRESSORS.get(path.suffix.lower(), open)(path, mode)


@contextmanager
def _reading(path: Path) -> Iterator[Any]:
    try:
        with open_bytes(path, "rb") as file:
            yield file
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        reason = getattr(error, "strerror", None) or f"it is damaged, or not what its name says ({error})"
        raise InputError(f"Cannot read {path}: {reason}.") from None


def read_bytes(path: Path) -> bytes:
    with _reading(path) as file:
        check_size(path, path.stat().st_size)
        content: bytes = file.read(MAX_BYTES + 1)
    check_size(path, len(content))
    return content


def read_lines(path: Path) -> Iterator[str]:
    """With their endings, and without holding the file."""
    with _reading(path) as file, io.TextIOWrapper(file, "utf-8-sig", newline="") as text:
        try:
            yield from iter(partial(text.readline, MAX_BYTES + 1), "")
        except UnicodeDecodeError as error:
            raise _not_utf8(str(path), error) from None


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} holds over 2 GiB. Split it, or keep the features in a .npy file.")


def read_text(path: Path) -> str:
    content = read_bytes(path)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_utf8(f"{path}, line {content.count(b'\n', 0, error.start) + 1}", error) from None


def _not_utf8(place: str, error: UnicodeDecodeError) -> InputError:
    return InputError(
        f"{place}: the encoding is not UTF-8 (byte {error.object[error.start]:#04x}). Save the file as UTF-8; in "
        "Excel that is 'CSV UTF-8'."
    )


def check_writable(path: Path) -> None:
    """Fail before long work, not after it."""
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Give the name of a file.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: the folder is read-only. Choose another.")


@contextmanager
def written_atomically(path: Path) -> Iterator[Path]:
    """A temporary path to write to. It takes the place of `path` only once it is whole and on disk."""
    check_writable(path)
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not a regular file.")
    with TemporaryDirectory(prefix=".anyof-", dir=target.parent) as folder:
        # The same name, since writers and archives go by it.
        temporary = Path(folder, path.name)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            temporary.chmod(target.stat().st_mode)
        temporary.replace(target)


def check_output(path: Path, inputs: Iterable[Path | None]) -> None:
    check_writable(path)
    if path.name.startswith("project.sqlite"):
        raise InputError(f"{path} is named like a project's store. Choose another name for the output.")
    if path.exists() and any(given and given.exists() and path.samefile(given) for given in inputs):
        raise InputError(f"{path} is also an input, and would be lost. Choose another name for the output.")
