"""The one container for every kind of supervision."""

from anyof.answers.container import Answers, as_answers
from anyof.answers.sources import Rates

__all__ = ["Answers", "Rates", "as_answers"]
