"""The review queue: the answers most likely wrong, and the tags most likely missing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from anyof.answers import Answers, as_answers
from anyof.answers.records import Says
from anyof.estimators import Tagger
from anyof.estimators.tagger import CrossFit
from anyof.learning.evidence import Evidence
from anyof.learning.likelihood import Likelihood
from anyof.learning.rates import LOG_NEVER_AT_WORD
from anyof.settings import check_count

MISSING, WRONG = "missing", "wrong"


def review(X: Any, y: Any, *, top: int = 100, tagger: Tagger | None = None) -> pd.DataFrame:
    """The `top` likeliest mistakes of each kind in the answers `y`, the likeliest first.

    The columns are item, labels, problem ("missing": the answers say no; "wrong": they say yes), doubt (the
    probability that they are mistaken) and said (who said what). Each item is judged by a model that never saw
    it. `tagger` gives the settings; it need not be fitted, and is not changed. X may be None for a crowd.
    """
    check_count("top", top)
    answers = as_answers(y)
    # A source at its word could never be doubted.
    answers = answers.with_errors({name: "both" for name, errors in answers.errors.items() if errors == "auto"})
    found = []
    for part in (tagger or Tagger(random_state=0)).cross_fit(X, answers):
        found += [_likeliest(doubts, top) for doubts in _doubts(part, top)]
    queue = _likeliest(pd.concat(found), top).reset_index(drop=True)
    said, names = _said(answers, queue), np.array(answers.labels, object)
    return queue.assign(labels=[names[group].tolist() for group in queue["labels"]], said=said)


def _likeliest(doubts: pd.DataFrame, top: int) -> pd.DataFrame:
    return doubts.sort_values(["doubt", "item"], ascending=[False, True]).groupby("problem").head(top)


def _doubts(part: CrossFit, top: int) -> Iterator[pd.DataFrame]:
    """A tag is a cell whose answers, weighed by their sources' rates, favour yes. Trusted cells are left out."""
    rows, answers, records = part.rows, part.supervision.answers, part.supervision.answers.records
    evidence = Evidence.of(answers, part.supervision.rates)
    _, gradient, groups_on = Likelihood(evidence, part.supervision.device)(part.logits)
    posterior = (part.logits.sigmoid() - gradient).clamp(0, 1).cpu().numpy()
    is_trusted = answers.is_trusted[records.source]
    is_open = ~answers.with_records(records[is_trusted]).spoken_of()
    is_tag, is_said = part.supervision.cells.ones.toarray() > 0, answers.spoken_of()
    for problem, among, doubt in ((MISSING, is_said & ~is_tag, posterior), (WRONG, is_tag, 1 - posterior)):
        places = np.flatnonzero(among & is_open & (doubt > 0))
        places = places[np.argpartition(-doubt.take(places), top)[:top]] if len(places) > top else places
        item, label = np.divmod(places, answers.shape[1])
        yield _rows(rows[item], list(label[:, None]), problem, doubt.take(places))

    incidence, doubt = evidence.incidence, 1 - groups_on.cpu().numpy()
    members, label = incidence.group_cells, incidence.cells % answers.shape[1]
    is_loose_yes = (np.diff(evidence.group_factors)[:, 0] > 0) & (members @ is_tag.take(incidence.cells) == 0)
    is_loose_yes &= (evidence.group_factors[:, 0] > LOG_NEVER_AT_WORD) & (members @ is_open.take(incidence.cells) > 0)
    groups = np.flatnonzero(is_loose_yes)[np.argsort(-doubt[is_loose_yes])[:top]]
    labels = [label[members.indices[members.indptr[group] : members.indptr[group + 1]]] for group in groups]
    yield _rows(rows[incidence.group_item[groups]], labels, WRONG, doubt[groups])


def _rows(items: np.ndarray, groups: list[np.ndarray], problem: str, doubt: np.ndarray) -> pd.DataFrame:
    columns = {"item": items, "labels": pd.Series(groups, dtype=object), "problem": problem}
    return pd.DataFrame(columns | {"doubt": doubt.astype(float)})


def _said(answers: Answers, queue: pd.DataFrame) -> list[str]:
    """For each row, the sources that spoke of its labels, as in "yes: ana; no: ben, cy"."""
    records, names = answers.records.of_items(queue["item"].to_numpy()), np.array(list(answers.errors), object)
    sizes = queue["labels"].map(len).to_numpy(int)
    first = np.array([group[0] for group in queue["labels"]], int)
    is_yes, is_inside = records.says == Says.YES, records.groups[records.group, first[records.item]]
    spoke = records[is_inside & ((records.sizes == sizes[records.item]) | (~is_yes & (sizes == 1)[records.item]))]
    words: list[dict[str, bool]] = [{} for _ in sizes]
    # A tick comes after its checklist's "rest: no", and replaces it.
    for row, name, says in zip(spoke.item.tolist(), names[spoke.source], spoke.says == Says.YES, strict=True):
        words[row][name] = says
    return [
        "; ".join(
            f"{word}: {', '.join(who)}"
            for word, side in (("yes", True), ("no", False))
            if (who := [name for name, says in said.items() if says == side])
        )
        for said in words
    ]
