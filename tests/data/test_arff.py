import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from anyof.data import read_dataset
from anyof.errors import InputError

LABELS = "@attribute 'it\\'s a' {0,1}\n@ATTRIBUTE b { 0, 1 }\n"
FEATURES = "@attribute x numeric\n% a comment\n@attribute colour {red,'dark, blue'}\n"
XML = '<labels xmlns="http://mulan.sourceforge.net/labels"><label name="it\'s a"><label name="b"/></label></labels>'
FIRST = f"{LABELS}{FEATURES}@data\n1,0,2.5,red\n\n?, 1, ?, 'dark, blue'\n"
LAST = f"{FEATURES}{LABELS}@data\n2.5,red,1,0\n?,'dark, blue',?,1\n"
SPARSE = f"{FEATURES}{LABELS}@data\n{{0 2.5,2 1}}\n{{0 ?, 1 'dark, blue', 2 ?, 3 1}}\n"


@pytest.mark.parametrize(
    ("relation", "body", "xml"),
    [("'x: -C 2'", FIRST, False), ("'x: -C -2'", LAST, False), ("x", SPARSE, True), ("'stale: -C 2'", LAST, True)],
    ids=["meka", "meka from the end", "mulan sparse", "xml before -C"],
)
def test_every_dialect_gives_the_same_data(relation, body, xml, write):
    if xml:
        write("set.xml", XML)
    dataset = read_dataset(write("set-train.arff", f"@relation {relation}\n{body}"))
    assert dataset.answers.labels == ["it's a", "b"]
    assert_array_equal(dataset.answers.to_matrix(), [[1, 0], [np.nan, 1]])
    assert sparse.issparse(dataset.X.numbers) == (body == SPARSE)
    assert_array_equal(dataset.X.column("x"), [2.5, np.nan])
    assert dataset.X.column("colour").tolist() == ["red", "dark, blue"]


def test_a_sparse_entry_left_out_is_the_first_value(write):
    content = "@relation 'x -C 1'\n@attribute a {1,0}\n@attribute x real\n@data\n{}\n{0 0}\n"
    assert_array_equal(read_dataset(write("a.arff", content)).answers.to_matrix(), [[1], [0]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"@relation x\n{FIRST}", "does not say which attributes are labels"),
        (f"@relation '-C 2'\n{LAST}", "not a multi-label one"),
        (f"@relation '-C 2'\n{FIRST}1,0\n", "line 11: 2 values for 4 attributes"),
        (f"@relation '-C 2'\n{FIRST}1,0,abc,red\n", "line 11: got 'abc'"),
        (f"@relation '-C -2'\n{SPARSE}{{9 1}}\n", "there is no attribute 9"),
        (f"@relation '-C -2'\n{SPARSE}{{0 1, 2\n", "line 10"),
        (f"@relation '-C 2'\n{LABELS}", "no @data line"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_broken_file_is_refused_with_its_place(content, message, write):
    with pytest.raises(InputError, match=message):
        read_dataset(write("a.arff", content))
