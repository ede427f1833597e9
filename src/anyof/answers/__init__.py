"""The one container for every kind of supervision."""

from anyof.answers.container import Answers, as_answers
from anyof.answers.questions import Question
from anyof.answers.sources import Rates
from anyof.answers.taxonomy import Taxonomy

__all__ = ["Answers", "Question", "Rates", "Taxonomy", "as_answers"]
