"""An annotation project: items, labels, questions and answers in one folder."""

from anyof.project.exchange.found import ImportOptions
from anyof.project.project import Project

__all__ = ["ImportOptions", "Project"]
