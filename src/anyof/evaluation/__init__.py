"""Metrics over known cells, stratified splits, and helpers for scikit-learn's model selection."""

from anyof.evaluation.metrics import Evaluation, evaluate
from anyof.evaluation.splits import stratified_folds, stratified_split
from anyof.evaluation.validation import out_of_fold, scorer

__all__ = ["Evaluation", "evaluate", "out_of_fold", "scorer", "stratified_folds", "stratified_split"]
