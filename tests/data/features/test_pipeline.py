import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from anyof.data.features import Featurizer
from anyof.errors import InputError

FRAME = pd.DataFrame({"size": [1, np.nan, 3, 2], "colour": ["red", "Red ", None, None], "flat": 5})


def fitted(X, features="auto"):
    return Featurizer.fit_transform(X, features, ["bug"], "cpu")


def test_numbers_are_standardised_even_far_from_zero():
    X = np.random.default_rng(0).normal([0, 1e9, -3], [1, 1, 1e-6], (50, 3))
    assert_allclose(fitted(X)[1], StandardScaler().fit_transform(X), atol=1e-4)


def test_gaps_are_flagged_and_categories_ignore_case():
    root = 1.5**0.5
    assert_allclose(fitted(FRAME)[1], [[-root, 0, 0, 0, 1], [0, 0, 1, 0, 1], [root, 0, 0, 1, 0], [0, 0, 0, 1, 0]])


def test_columns_are_matched_by_name():
    featurizer, expected = fitted(FRAME)
    shuffled = FRAME[["flat", "colour", "size"]].rename(columns=str.upper).assign(extra=1)
    assert_array_equal(featurizer.transform(shuffled, "cpu"), expected)
    with pytest.raises(InputError, match="trained on 'size', which these items lack"):
        featurizer.transform(FRAME.drop(columns="size"), "cpu")


def test_new_categories_and_values_in_a_flat_column_add_nothing():
    new = pd.DataFrame({"size": [2], "colour": ["teal"], "flat": [1e9]})
    assert not fitted(FRAME)[0].transform(new, "cpu").any()


def test_reserved_and_label_columns_are_dropped():
    leaky = FRAME.assign(id=range(4), labels="bug", Bug=[1, 0, 1, 0], seconds=2.0)
    assert fitted(leaky)[0].columns == ["size", "flat", "colour"]


def test_counts_get_tf_idf_whether_dense_or_sparse():
    counts = np.random.default_rng(0).poisson(0.1, (40, 200))
    from_dense, from_sparse = fitted(counts)[1], fitted(sparse.coo_matrix(counts))[1]
    assert_array_equal(from_dense.toarray(), from_sparse.toarray())
    assert_allclose(np.linalg.norm(from_dense.toarray(), axis=1), 1, atol=1e-5)


def test_the_callers_data_is_not_changed():
    X = sparse.csr_array(np.random.default_rng(0).poisson(0.1, (40, 200)).astype(np.float32))
    X.data[0] = 0
    before = X.data.copy()
    fitted(X)
    assert_array_equal(X.data, before)


@pytest.mark.parametrize(
    ("seen", "like", "unlike"),
    [
        ("The printer is broken", "PRINTERS!", "keyboard"),
        ("打印机坏了", "我的打印机", "键盘"),
        ("プリンターが壊れた", "プリンターです", "鍵盤"),
        ("เครื่องพิมพ์เสีย", "พิมพ์", "จาน"),
        ("किताब अच्छी है", "किताब", "काँटा"),
        ("الطابعة معطلة", "الطابعة", "لوحة"),
        ("Принтер сломался", "принтеры", "мышь"),
        ("café C# 🔥", "cafe\u0301", "c"),
    ],
)
def test_texts_in_any_script_share_terms_with_their_like(seen, like, unlike):
    featurizer, features = fitted([seen, ""])
    assert (featurizer.transform([like, unlike, None], "cpu") @ features[[0]].T).toarray().ravel().astype(
        bool
    ).tolist() == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("X", "features", "message"),
    [
        ("one text", "auto", r"Try \[X\]"),
        ([1.0, 2.0], "auto", "Reshape"),
        ([[np.inf]], "auto", "infinity"),
        ([[np.nan]], "raw", "features='auto' for gaps"),
        (["a text"], "raw", "needs numbers"),
        ([[1.0]], "standard", "no texts or images"),
        (["", ""], "auto", "No usable feature"),
    ],
)
def test_unusable_features_are_refused(X, features, message):
    with pytest.raises(InputError, match=message):
        fitted(X, features)
