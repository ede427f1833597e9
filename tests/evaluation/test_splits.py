import numpy as np
import pytest

from anyof import Answers
from anyof.errors import InputError
from anyof.evaluation import stratified_folds, stratified_split


@pytest.mark.parametrize("seed", range(8))
def test_folds_partition_the_items_and_share_out_rare_labels(seed):
    rng = np.random.default_rng(seed)
    Y = rng.random((503, 12)) < np.geomspace(0.015, 0.4, 12)
    folds = stratified_folds(Y, 5, random_state=seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(503))
    assert {len(test) for _, test in folds} == {100, 101}
    assert all(len(np.union1d(train, test)) == len(train) + len(test) == 503 for train, test in folds)
    counts = np.array([Y[test].sum(axis=0) for _, test in folds])
    assert np.ptp(counts[:, :6], axis=0).max() <= 2


def test_a_split_repeats_with_its_seed_and_works_on_groups():
    answers = Answers.from_groups(range(50), [["a", "b"]] * 50, [True] * 50, n_items=50)
    first, again, other = (stratified_split(answers, 0.3, random_state=seed)[1].tolist() for seed in (1, 1, 2))
    assert first == again != other
    assert len(first) == 15


@pytest.mark.parametrize("test_size", [0, 1, 0.01, 20])
def test_a_split_with_an_empty_side_is_refused(test_size):
    with pytest.raises(InputError, match="test_size"):
        stratified_split(np.eye(5), test_size)
