"""`plan`: the questions that are worth most for their seconds."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
import torch
from scipy import sparse
from sklearn.utils import indexable

from anyof.answers import Answers, as_answers, parsing
from anyof.answers.questions import KINDS, Plan, Question, Setting
from anyof.answers.records import ChosenBy, Ints, Mask, Says
from anyof.answers.taxonomy import Taxonomy
from anyof.asking.cost import GLANCE, Cost
from anyof.asking.names import mentions
from anyof.asking.nodes import NodeVisits
from anyof.asking.prospects import Appraiser, Hints, Prospects
from anyof.asking.visits import Ask, Rules, Visits
from anyof.data.features.columns import Columns, holds_texts
from anyof.errors import InputError, InputTypeError, listed, quoted
from anyof.estimators.checks import check_same_items
from anyof.learning.task import chunks
from anyof.settings import check_choice, check_count, check_range, checked_rng

# A large pool is sampled down to the first number of cells, and its most promising items to the second.
_CELLS_SCANNED, _CELLS_COMPARED = 2**25, 2**22
_ITEMS_SCANNED = 20_000
# Lists are made as long as this many budgets would justify, so that an item is not opened again and again.
_LOOKAHEAD = 2.5
_MOST_RESERVED = 2000
# Without a tagger, hints are a guide if this share of the items has one.
_ENOUGH_HINTS = 0.2

Visit = tuple[int, ChosenBy, list[Ask]]


def plan(
    X: Any,
    answers: Any,
    *,
    seconds: float,
    tagger: Any = None,
    cost: Cost = GLANCE,
    kinds: Collection[str] = KINDS,
    source: str | None = None,
    exclude: Iterable[int | Question] = (),
    longest: int | None = None,
    taxonomy: Taxonomy | None = None,
    hints: Any = None,
    held_out: float = 0.05,
    random_state: Any = None,
) -> Plan:
    """Questions whose expected time fits into `seconds`, the best first and each item's together.

    Parameters
    ----------
    tagger : None, or anything with `predict_proba`
        Refit it between plans. Without one, questions follow the labels' names in the texts, or are whole lists.
    kinds : some of "any", "find" and "tick"
    source : who will answer. It is never asked the same twice, but may check a source that errs.
    exclude : items to leave alone, or the questions that are still out on them
    longest : the most labels that one question may list
    taxonomy : nodes to ask about by name, and descriptions of the labels
    hints : (items, labels) from 0 to 1, of where to look first; by default, which labels' names each text mentions
    held_out : the share of the time for whole lists on random items, which are scored and never trained on
    """
    answers, rng = as_answers(answers), checked_rng(random_state)
    (X,), (n_items, n_labels) = indexable(X), answers.shape
    if X is not None:
        check_same_items(X.shape[0] if hasattr(X, "shape") else len(X), answers)
    rules = _checked_rules(seconds, cost, kinds, n_labels if longest is None else longest)
    check_range("held_out", held_out, 0, 1)
    if tagger is not None and (X is None or not hasattr(tagger, "predict_proba")):
        raise InputTypeError(
            f"tagger is {quoted(tagger)}; expected None, or one with predict_proba and the items as X."
        )
    if taxonomy and (odd := set(taxonomy.labels).difference(answers.labels)):
        raise InputError(f"The taxonomy has {listed(sorted(odd))}, which the answers lack. Give both the same labels.")
    is_free = np.ones(n_items, bool)
    is_free[
        parsing.parse_items([entry.item if isinstance(entry, Question) else entry for entry in exclude], n_items)
    ] = False
    is_free &= ~answers.held_out_items

    whole = _whole_list(rules, n_labels)
    whole_seconds = cost.item + sum(ask.seconds for ask in whole)
    # The reserve runs out once half the time of ticking every list is spent, long after planning has stopped paying.
    reserved = _reserved(n_items, held_out / 2 * bool(whole))
    reserved = reserved[(is_free & ~answers.answered)[reserved]]
    is_free[reserved] = False
    n_held_out = int(min(held_out * seconds / whole_seconds + rng.random(), seconds / whole_seconds)) if whole else 0

    hints = _hints(hints, X, answers, taxonomy)
    appraiser = Appraiser(X, answers, tagger, source or "default", hints, rng)
    most_visits = int(min(n_items, seconds / cost.of_list(1))) + 1
    pool = _pool(answers, is_free, max(min(_CELLS_SCANNED // n_labels, _ITEMS_SCANNED), 4 * most_visits), rng)

    def visits() -> Iterator[Visit]:
        yield from ((item, ChosenBy.CHANCE, whole) for item in reserved[:n_held_out].tolist())
        rest = pool
        if tagger is None and whole and whole_seconds <= seconds and not _is_guide(hints, pool):
            is_new = ~answers.answered[pool]
            yield from ((item, ChosenBy.PLANNER, whole) for item in pool[is_new].tolist())
            rest = pool[~is_new]
        if len(rest):
            prospects = _shortlist(appraiser, rest, n_labels, max(_CELLS_COMPARED // n_labels, 2 * most_visits))
            yield from _by_value(prospects, rules, taxonomy, answers.labels)
        yield from ((item, ChosenBy.CHANCE, whole) for item in reserved[n_held_out:].tolist())

    return _within_budget(visits(), rules, Setting(n_items, tuple(answers.labels), source), rng)


def _checked_rules(seconds: Any, cost: Any, kinds: Any, longest: Any) -> Rules:
    check_range("seconds", seconds, 0, 1e12)
    check_count("longest", longest)
    if not isinstance(cost, Cost):
        raise InputTypeError(f"cost is {quoted(cost)}; expected Cost(item=1.0, question=0.5, label=0.3) or the like.")
    kinds = [kinds] if isinstance(kinds, str) else list(kinds)
    for kind in kinds or [None]:
        check_choice("A kind of question", kind, KINDS)
    return Rules(cost, kinds, longest, seconds)


def _whole_list(rules: Rules, n_labels: int) -> list[Ask]:
    parts = [list(range(start, min(start + rules.longest, n_labels))) for start in range(0, n_labels, rules.longest)]
    asks = [Ask("tick", part, rules.cost.question + rules.cost.label * len(part)) for part in parts]
    return asks * ("tick" in rules.kinds)


def _reserved(n_items: int, share: float) -> Ints:
    """The items kept for held-out lists, in order. They are the same in every plan, and when items are added.

    Drawn from what the planner has left, they would be the dull ones, and no fair sample.
    """
    draws = np.random.default_rng(0).random(n_items)
    items = np.flatnonzero(draws < share)
    return items[np.argsort(draws[items])][:_MOST_RESERVED]


def _pool(answers: Answers, is_free: Mask, most: int, rng: np.random.Generator) -> Ints:
    """A sample in random order, which has room for the yeses on groups that wait to be followed up."""
    records = answers.records
    has_group_yes = np.bincount(records.item, (records.says == Says.YES) & (records.sizes > 1), len(answers)) > 0
    items = rng.permutation(np.flatnonzero(is_free))
    is_kept = has_group_yes[items] & (np.cumsum(has_group_yes[items]) <= most // 2)
    return items[is_kept | (np.cumsum(~is_kept) <= most - is_kept.sum())]


def _hints(given: Any, X: Any, answers: Answers, taxonomy: Taxonomy | None) -> Hints | None:
    if given is not None:
        table = sparse.csr_array(given, dtype=np.float32)
        if table.shape != answers.shape or not 0 <= table.min() <= table.max() <= 1:
            raise InputError(f"hints has shape {table.shape}; expected {answers.shape}, with numbers from 0 to 1.")
        return lambda items: table[items]
    if (
        not (holds_texts(X) or "text" in getattr(X, "columns", ()))
        or (texts := Columns.of(X).others.get("text")) is None
    ):
        return None
    return lambda items: mentions(texts.iloc[items], answers.labels, taxonomy.descriptions if taxonomy else {})


def _is_guide(hints: Hints | None, pool: Ints) -> bool:
    return bool(hints and len(pool) and (hints(pool[:500]).max(axis=1).toarray() > 0.5).mean() >= _ENOUGH_HINTS)


def _shortlist(appraiser: Appraiser, items: Ints, n_labels: int, most: int) -> Prospects:
    parts = []
    for rows in chunks(len(items), n_labels):
        prospects = appraiser(items[rows])
        # The norm lies between the best label's value, which a short list gets, and the sum, which a whole one does.
        promise = torch.linalg.vector_norm(prospects.values, dim=1)
        parts.append(prospects[promise.topk(min(len(promise), -(-most * len(promise) // len(items)))).indices])
    return Prospects.chain(parts)


def _by_value(prospects: Prospects, rules: Rules, taxonomy: Taxonomy | None, labels: list[str]) -> Iterator[Visit]:
    visits = Visits(prospects, rules)
    rate = visits.rate_for(_LOOKAHEAD * rules.budget)
    gains, options = visits.best(rate)
    yields = (visits.values / visits.prices).gather(1, options[:, None])[:, 0]
    by_node = torch.zeros(len(gains), dtype=torch.bool)
    if taxonomy and taxonomy.nodes and "any" in rules.kinds:
        nodes = NodeVisits(prospects, visits.scale, taxonomy, labels, rules, rate)
        by_node = nodes.gains > gains
        yields = torch.where(by_node, nodes.values / nodes.prices, yields)
    for row in yields.argsort(descending=True, stable=True)[: int((yields > 0).sum())].tolist():
        asks = nodes.asks(row) if by_node[row] else visits.asks(row, int(options[row]))
        yield int(prospects.items[row]), ChosenBy.PLANNER, list(asks)


def _within_budget(visits: Iterable[Visit], rules: Rules, setting: Setting, rng: np.random.Generator) -> Plan:
    """The visits that fit, until a few in a row do not. Held-out lists go to random places among the others."""
    kept, left, n_misfits = [], rules.budget + 1e-6, 0
    for item, chosen_by, asks in visits:
        times = [ask.seconds + rules.cost.item * (at == 0) for at, ask in enumerate(asks)]
        if sum(times) > left:
            if (n_misfits := n_misfits + 1) > 20:
                break
            continue
        left, n_misfits = left - sum(times), 0
        names = [tuple(setting.labels[label] for label in ask.labels) for ask in asks]
        kept.append(
            [
                Question(item, ask.kind, shown, ask.node, time, chosen_by, setting)
                for ask, shown, time in zip(asks, names, times, strict=True)
            ]
        )
    places = [rng.uniform(0, len(kept)) if run[0].chosen_by == ChosenBy.CHANCE else at for at, run in enumerate(kept)]
    return Plan((question for at in np.argsort(places) for question in kept[at]), setting)
