import pytest
from hypothesis import given
from hypothesis import strategies as st

from anyof.data.label_cells import CellError, join_labels, split_cells


@pytest.mark.parametrize(
    "cell", ["a|b", " a | b |", "a, b", "a,b", "a; b", "a\nb", '["a","b"]', "['a' 'b']", "{'a', 'b'}"]
)
def test_every_way_to_type_two_labels(cell):
    assert split_cells(["a", "b", cell])[0][cell] == ["a", "b"]
    assert split_cells([cell], known=["a", "b"])[0][cell] == ["a", "b"]


def test_a_comma_stays_in_a_name_where_bars_part_the_labels_or_the_name_is_known():
    assert split_cells(["a|b", "food, drink"])[0]["food, drink"] == ["food, drink"]
    assert split_cells(["food, drink; a"], ["a", "food, drink"])[0] == {"food, drink; a": ["food, drink", "a"]}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["x", "food, drink"], "may be one label, or 2"),
        (["a|b", "a, b"], "may be one label, or 2"),
        (["[a, b]"], "not a list of quoted names"),
        (["a|(none)"], "beside other labels"),
    ],
)
def test_an_ambiguous_cell_is_not_guessed(cells, message):
    with pytest.raises(CellError, match=message):
        split_cells(cells)


@given(st.lists(st.text("ab|,;[]{}\"' (none)1:", min_size=1).map(str.strip).filter(bool), max_size=3, unique=True))
def test_joined_labels_read_back(labels):
    cell = join_labels(labels)
    assert split_cells([cell], labels)[0][cell] == labels
