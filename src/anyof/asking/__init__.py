"""Which questions to ask next, and what they cost."""

from anyof.asking.cost import GLANCE, READ, Cost
lazy from anyof.asking.planner import plan

__all__ = ["GLANCE", "READ", "Cost", "plan"]
