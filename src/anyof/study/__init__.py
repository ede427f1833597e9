"""Experiments on simulated answers."""

from anyof.study.annotators import simulated_annotators, simulated_replies
from anyof.study.factors import group_factors, item_factors
from anyof.study.simulators import blind_groups, published_groups

__all__ = [
    "blind_groups",
    "group_factors",
    "item_factors",
    "published_groups",
    "simulated_annotators",
    "simulated_replies",
]
