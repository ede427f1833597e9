"""Simulated group answers, made from known labels."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from anyof.answers import Answers, as_answers
from anyof.answers.records import Mask, Records
from anyof.errors import InputError, counted, quoted
from anyof.settings import check_count, checked_rng, is_number


class Setting(NamedTuple):
    """The published generator's five numbers, by the paper's names."""

    ng: int  # positive groups an item
    rc: float  # the share of its true labels that they draw from
    ic: float  # the share of its false labels in its negative group
    r: int  # true labels in a positive group
    ir: int  # false labels in a positive group


def published_groups(
    Y: Any,
    *,
    ng: int = 3,
    rc: float = 0.5,
    ic: float = 0.5,
    r: int = 1,
    ir: int = 2,
    labels: Iterable[str] | None = None,
    random_state: int | None = None,
) -> Answers:
    """Xu and Guo's generator, which builds each item's groups from its true labels.

    An item gets one negative group, of a share `ic` of its false labels, and `ng` positive ones, each of
    `r` labels from a pool of a share `rc` of its true labels and `ir` of its false ones. Shares round up,
    counts are capped at what the item has, and a kind of group that it cannot have is left out. Each
    group has a source of its own, so that one that is drawn twice counts twice.
    """
    check_count("ng", ng)
    check_count("r", r)
    if not isinstance(ir, int | np.integer) or ir < 0:
        raise InputError(f"ir is {quoted(ir)}; expected a whole number from 0.")
    for name, share in {"rc": rc, "ic": ic}.items():
        if not (is_number(share) and 0 <= share <= 1):
            raise InputError(f"{name} is {quoted(share)}; expected a share from 0 to 1.")
    truth, names = complete_labels(Y, labels)
    records = published_records(truth, Setting(ng, rc, ic, r, ir), checked_rng(random_state))
    sources = ["negative", *(f"positive {number}" for number in range(1, ng + 1))]
    return Answers.from_records(records, n_items=len(truth), labels=names, errors=dict.fromkeys(sources, "auto"))


def published_records(truth: Mask, setting: Setting, rng: np.random.Generator) -> Records:
    """The draws come in one order for every setting, so that a seed's settings differ by little but themselves."""
    negative = _some_of(~truth, _rounded_up(setting.ic * (~truth).sum(axis=1)), rng)
    pool = _some_of(truth, _rounded_up(setting.rc * truth.sum(axis=1)), rng)
    has_pool = pool.any(axis=1, keepdims=True)
    positives = [
        (_some_of(pool, setting.r, rng) | _some_of(~truth, setting.ir, rng)) & has_pool for _ in range(setting.ng)
    ]
    members = np.stack([negative, *positives], axis=1)
    item, source = np.nonzero(members.any(axis=2))
    return Records.of(item, source, np.arange(len(item)), source > 0, _as_table(members[item, source]))


def blind_groups(
    Y: Any, *, n_groups: int = 4, size: int = 3, labels: Iterable[str] | None = None, random_state: int | None = None
) -> Answers:
    """`n_groups` questions an item, each on `size` random labels and answered correctly.

    The groups do not depend on the truth, as a real questioner's cannot. They do not overlap until all
    labels have been asked about, and each such round has a source of its own.
    """
    check_count("n_groups", n_groups)
    check_count("size", size)
    (truth, names), rng = complete_labels(Y, labels), checked_rng(random_state)
    if size > len(names):
        raise InputError(f"size is {size}, but there are only {counted(len(names), 'label')}.")
    per_round = len(names) // size
    n_rounds = -(-n_groups // per_round)
    rounds = [rng.random(truth.shape).argsort(axis=1)[:, : per_round * size] for _ in range(n_rounds)]
    members = np.sort(np.hstack(rounds)[:, : n_groups * size].reshape(-1, size))
    item, number = np.divmod(np.arange(len(members)), n_groups)
    starts = size * np.arange(len(members) + 1)
    table = sparse.csr_array((np.ones(members.size, bool), members.ravel(), starts), (len(members), len(names)))
    says = truth[item[:, None], members].any(axis=1)
    records = Records.of(item, number // per_round, np.arange(len(item)), says, table)
    sources = [f"round {number}" for number in range(1, n_rounds + 1)]
    return Answers.from_records(records, n_items=len(truth), labels=names, errors=dict.fromkeys(sources, "auto"))


def complete_labels(Y: Any, labels: Iterable[str] | None = None) -> tuple[Mask, list[str]]:
    """The truth as a matrix, and its labels. Unknown cells are refused, since they would become a no."""
    answers = as_answers(Y, labels)
    cells = answers.to_matrix()
    if n_unknown := int(np.isnan(cells).sum()):
        raise InputError(
            f"The true labels have {counted(n_unknown, 'unknown cell')}; simulated answers need every cell as 1 or 0. "
            "Keep the items that are fully labelled; in a table, (none) says that no label applies."
        )
    return cells == 1, answers.labels


def _rounded_up(amounts: Any) -> Any:
    return np.ceil(amounts - 1e-9).astype(int)  # 0.28 × 25 is a little over 7.


def _some_of(allowed: Mask, counts: Any, rng: np.random.Generator) -> Mask:
    """In each row, `counts` of the allowed cells at random, or all of them if there are fewer."""
    keys = rng.random(allowed.shape) + ~allowed
    last = np.sort(keys)[np.arange(len(keys)), np.clip(counts, 1, keys.shape[1]) - 1]
    return allowed & (keys <= (last * (counts > 0))[:, None])


def _as_table(rows: Mask) -> sparse.csr_array:
    """Several times as fast as SciPy's own way from a dense matrix."""
    starts = np.append(0, np.cumsum(np.count_nonzero(rows, axis=1)))
    return sparse.csr_array((np.ones(starts[-1], bool), np.flatnonzero(rows) % rows.shape[1], starts), rows.shape)
