"""The loop that keeps a served project supplied with questions."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from anyof.errors import AnyofError, StoreError
from anyof.project.desk import LONGEST, Desk
from anyof.project.learner import Learner
from anyof.project.project import Project

_POLL_SECONDS, _RETRY_SECONDS = 0.2, 10
# A plan has this much work for each annotator, or this share of all the work so far if that is more.
_SECONDS_EACH, _SHARE_OF_SPENT = 240, 0.25
# The growth in answers after which to plan again, and after which to update the dashboard's findings.
_FEWEST_NEW, _REPLAN_GROWTH, _FINDINGS_GROWTH = 10, 1.1, 1.25
# Someone who is left without questions gets a new plan after this long, though few have answered.
_IDLE_SECONDS = 3


def keep_planning(folder: Path) -> NoReturn:
    """A failure is put on the dashboard and tried again later. Annotators get whole lists in the meantime."""
    with Project(folder) as project:
        refitter = Refitter(project)
        while True:
            try:
                refitter.step()
                time.sleep(_POLL_SECONDS)
            except Exception as error:
                problem = f"The refit failed: {error if isinstance(error, AnyofError | OSError) else repr(error)}"
                print(problem.encode("unicode_escape").decode(), file=sys.stderr, flush=True)
                with suppress(StoreError):
                    project.store.put("problem", problem)
                refitter.forget_plan()
                time.sleep(_RETRY_SECONDS)


class Refitter:
    def __init__(self, project: Project) -> None:
        self._project, self._store, self._desk = project, project.store, Desk(project)
        self._learner: Learner | None = None
        self._n_stocked, self._found_at, self._planned_at = 0, 0, 0.0
        self._planned_for: tuple[int, int, int] | None = None

    def forget_plan(self) -> None:
        self._planned_for = None

    def step(self) -> None:
        if self._learner is None or not self._learner.is_current():
            self._learner, self._planned_for = Learner(self._project), None
        learner = self._learner
        counts = self._store.rows(
            "SELECT coalesce(max(id), 0), (SELECT count(*) FROM undone), (SELECT count(*) FROM skips) FROM answers"
        )[0]
        if self._is_due(counts):
            self._replan(learner)
            self._planned_for, self._planned_at = counts, time.monotonic()
        elif learner.last_answer > max(_FINDINGS_GROWTH * self._found_at, self._found_at + _FEWEST_NEW):
            self._found_at = learner.last_answer
            self._store.put("findings", learner.findings())

    def _is_due(self, counts: tuple[int, int, int]) -> bool:
        if self._planned_for is None:
            return True
        n_free, before = self._desk.n_free(), self._planned_for[0]
        if counts[0] >= max(_REPLAN_GROWTH * before, before + _FEWEST_NEW) or 2 * n_free < self._n_stocked:
            return True
        is_waited_for = self._store.get("starved at", 0) > time.time() - _IDLE_SECONDS and not self._desk.is_finished()
        return time.monotonic() > self._planned_at + _IDLE_SECONDS and (
            is_waited_for or (counts != self._planned_for and not n_free)
        )

    def _replan(self, learner: Learner) -> None:
        learner.refit()
        n_annotators, cost = max(1, self._desk.n_annotators()), self._project.cost
        # Room for a few whole lists each, however many labels there are.
        each = max(_SECONDS_EACH, 2 * cost.of_list(learner.answers.shape[1]))
        questions = learner.plan(max(n_annotators * each, _SHARE_OF_SPENT * learner.seconds_spent), longest=LONGEST)
        questions = learner.with_repeats(questions) if n_annotators > 1 and questions else questions
        with self._store.transaction():
            self._store.put("is exhausted", not questions)
            self._store.put("problem", None)
            self._n_stocked = self._desk.restock(questions, learner.last_answer)
