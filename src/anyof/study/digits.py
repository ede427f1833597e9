"""The demo: which digits appear in a picture, learned from answers on groups of digits."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from torch import nn

from anyof.answers import Answers
from anyof.estimators import Tagger
from anyof.evaluation import evaluate
from anyof.progress import track

DIGITS = [str(digit) for digit in range(10)]
N_TRAIN, N_TEST = 3000, 1000
N_QUESTIONS, GROUP_SIZE = 3, 3
_N_PLACES, _SHARE_FILLED = 3, 0.7


@dataclass(frozen=True)
class Pictures:
    pixels: NDArray[Any]  # (pictures, 8, 8 × places)
    truth: NDArray[np.bool_]

    @property
    def X(self) -> NDArray[Any]:
        return self.pixels.reshape(len(self.pixels), -1)


@dataclass(frozen=True)
class Demo:
    train: Pictures
    test: Pictures
    answers: Answers
    tags: NDArray[Any]  # of the test pictures, by the tagger that saw group answers only
    scores: pd.DataFrame


def run_demo(seed: int) -> Demo:
    rng = np.random.default_rng(seed)
    train, test = draw_pictures(N_TRAIN, N_TEST, rng)
    answers, complete = _ask_about_groups(train.truth, rng), Answers.from_matrix(train.truth, labels=DIGITS)

    runs = [
        ("label frequency", None, complete),
        ("group answers", train.X, answers),
        ("full labels", train.X, complete),
    ]
    taggers, scores = {}, {}
    for name, X, y in track(runs, "Taggers"):
        network = Tagger(_digit_finder(seed), features="raw", C=1, threshold=0.5, random_state=seed)
        taggers[name] = tagger = (Tagger(random_state=seed) if X is None else network).fit(X, y)
        overall = evaluate(test.truth, tagger.predict_proba(test.X), threshold=tagger.threshold_).overall
        scores[name] = {
            "answers": int(y.counts().sum()) * (X is not None),
            **{key: overall[key] for key in ("lrap", "micro_f1")},
        }
    table = pd.DataFrame.from_dict(scores, orient="index").rename_axis("trained_on")
    return Demo(train, test, answers, taggers["group answers"].predict(test.X), table)


def draw_pictures(n_train: int, n_test: int, rng: np.random.Generator) -> tuple[Pictures, Pictures]:
    """No handwritten digit is used on both sides."""
    digits = load_digits()
    for_test, for_training = np.split(rng.permutation(len(digits.target)), [len(digits.target) // 4])
    train = _compose(digits.images[for_training], digits.target[for_training], n_train, rng)
    return train, _compose(digits.images[for_test], digits.target[for_test], n_test, rng)


def _digit_finder(seed: int) -> nn.Module:
    """Looks at each place in the same way, and keeps each digit's best score."""
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        return nn.Sequential(
            nn.Unflatten(1, (1, 8, 8 * _N_PLACES)),
            nn.Conv2d(1, 96, kernel_size=8, stride=8),
            nn.ReLU(),
            nn.Conv2d(96, len(DIGITS), kernel_size=1),
            nn.AdaptiveMaxPool2d(1),
            nn.Flatten(),
        )


def _compose(images: NDArray[Any], digits: NDArray[Any], count: int, rng: np.random.Generator) -> Pictures:
    """Rows of places, each holding a random digit or, apart from one, perhaps nothing."""
    drawn = rng.integers(len(digits), size=(count, _N_PLACES))
    filled = rng.random(drawn.shape) < _SHARE_FILLED
    filled[np.arange(count), rng.integers(_N_PLACES, size=count)] = True
    pixels = np.concatenate([images[drawn[:, at]] * filled[:, at, None, None] for at in range(_N_PLACES)], axis=2)
    truth = ((digits[drawn][:, :, None] == np.arange(10)) & filled[:, :, None]).any(axis=1)
    return Pictures(pixels / 16, truth)


def _ask_about_groups(truth: NDArray[np.bool_], rng: np.random.Generator) -> Answers:
    """A simulated annotator, who correctly answers "is any of these digits here?" for random groups."""
    order = rng.random(truth.shape).argsort(axis=1)
    groups = order[:, : N_QUESTIONS * GROUP_SIZE].reshape(-1, GROUP_SIZE)
    items = np.repeat(np.arange(len(truth)), N_QUESTIONS)
    says = truth[items[:, None], groups].any(axis=1)
    return Answers.from_groups(items, groups, says, labels=DIGITS, n_items=len(truth), source="simulated")
