"""The fitted path from X to the matrix that models see."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from anyof.data.features.categories import Categories
from anyof.data.features.columns import Columns, Numbers, folded, holds_texts
from anyof.data.features.numbers import Raw, Scaler, Standardised, fit_scaler
from anyof.data.features.pretrained import DEFAULT_IMAGE_ENCODER, ImageEncoder, TextEncoder
from anyof.data.features.text import Words, texts_of
from anyof.errors import InputError, counted, listed, quoted

Encoder = Categories | Words | TextEncoder | ImageEncoder

_MOST_DENSE_CATEGORIES = 1000


@dataclass(frozen=True)
class Featurizer:
    """One scaler for all the numbers, and an encoder for each other column."""

    n_numbers: int
    names: list[str] | None
    scaler: Scaler | None
    encoders: dict[str, Encoder]
    gain: float = 1.0

    @classmethod
    def fit_transform(cls, X: Any, features: str, labels: Collection[str], device: str) -> tuple[Featurizer, Numbers]:
        columns = Columns.of(X).without(labels)
        n_numbers = columns.numbers.shape[1]
        if not n_numbers and not columns.others:
            raise InputError(
                f"X has 0 feature(s) (shape={columns.numbers.shape}) while a minimum of 1 is required. Reserved and "
                "label columns do not count. To merge answers without features, pass X=None."
            )
        if features == "raw" and columns.others:
            raise InputError(f"features='raw' needs numbers, unlike {listed(columns.others)}. Use features='auto'.")
        scaler = None if not n_numbers else Raw() if features == "raw" else fit_scaler(columns.numbers)

        kinds = {name: _kind(name, values) for name, values in columns.others.items()}
        pretrained = features not in ("auto", "raw")
        if pretrained and not {"text", "image"} & set(kinds.values()):
            raise InputError(
                f"features is {quoted(features)}, which would name a pretrained encoder, but X has no texts or "
                "images. For numbers and categories, use 'auto' or 'raw'."
            )
        encoders: dict[str, Encoder] = {}
        done = {}
        for name, kind in kinds.items():
            if kind == "image":
                named = pretrained and "text" not in kinds.values()
                encoders[name] = ImageEncoder(features if named else DEFAULT_IMAGE_ENCODER)
            elif kind == "category":
                encoders[name] = Categories.fit(columns.others[name])
            elif pretrained:
                encoders[name] = TextEncoder(features)
            else:
                encoders[name], done[name] = Words.fit_transform(columns.others[name], len(labels))
        featurizer = cls(n_numbers, columns.names, scaler, encoders)
        matrix = featurizer._assemble(columns, device, done)
        if not matrix.shape[1]:
            raise InputError("No usable feature is left: the texts or numbers are all empty, or no category recurs.")
        return featurizer, matrix

    def transform(self, X: Any, device: str) -> Numbers:
        columns = Columns.of(X)
        if holds_texts(X) and len(self.encoders) == 1:
            # A plain list has no name of its own, so it fits a tagger that was trained on any single column.
            columns = replace(columns, others=dict(zip(self.encoders, columns.others.values(), strict=True)))
        matrix = self._assemble(columns, device, {})
        return matrix if self.gain == 1 else matrix * np.float32(self.gain)

    @property
    def columns(self) -> list[str] | None:
        """The names of the columns that are used, if they have names."""
        return None if self.names is None else [*self.names, *self.encoders]

    @property
    def summary(self) -> list[str]:
        numbers = [f"{counted(self.n_numbers, 'numeric column')} {self.scaler.summary}"] if self.scaler else []
        return numbers + [f"{quoted(name)} {encoder.summary}" for name, encoder in self.encoders.items()]

    def _assemble(self, columns: Columns, device: str, done: dict[str, Numbers]) -> Numbers:
        tabular, rich = [], []
        if self.scaler:
            numbers = columns.numbers if self.names is None else columns.numbers_named(self.names)
            if numbers.shape[1] != self.n_numbers:
                raise InputError(
                    f"X has {numbers.shape[1]} features, but anyof is expecting {self.n_numbers} features as input."
                )
            tabular.append(self.scaler.transform(numbers))
        for name, encoder in self.encoders.items():
            if isinstance(encoder, Categories):
                indicators = encoder.transform(columns.column(name))
                tabular.append(indicators.toarray() if len(encoder.values) <= _MOST_DENSE_CATEGORIES else indicators)
            elif isinstance(encoder, Words):
                rich.append(done[name] if name in done else encoder.transform(columns.column(name)))
            else:
                rich.append(encoder.transform(columns.column(name), device))
        if rich and tabular:
            # A text has length 1 in all. A table's columns have that each, and would drown it.
            n_columns = len(tabular) - 1 + self.n_numbers if isinstance(self.scaler, Standardised) else len(tabular)
            tabular = [block / np.float32(n_columns**0.5) for block in tabular]
        blocks = tabular + rich
        if len(blocks) == 1:
            return blocks[0]
        if any(map(sparse.issparse, blocks)):
            return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
        return np.hstack(blocks)


def _kind(name: str, values: pd.Series) -> str:
    """By its name or, for another column, text if most values are different and of several words."""
    if folded(name) in ("text", "image"):
        return folded(name)
    texts = pd.Series(texts_of(values.dropna()[:2000]), dtype=str)
    is_prose = 2 * texts.nunique() > len(texts) and ((texts.str.count(" ") >= 2) | ~texts.str.isascii()).mean() > 0.5
    return "text" if is_prose else "category"
