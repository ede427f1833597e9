"""Every form of X, sorted into numbers and the columns that are not numbers."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from anyof.data.yes_no import holds_answers
from anyof.errors import InputError, InputTypeError, listed, quoted

RESERVED = ("id", "labels", "shown", "answer", "source", "seconds", "chosen_by", "split")
MAX_FEATURES = 2**26

type Numbers = NDArray[Any] | sparse.csr_array

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff")


def folded(name: str) -> str:
    return name.strip().casefold()


@dataclass(frozen=True)
class Columns:
    """`names` are those of the columns of `numbers`, if they have any. Other columns always have names."""

    numbers: Numbers
    names: list[str] | None = None
    others: dict[str, pd.Series] = field(default_factory=dict)

    def __len__(self) -> int:
        return int(self.numbers.shape[0])

    def __getitem__(self, rows: NDArray[Any] | slice) -> Columns:
        return Columns(self.numbers[rows], self.names, {name: cells.iloc[rows] for name, cells in self.others.items()})

    @classmethod
    def of(cls, X: Any) -> Columns:
        if isinstance(X, Columns):
            return X
        if isinstance(X, str | bytes | os.PathLike):
            raise InputTypeError(f"X is a single {quoted(X)}; expected one entry for each item. Try [X].")
        if sparse.issparse(X):
            return cls(_checked(X))
        if not isinstance(X, pd.DataFrame | pd.Series) and hasattr(X, "to_pandas"):
            X = X.to_pandas()
        if isinstance(X, pd.DataFrame):
            return cls._of_frame(X)
        if hasattr(X, "detach"):
            X = X.detach().cpu()
        if isinstance(X, Iterator):
            X = list(X)
        if holds_texts(X):
            values = pd.Series(list(X), dtype=object)
            is_image = values.dropna().map(lambda value: str(value).lower().endswith(IMAGE_SUFFIXES)).all()
            return cls._of_frame(values.to_frame("image" if is_image and values.notna().any() else "text"))
        try:
            array = np.asarray(X)
            array = array if array.dtype.kind in "biufc" else array.astype(float)
        except ValueError as error:
            raise InputError(
                f"X cannot be read as a matrix of numbers ({error}). For categories or texts, pass a frame."
            ) from None
        return cls(_checked(array))

    @classmethod
    def _of_frame(cls, frame: pd.DataFrame) -> Columns:
        named = any(isinstance(name, str) for name in frame.columns)
        frame = frame.rename(columns=str).reset_index(drop=True).infer_objects()
        if repeated := [name for name, count in Counter(frame.columns).items() if count > 1]:
            raise InputError(f"X has more than one column named {listed(repeated)}. Rename or drop the others.")
        names = []
        for name, dtype in frame.dtypes.items():
            if dtype.kind in "mM":
                times = frame[name] - pd.Timestamp(0, tz=frame[name].dt.tz) if dtype.kind == "M" else frame[name]
                frame[name] = times.dt.total_seconds()
            if dtype.kind in "biufcmM" and folded(name) not in ("text", "image"):
                names.append(name)
        block = frame[names]
        if names and all(isinstance(dtype, pd.SparseDtype) for dtype in block.dtypes):
            numbers = sparse.csr_array(block.sparse.to_coo())
        else:
            numbers = block.to_numpy(float, na_value=np.nan)
        others = {name: frame[name] for name in frame.columns.difference(names, sort=False)}
        return cls(_checked(numbers), names if named or others else None, others)

    def without(self, labels: Collection[str]) -> Columns:
        """Less the reserved columns, and those that hold labels: either would leak the answers."""
        banned = barred([*(self.names or []), *self.others], labels, self.column)
        others = {name: values for name, values in self.others.items() if name not in banned}
        if self.names is None:
            return Columns(self.numbers, None, others)
        names = [name for name in self.names if name not in banned]
        return Columns(self.numbers_named(names), names, others)

    def column(self, name: str) -> pd.Series:
        (found,) = [name] if name in self.others or name in (self.names or ()) else self._matched([name])
        if found in self.others:
            return self.others[found]
        numbers = self.numbers[:, [(self.names or []).index(found)]]
        return pd.Series((numbers.toarray() if isinstance(numbers, sparse.csr_array) else numbers)[:, 0])

    def numbers_named(self, names: Sequence[str]) -> Numbers:
        if self.names is None or self.names == names:
            return self.numbers
        found = self._matched(names)
        position = {name: index for index, name in enumerate(self.names)}
        if all(name in position for name in found):
            return self.numbers[:, [position[name] for name in found]]
        return np.column_stack([self._as_numbers(name) for name in found])

    def _as_numbers(self, name: str) -> NDArray[Any]:
        values = self.column(name)
        numbers = pd.to_numeric(values, errors="coerce")
        if len(odd := values[numbers.isna() & values.notna()]):
            raise InputError(f"Column {quoted(name)} held numbers in training, but here holds {quoted(odd.iloc[0])}.")
        return numbers.to_numpy(float, na_value=np.nan)

    def _matched(self, names: Sequence[str]) -> list[str]:
        """This X's spelling of each name."""
        present = [*(self.names or []), *self.others]
        spelling = {folded(name): name for name in present} | {name: name for name in present}
        if missing := [name for name in names if name not in spelling and folded(name) not in spelling]:
            raise InputError(
                f"The tagger was trained on {listed(missing)}, which these items lack. They have "
                f"{listed(present) or 'no named columns'}. Features are matched by name."
            )
        return [spelling.get(name) or spelling[folded(name)] for name in names]


def barred(names: Iterable[str], labels: Collection[str], cells_of: Callable[[str], pd.Series]) -> set[str]:
    """The columns that must not become features: the reserved ones, and those that hold a label's answers."""
    suspects = set(map(folded, labels)) - {"text", "image"}
    return {n for n in names if folded(n) in RESERVED or (folded(n) in suspects and holds_answers(cells_of(n)))}


def holds_texts(X: Any) -> bool:
    is_flat = isinstance(X, list | tuple) or (getattr(X, "ndim", 0) == 1 and X.dtype.kind in "OUT")
    return is_flat and (len(X) == 0 or any(isinstance(value, str | os.PathLike) or value is None for value in X))


def _checked(numbers: Any) -> Numbers:
    if numbers.ndim != 2:
        raise InputError(
            f"X has shape {numbers.shape}; expected (items, features). Reshape your data: X.reshape(-1, 1) for "
            "one feature, X.reshape(1, -1) for one item, X.reshape(len(X), -1) for arrays of pixels."
        )
    if numbers.shape[1] > MAX_FEATURES:
        raise InputError(f"X has {numbers.shape[1]:,} features; the limit is {MAX_FEATURES:,}.")
    if numbers.dtype.kind == "c":
        raise InputError("Complex data not supported. Pass the real and imaginary parts as separate features.")
    if sparse.issparse(numbers):
        numbers = sparse.csr_array(numbers).astype(np.float32)
        numbers.sum_duplicates()
        numbers.eliminate_zeros()
    values = numbers.data if sparse.issparse(numbers) else numbers
    # By the extremes, since a mask would be as large as a mapped file is long.
    if (
        values.size
        and values.dtype.kind == "f"
        and np.isinf([np.fmin.reduce(values, None), np.fmax.reduce(values, None)]).any()
    ):
        raise InputError("The features hold infinity; expected finite numbers, with NaN or nothing for a gap.")
    return numbers
