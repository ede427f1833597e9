"""`plan`: the questions that are worth most for their seconds."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
import torch
from sklearn.utils import indexable

from anyof.answers import Answers, as_answers
from anyof.answers.questions import KINDS, Origin, Plan, Question
from anyof.answers.records import ChosenBy, Ints
from anyof.answers.taxonomy import Taxonomy
from anyof.asking.cost import GLANCE, Cost
from anyof.asking.hints import hints_for, is_guide
from anyof.asking.nodes import NodeVisits
from anyof.asking.pools import HELD_OUT, free_and_reserved, sampled_pool
from anyof.asking.prospects import Appraiser, Prospects
from anyof.asking.visits import Ask, Rules, Visits
from anyof.errors import InputError, InputTypeError, listed, quoted
from anyof.estimators.checks import check_same_items
from anyof.learning.task import chunks
from anyof.settings import check_choice, check_count, check_range, checked_rng

# A large pool is sampled down to the first number of cells, and its most promising items to the second.
_CELLS_SCANNED, _CELLS_COMPARED = 2**25, 2**22
_ITEMS_SCANNED = 20_000
# Lists are made as long as this many budgets would justify, so that an item is not opened again and again.
_LOOKAHEAD = 2.5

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
    held_out: float = HELD_OUT,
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
    _check_inputs(X, answers, tagger, taxonomy)
    rules = _checked_rules(seconds, cost, kinds, n_labels if longest is None else longest)
    check_range("held_out", held_out, 0, 1)

    whole = _whole_list(rules, n_labels)
    whole_seconds = cost.item + sum(ask.seconds for ask in whole)
    is_free, reserved = free_and_reserved(answers, exclude, held_out * bool(whole))
    n_held_out = int(min(held_out * seconds / whole_seconds + rng.random(), seconds / whole_seconds)) if whole else 0

    hints = hints_for(hints, X, answers, taxonomy)
    appraiser = Appraiser(X, answers, tagger, source or "default", hints, rng)
    most_visits = int(min(n_items, seconds / cost.of_list(1))) + 1
    pool = sampled_pool(answers, is_free, max(min(_CELLS_SCANNED // n_labels, _ITEMS_SCANNED), 4 * most_visits), rng)

    def visits() -> Iterator[Visit]:
        yield from ((item, ChosenBy.CHANCE, whole) for item in reserved[:n_held_out].tolist())
        rest = pool
        if tagger is None and whole and whole_seconds <= seconds and not is_guide(hints, pool):
            is_new = ~answers.answered[pool]
            yield from ((item, ChosenBy.PLANNER, whole) for item in pool[is_new].tolist())
            rest = pool[~is_new]
        if len(rest):
            prospects = _shortlist(appraiser, rest, n_labels, max(_CELLS_COMPARED // n_labels, 2 * most_visits))
            yield from _by_value(prospects, rules, taxonomy, answers.labels)
        yield from ((item, ChosenBy.CHANCE, whole) for item in reserved[n_held_out:].tolist())

    return _within_budget(visits(), rules, Origin(n_items, tuple(answers.labels), source), rng)


def _check_inputs(X: Any, answers: Answers, tagger: Any, taxonomy: Taxonomy | None) -> None:
    if X is not None:
        check_same_items(X.shape[0] if hasattr(X, "shape") else len(X), answers)
    if tagger is not None and (X is None or not hasattr(tagger, "predict_proba")):
        raise InputTypeError(
            f"tagger is {quoted(tagger)}; expected None, or one with predict_proba and the items as X."
        )
    if taxonomy and (odd := set(taxonomy.labels).difference(answers.labels)):
        raise InputError(f"The taxonomy has {listed(sorted(odd))}, which the answers lack. Give both the same labels.")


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


def _within_budget(visits: Iterable[Visit], rules: Rules, origin: Origin, rng: np.random.Generator) -> Plan:
    """The visits that fit, until a few in a row do not. Held-out lists go to random places among the others."""
    kept, left, n_misfits = [], rules.budget + 1e-6, 0
    for item, chosen_by, asks in visits:
        times = [ask.seconds + rules.cost.item * (at == 0) for at, ask in enumerate(asks)]
        if sum(times) > left:
            if (n_misfits := n_misfits + 1) > 20:
                break
            continue
        left, n_misfits = left - sum(times), 0
        names = [tuple(origin.labels[label] for label in ask.labels) for ask in asks]
        kept.append(
            [
                Question(item, ask.kind, shown, ask.node, time, chosen_by, origin)
                for ask, shown, time in zip(asks, names, times, strict=True)
            ]
        )
    places = [rng.uniform(0, len(kept)) if run[0].chosen_by == ChosenBy.CHANCE else at for at, run in enumerate(kept)]
    return Plan((question for at in np.argsort(places) for question in kept[at]), origin)
