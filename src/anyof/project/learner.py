"""Refitting a project's tagger, and planning its next questions."""

import json
import warnings
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from anyof.answers import Answers, Question
from anyof.answers.records import ChosenBy, Says
from anyof.asking import plan
from anyof.asking.cost import Cost, efforts
from anyof.asking.names import mentions
from anyof.data.features import Featurizer
from anyof.errors import AnyofWarning
from anyof.estimators import Tagger
from anyof.learning.held_out import FEWEST_ITEMS
from anyof.project import entries
from anyof.project.desk import Desk
from anyof.project.items import read_items
from anyof.project.project import TAGGER, Project
from anyof.reports.curve import has_curve, learning_curve
from anyof.reports.queue import review

# The share of the questions that repeat an answer for a second opinion, without which no error rate could be learned.
_REPEATS = 0.05
_TIMED_ANSWERS, _REVIEW_ROWS, _FEWEST_YESES = 5000, 10, 10


class Learner:
    """Turns the items into features once, and goes on from its last fit."""

    def __init__(self, project: Project, seed: int | None = None) -> None:
        self._project, self._store, self._rng = project, project.store, np.random.default_rng(seed)
        with self._store.transaction(writes=False):
            (self._ids, columns), self._taxonomy = read_items(self._store, project.folder), project.taxonomy
        labels = self._taxonomy.labels
        self._featurizer, self._X = Featurizer.fit_transform(columns, self._store.get("features"), labels, "cpu")
        self._hints = mentions(columns["text"], labels, self._taxonomy.descriptions) if "text" in columns else None
        self._tagger = Tagger(
            "linear" if sparse.issparse(self._X) else "auto", features="raw", random_state=0, warm_start=True
        )
        self.answers, self.last_answer = Answers(n_items=len(self._ids), labels=labels), 0

    def is_current(self) -> bool:
        """Whether the project still has the items and labels that this was made for."""
        return self._project.n_items == len(self._ids) and vars(self._project.taxonomy) == vars(self._taxonomy)

    def refit(self) -> None:
        """Also refits the costs, and saves the tagger in the project's folder."""
        with self._store.transaction(writes=False):
            self.last_answer = self._store.value("SELECT coalesce(max(id), 0) FROM answers")
            self.answers = self._project.answers()
            timed = entries.standing(self._store, "seconds NOT NULL AND id > ?", self.last_answer - _TIMED_ANSWERS)
        timed.sort(key=lambda entry: entry.source)
        spent = efforts([entry.question for entry in timed], [entry.reply for entry in timed])
        cost = Cost(**self._store.get("cost")).refitted(spent, np.array([entry.seconds for entry in timed]))
        self._store.put("refitted cost", vars(cost))
        if self._can_fit:
            with warnings.catch_warnings(action="ignore", category=AnyofWarning):
                self._tagger.fit(self._X, self.answers)
            self._tagger.behind(self._featurizer, self._store.get("features")).save(self._project.folder / TAGGER)

    def plan(self, seconds: float, **options: Any) -> list[Question]:
        return plan(
            self._X,
            self.answers,
            seconds=seconds,
            tagger=self._tagger if hasattr(self._tagger, "classes_") else None,
            cost=self._project.cost,
            exclude=[item for item in Desk(self._project).busy_items() if item < len(self._ids)],
            taxonomy=self._taxonomy,
            hints=self._hints,
            random_state=self._rng,
            **options,
        )

    @property
    def seconds_spent(self) -> float:
        """By the cost model, on the planner's questions so far."""
        records, cost = self.answers.records, self._project.cost
        planned = records[(records.chosen_by != ChosenBy.USER) & (records.covering_checklist() < 0)]
        return len(np.unique(planned.item)) * cost.of_list(0) + cost.label * float(planned.sizes.sum())

    def with_repeats(self, questions: list[Question]) -> list[Question]:
        """The plan, mixed with a few questions whose items only one source has answered so far."""
        lone = "SELECT item FROM standing GROUP BY item HAVING count(DISTINCT source) = 1"
        once = entries.standing(
            self._store, f"question NOT NULL AND chosen_by = ? AND item IN ({lone})", ChosenBy.PLANNER
        )
        planned = {question.item for question in questions}
        by_item = {entry.question.item: entry.question for entry in once if entry.question.item not in planned}
        mixed = list(questions)
        for item in self._rng.permutation(list(by_item)).tolist()[: round(_REPEATS * len(questions))]:
            mixed.insert(self._rng.integers(len(mixed) + 1), by_item[item])
        return mixed

    def findings(self) -> dict[str, Any]:
        """For the dashboard, as plain values: the sources, the learning curve and the review queue."""
        if not hasattr(self._tagger, "classes_"):
            return {}
        # With C as it was last searched, these take a few fits and do not hold up the next plan for long.
        C = self._tagger.models_["C"].dropna().iloc[0]
        settings = Tagger("linear", features="raw", C=C, threshold=0.5, random_state=0)
        frames = {"sources": self._tagger.sources_}
        with warnings.catch_warnings(action="ignore", category=AnyofWarning):
            if has_curve(self.answers):
                frames["curve"] = learning_curve(self._X, self.answers, tagger=settings)
            if self.answers.answered.sum() >= 3 * FEWEST_ITEMS:
                frames["review"] = self._worth_checking(
                    review(self._X, self.answers, top=20 * _REVIEW_ROWS, tagger=settings)
                )
        found = {name: json.loads(frame.reset_index().to_json(orient="records")) for name, frame in frames.items()}
        return found | {"held_out": int(self.answers.held_out_items.sum())}

    def _worth_checking(self, queue: pd.DataFrame) -> pd.DataFrame:
        """The planner seeks out rare labels, whose first few yeses all look wrong to a model that lacks them."""
        records = self.answers.records
        n_yeses = np.bincount(
            records[(records.says == Says.YES) & (records.sizes == 1)].first_label, minlength=records.n_labels
        )
        learned = set(compress(self.answers.labels, n_yeses >= _FEWEST_YESES))
        return queue[queue["labels"].map(learned.issuperset).astype(bool)].groupby("problem").head(_REVIEW_ROWS)

    @property
    def _can_fit(self) -> bool:
        return bool(self.answers[~self.answers.held_out_items].counts().sum(axis=0).all())
