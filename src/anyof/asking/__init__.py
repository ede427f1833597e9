"""Which questions to ask next, and what they cost."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from anyof.asking.cost import GLANCE, READ, Cost

if TYPE_CHECKING:
    from anyof.asking.planner import plan

__all__ = ["GLANCE", "READ", "Cost", "plan"]


def __getattr__(name: str) -> Any:
    """`plan` needs PyTorch, and `Cost` does not."""
    if name == "plan":
        return import_module("anyof.asking.planner").plan
    raise AttributeError(f"module 'anyof.asking' has no attribute {name!r}")
