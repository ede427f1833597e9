import math

import pytest

from anyof.learning.gsmll.search import search_pace


def bowl(step, decay):
    """Lowest at these powers of ten. A step size 1,000 times the best diverges."""

    def loss(pace):
        too_far = math.log10(pace.step_size) - step
        return math.nan if too_far > 3 else 1 + too_far**2 + (math.log10(pace.weight_decay) - decay) ** 2

    return lambda paces: list(map(loss, paces))


@pytest.mark.parametrize(
    ("lowest", "expected"), [((-6, -3), (1e-6, 1e-3)), ((0, -7), (1, 1e-7)), ((9, -20), (1e5, 1e-10))]
)
def test_the_walk_finds_the_best_pace_within_the_published_range(lowest, expected):
    best, tried = search_pace(bowl(*lowest), "sgd", None, None)
    assert best == expected
    assert len(tried) < 40


def test_what_is_given_is_held_fixed():
    assert search_pace(bowl(0, -1), "sgd", 0.05, None)[0] == (0.05, 0.1)
    assert search_pace(bowl(0, -1), "sgd", 0.05, 0.003) == ((0.05, 0.003), {})
