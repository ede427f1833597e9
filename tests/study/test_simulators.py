from math import ceil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import spelled_out

from anyof.errors import InputError
from anyof.study import blind_groups, published_groups

SHARES = st.sampled_from([0, 0.25, 0.5, 0.75, 1])
# From items without a true label to items without a false one.
Y = np.random.default_rng(0).random((24, 8)) < np.linspace(0, 1, 24)[:, None]


@given(st.integers(1, 4), SHARES, SHARES, st.integers(1, 3), st.integers(0, 4), st.integers(0, 99))
def test_the_published_generator_follows_its_recipe(ng, rc, ic, r, ir, seed):
    answers = published_groups(Y, ng=ng, rc=rc, ic=ic, r=r, ir=ir, random_state=seed)
    for row, said in zip(Y, spelled_out(answers), strict=True):
        true, false = set(np.flatnonzero(row)), set(np.flatnonzero(~row))
        positive = [group for (_, group), answer in said.items() if answer]
        negative = [group for (_, group), answer in said.items() if not answer]
        pool_size, n_ruled_out = ceil(rc * len(true)), ceil(ic * len(false))
        assert [(len(group), group <= false) for group in negative] == [(n_ruled_out, True)] * bool(n_ruled_out)
        counts = [(len(group & true), len(group & false)) for group in positive]
        assert counts == [(min(r, pool_size), min(ir, len(false)))] * ng * bool(pool_size)
        assert len(set().union(*positive) & true) <= pool_size


def test_the_published_generator_favours_no_label_and_repeats_with_its_seed():
    same = np.tile([1, 1, 1, 0, 0, 0], (3000, 1))
    frame = published_groups(same, ng=1, ir=1, random_state=0).to_frame()
    shares = frame[frame["answer"] == "yes"]["labels"].explode().value_counts() / 3000
    np.testing.assert_allclose(shares, [1 / 3] * 6, atol=0.03)
    assert frame.equals(published_groups(same, ng=1, ir=1, random_state=0).to_frame())


@given(st.integers(1, 10), st.integers(1, 8), st.integers(0, 99))
def test_blind_groups_are_answered_correctly_and_do_not_depend_on_the_truth(n_groups, size, seed):
    said, of_other = (spelled_out(blind_groups(y, n_groups=n_groups, size=size, random_state=seed)) for y in (Y, ~Y))
    for row, answers, others in zip(Y, said, of_other, strict=True):
        assert answers.keys() == others.keys()
        assert [len(group) for _, group in answers] == [size] * n_groups
        assert all(answer == row[list(group)].any() for (_, group), answer in answers.items())
        assert len(set().union(*(group for _, group in answers))) >= size * min(n_groups, 8 // size)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: published_groups([[1, np.nan]]), "1 unknown cell"),
        (lambda: published_groups(Y, rc=50), "rc is 50"),
        (lambda: published_groups(Y, ng=0), "ng is 0"),
        (lambda: blind_groups(Y, size=9), "only 8 labels"),
    ],
)
def test_what_cannot_be_simulated_is_refused(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()
