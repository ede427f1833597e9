"""Multi-label LIBSVM, with or without the Extreme Classification Repository's header line."""

import io
import re
from pathlib import Path

from scipy import sparse
lazy from sklearn.datasets import load_svmlight_file

from anyof.answers import Answers
from anyof.answers.parsing import MAX_LABELS
from anyof.data.dataset import Dataset
from anyof.data.features.columns import MAX_FEATURES
from anyof.data.files import read_text, uncompressed_name
from anyof.errors import InputError, quoted

_HEADER = re.compile(r"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t]+(\d{1,18})[ \t]*(?:\n|$)")
_ROW = re.compile(r"^\s*(?:-?\d+(?:,\s?\d+)*\s+)?\d+:\S+", re.MULTILINE)


def looks_like_libsvm(path: Path) -> bool:
    """For .txt, which people use both for this and for tables."""
    return bool(_ROW.search(read_text(path)[:4096].replace("\r", "\n").split("id", 1)[0]))


def read_libsvm(path: Path, labels: list[str] | None = None, n_features: int | None = None) -> Dataset:
    """Labels are named by their numbers. `n_features` gives the width that a tagger expects.

    Feature numbers are kept as written, so a file that counts from 1 has an empty first column. Guessing
    the base for each file could shift a test file against its training file.
    """

    text, claimed = re.sub(r",[ \t]+", ",", re.sub(r"\r\n?", "\n", read_text(path))), None
    if header := _HEADER.match(text):
        text, claimed = text[header.end() :], [int(number) for number in header.groups()]
        if claimed[1] > MAX_FEATURES or claimed[2] > MAX_LABELS:
            raise InputError(
                f"{path} claims {claimed[1]:,} features and {claimed[2]:,} labels; the limits are "
                f"{MAX_FEATURES:,} and {MAX_LABELS:,}."
            )
    try:
        X, targets = load_svmlight_file(io.BytesIO(text.encode()), multilabel=True, zero_based=True, dtype="float32")
    except (ValueError, OverflowError) as error:
        raise InputError(f"{path} is not LIBSVM ({error}). Expected lines such as '2,5 1:0.5 7:1'.") from None
    if claimed and claimed[0] != X.shape[0]:
        raise InputError(f"{path} has {X.shape[0]:,} items, but its first line says {claimed[0]:,}. Is it cut short?")

    used = set().union(*targets)
    if odd := [label for label in used if not (0 <= label < MAX_LABELS and label.is_integer())]:
        raise InputError(f"{path} has the label {quoted(odd[0])}; expected whole numbers from 0 to {MAX_LABELS - 1:,}.")
    numbers = sorted({*map(int, used), *range(claimed[2] if claimed else 0)})
    names = list(dict.fromkeys([*(labels or []), *map(str, numbers)]))
    tags = [[str(int(label)) for label in row] for row in targets]
    answers = Answers.from_tags(tags, labels=names, source=uncompressed_name(path).stem) if used else None
    X = sparse.csr_array(X)
    X.resize(X.shape[0], n_features or max(X.shape[1], claimed[1] if claimed else 0))
    return Dataset.numbered(X, X.shape[0], answers, [])
