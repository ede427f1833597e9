"""A first guess at which labels apply to a text: those whose names, or descriptions, it mentions."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from anyof.data.features.text import count_terms

_DESCRIPTION_WEIGHT = 0.6


def mentions(texts: pd.Series, labels: Sequence[str], descriptions: Mapping[str, str]) -> sparse.csr_array:
    """(texts, labels): the share of a name or a description that a text holds, rare terms counting most."""
    wordings = pd.Series([*labels, *(descriptions.get(label, "") for label in labels)], dtype=object)
    wanted, vocabulary = count_terms(wordings)
    found = (count_terms(texts, vocabulary)[0] > 0).astype(np.float32)
    n_texts = found.sum(axis=0)
    # A term that no text holds, or that many labels share, cannot point to one of them.
    rarity = np.log((len(texts) + 1) / (n_texts + 1)) * (n_texts > 0) / np.sqrt((wanted > 0).sum(axis=0))
    weights = sparse.csr_array((wanted > 0) * rarity[None])
    # So that a label called "other" or "not sure" does not match in full on a common word.
    totals = np.maximum(weights.sum(axis=1), np.log(len(texts) + 1) / 3)
    shares = (found @ sparse.csr_array(weights / totals[:, None]).T).tocsc()
    by_name, by_description = shares[:, : len(labels)], shares[:, len(labels) :].sqrt()
    return sparse.csr_array(by_name.maximum(_DESCRIPTION_WEIGHT * by_description), dtype=np.float32)
