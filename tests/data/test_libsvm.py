import pytest
from numpy.testing import assert_array_equal

from anyof.data import read_dataset
from anyof.errors import InputError

ROWS = "0,2 0:0.5 3:1\n 1:2\n1 2:-1\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.svm", ROWS), ("a.txt", "3 4 3\n" + ROWS), ("a.txt", ROWS.replace("\n", "\r").replace(",", ", "))],
)
def test_with_or_without_a_header(name, content, write):
    dataset = read_dataset(write(name, content))
    assert_array_equal(dataset.X.toarray(), [[0.5, 0, 0, 1], [0, 2, 0, 0], [0, 0, -1, 0]])
    assert_array_equal(dataset.answers.to_matrix(), [[1, 0, 1], [0, 0, 0], [0, 1, 0]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("4 4 3\n" + ROWS, "cut short"),
        ("3 4 9000000000\n" + ROWS, "the limits are"),
        ("-1 1:1\n", "the label -1"),
        ("a 1:1\n", "not LIBSVM"),
    ],
)
def test_a_broken_file_is_refused(content, message, write):
    with pytest.raises(InputError, match=message):
        read_dataset(write("a.svm", content))
