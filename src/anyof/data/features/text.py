"""TF-IDF of words, their stems and word pairs, in any script."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
import regex
from scipy import sparse
lazy from sklearn.feature_extraction.text import CountVectorizer

from anyof.data.features.numbers import Weighted

# Scripts that put no spaces between words, or (Hangul) glue particles to them. Each character is a token,
# so that pairs of tokens stand in for words.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]"
# Marks belong to words: the usual \w+ of `re` would cut Hindi or Tamil at every vowel sign.
_TOKEN = regex.compile(
    rf"{_UNSPACED}\p{{M}}*|[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]+(?:\+\+|#)?|[\p{{So}}\p{{Sc}}!?]", regex.V1
)
# The same rule for plain ASCII, which `re` matches several times faster.
_ASCII_TOKEN = re.compile(r"[a-z0-9]+(?:\+\+|#)?|[$!?]")
# A word's first letters stand in for its stem, in any language that inflects at the end.
_STEM_LENGTH = 5

_MOST_TERMS, _FEWEST_TERMS, _MOST_WEIGHTS = 30_000, 5_000, 2 * 10**7
# In a small collection even a word seen once is worth its column.
_SMALL_COLLECTION = 1000


def terms(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).casefold()
    tokens = _ASCII_TOKEN.findall(text) if text.isascii() else _TOKEN.findall(text)
    stems = [token[:_STEM_LENGTH] + "-" for token in tokens if len(token) >= _STEM_LENGTH]
    return [*tokens, *stems, *map(" ".join, pairwise(tokens))]


def texts_of(column: pd.Series) -> list[str]:
    return column.astype(str).fillna("").tolist()


@dataclass(frozen=True)
class Words:
    vocabulary: list[str]
    weights: Weighted

    @property
    def summary(self) -> str:
        return f"as text, by TF-IDF of {len(self.vocabulary):,} terms"

    @classmethod
    def fit_transform(cls, column: pd.Series, n_labels: int) -> tuple[Words, sparse.csr_array]:
        """Keep the terms that occur in the most texts, as many as a model of `n_labels` can afford."""
        counts, found = count_terms(column)
        n_texts = np.bincount(counts.indices, minlength=len(found))
        most = np.clip(_MOST_WEIGHTS // n_labels, _FEWEST_TERMS, _MOST_TERMS)
        kept = np.argsort(-n_texts, kind="stable")[:most]
        kept = kept[n_texts[kept] > (len(column) >= _SMALL_COLLECTION)]
        counts = counts[:, kept]
        weights = Weighted.fit(counts, counts=True)
        return cls([found[index] for index in kept], weights), weights.transform(counts)

    def transform(self, column: pd.Series) -> sparse.csr_array:
        return self.weights.transform(count_terms(column, self.vocabulary)[0])


def count_terms(column: pd.Series, vocabulary: list[str] | None = None) -> tuple[sparse.csr_array, list[str]]:
    """How often each term occurs in each text, and the terms. Without a vocabulary, all that are met."""

    texts = texts_of(column)
    if vocabulary == [] or (vocabulary is None and not any(map(terms, texts))):
        return sparse.csr_array((len(texts), 0), dtype=np.float32), []
    counter = CountVectorizer(analyzer=terms, vocabulary=vocabulary, dtype=np.float32)
    counts = sparse.csr_array(counter.fit_transform(texts))
    return counts, vocabulary or counter.get_feature_names_out().tolist()
