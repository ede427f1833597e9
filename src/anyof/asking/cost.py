"""How long questions take."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.optimize import nnls

from anyof.answers.questions import Question, Reply
from anyof.errors import InputError, quoted
from anyof.settings import check_range

_PROFILES = {"glance": "1,0.5,0.3", "read": "8,0.5,0.3"}
_MOST_SECONDS = 86_400
# In a refit, each cost's earlier value counts for as much as this many timed answers.
_PRIOR_ANSWERS = 5
# A time this far above its prediction is cut there: the annotator had looked away.
_BREAK = 4.0


@dataclass(frozen=True)
class Cost:
    """In seconds: `item` once for a run of questions on one item, `question` for each, `label` for each one read."""

    item: float = 1.0
    question: float = 0.5
    label: float = 0.3

    def __post_init__(self) -> None:
        for name, seconds in asdict(self).items():
            check_range(f"The cost of the {name}", seconds, 0, _MOST_SECONDS)
        if not any(astuple(self)):
            raise InputError("Every cost is 0, so no budget would ever be spent. Give at least one in seconds.")

    @classmethod
    def parse(cls, text: str) -> Cost:
        """From "glance", "read" or three numbers, as in "1,0.5,0.3"."""
        try:
            item, question, label = map(float, _PROFILES.get(text.strip().lower(), text).split(","))
        except ValueError:
            raise InputError(
                f"The cost is {quoted(text)}; expected glance, read, or the seconds for an item, a question and a "
                "label, as in 1,0.5,0.3."
            ) from None
        return cls(item, question, label)

    def of_list(self, n_labels: int) -> float:
        """The seconds for a visit that ticks this many labels."""
        return self.item + self.question + self.label * n_labels

    def seconds(self, questions: Sequence[Question], replies: Sequence[Reply]) -> float:
        """The time that these replies took, by this model."""
        return float(efforts(questions, replies).sum(axis=0) @ astuple(self))

    def refitted(self, efforts: ArrayLike, seconds: ArrayLike) -> Cost:
        """The costs that explain timed answers best, starting from these. `efforts` are as that function gives them."""

        rows, times, costs = np.reshape(efforts, (-1, 3)), np.asarray(seconds, float), np.array(astuple(self))
        pull = np.sqrt(_PRIOR_ANSWERS) * np.diag([1.0, 1.0, 5.0])
        aim = pull @ costs
        for _ in range(6):
            expected = np.maximum(rows @ costs, 0.2)
            # Long questions vary more, so they weigh less.
            weights = np.sqrt(expected.mean() / expected) if len(times) else expected
            usual = np.minimum(times, _BREAK * expected * max(1, np.median(times / expected) if len(times) else 1))
            costs = nnls(np.vstack([rows * weights[:, None], pull]), np.concatenate([usual * weights, aim]))[0]
        return Cost(*costs.clip(0.01, _MOST_SECONDS).round(3).tolist())


def efforts(questions: Sequence[Question], replies: Sequence[Reply]) -> np.ndarray:
    """For each question: whether it opens a run on an item, 1, and the number of labels read."""
    rows = [
        (at == 0 or questions[at - 1].item != q.item, 1, labels_read(q, reply))
        for at, (q, reply) in enumerate(zip(questions, replies, strict=True))
    ]
    return np.array(rows, float).reshape(-1, 3)


def labels_read(question: Question, reply: Reply) -> int:
    if question.node:
        return 1
    return len(question.heard(reply)[0] if question.kind == "find" else question.labels)


GLANCE, READ = map(Cost.parse, _PROFILES)
