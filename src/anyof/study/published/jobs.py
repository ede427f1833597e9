"""Train the study's networks in stacks, several stacks at a time."""

import math
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch

from anyof.answers import Answers
from anyof.evaluation import stratified_split
from anyof.learning.gsmll.groups import Groups
from anyof.learning.gsmll.losses import LOSSES
from anyof.learning.gsmll.networks import Stack
from anyof.learning.gsmll.training import Examples, Pace, Regimen, train_stack
from anyof.learning.matrices import Floats
from anyof.progress import track
from anyof.study.factors import factors_of
from anyof.study.published.data import StudyData
from anyof.study.published.journal import Journal
from anyof.study.published.scoring import Scorer
from anyof.study.simulators import Setting, published_records

# On a CPU, enough to hide the interpreter's cost of a step and no more. A GPU wants all the work at once.
_WEIGHTS_PER_STACK = {"cpu": 2**18, "cuda": 2**24}
# More threads than this would queue for the interpreter.
_MOST_WORKERS = 4


class Job(NamedTuple):
    """One network. It learns from the full labels if `setting` is None.

    A trial's only figure is its loss on held-out groups. Another job's figures are its answers' mean
    FACTORS, and then its test METRICS after each epoch.
    """

    setting: Setting | None
    seed: int
    pace: Pace
    is_trial: bool = False


class Workshop:
    def __init__(self, data: StudyData, regimen: Regimen, journal: Journal) -> None:
        self._data, self._regimen, self._journal = data, regimen, journal
        self._scorer = Scorer(data.X_test, data.Y_test, regimen.device)
        self._finished = journal.read()
        self._stopping = threading.Event()
        self.n_trained = 0

    def figures(self, jobs: Sequence[Job], task: str) -> list[Floats]:
        """Each job's figures, from the journal or else from training."""
        stacks = self._stacked([job for job in jobs if repr(job) not in self._finished])
        with self._workers(len(stacks)) as pool:
            done = as_completed([pool.submit(self._train, stack) for stack in stacks])
            for _ in track(stacks, task):
                finished = next(done).result()
                self._journal.add(finished)
                self._finished |= finished
                self.n_trained += len(finished)
        return [self._finished[repr(job)] for job in jobs]

    def _stacked(self, jobs: Sequence[Job]) -> list[list[Job]]:
        """Networks of one seed see the same batches, and so can be stacked."""
        widths = [self._data.X_train.shape[1], *self._regimen.hidden, self._data.Y_train.shape[1]]
        room = _WEIGHTS_PER_STACK.get(self._regimen.device.type, 2**24) / sum(a * b for a, b in pairwise(widths))
        by_seed = defaultdict(list)
        for job in jobs:
            by_seed[job.seed].append(job)
        stacks = []
        for alike in by_seed.values():
            n_stacks = math.ceil(len(alike) / max(room, 1))
            stacks += [alike[start::n_stacks] for start in range(n_stacks)]
        return stacks

    @contextmanager
    def _workers(self, n_stacks: int) -> Iterator[ThreadPoolExecutor]:
        """A stack a core is faster than all cores on one stack, whose products are small."""
        n_threads = torch.get_num_threads()
        n_workers = max(1, min(n_threads, n_stacks, _MOST_WORKERS if self._regimen.device.type == "cpu" else 1))
        pool = ThreadPoolExecutor(n_workers, initializer=partial(torch.set_num_threads, n_threads // n_workers))
        self._stopping.clear()
        try:
            yield pool
        finally:
            self._stopping.set()
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(n_threads)

    def _train(self, jobs: list[Job]) -> dict[str, Floats]:
        regimen, paces = replace(self._regimen, seed=jobs[0].seed), [job.pace for job in jobs]
        run = self._try_out if jobs[0].is_trial else self._learn
        figures = run([self._groups(job) for job in jobs], regimen, paces)
        return dict(zip(map(repr, jobs), figures.astype(np.float32), strict=True))

    def _groups(self, job: Job) -> Groups:
        truth = self._data.Y_train
        if job.setting is None:
            return Groups.evenly(Answers.from_matrix(truth).records)
        return Groups.evenly(published_records(truth, job.setting, np.random.default_rng([job.seed, 1])))

    def _try_out(self, sets: list[Groups], regimen: Regimen, paces: list[Pace]) -> np.ndarray:
        # Split blind to the true labels, which the choice of a pace must not see.
        parts = stratified_split(Answers(n_items=len(self._data.Y_train), labels=["any"]), random_state=regimen.seed)
        train, held = (Examples(self._data.X_train[rows], [groups[rows] for groups in sets], regimen) for rows in parts)
        return held.mean_loss(train_stack(train, paces, self._heed_stop))[:, None].cpu().numpy()

    def _learn(self, sets: list[Groups], regimen: Regimen, paces: list[Pace]) -> np.ndarray:
        errors = []

        def score(stack: Stack) -> None:
            self._heed_stop(stack)
            errors.append(self._scorer(stack, LOSSES[regimen.loss]))

        train_stack(Examples(self._data.X_train, sets, regimen), paces, score)
        factors = [np.ma.masked_invalid(factors_of(groups.records, self._data.Y_train)).mean(axis=0) for groups in sets]
        return np.hstack([np.ma.stack(factors).filled(np.nan), torch.cat(errors, dim=1).cpu().numpy()])

    def _heed_stop(self, stack: Stack) -> None:
        if self._stopping.is_set():
            raise CancelledError
