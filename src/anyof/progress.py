"""Progress of long work. The library reports it here; whoever wants a display listens."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Call `listener(task, done, total)` for the work done inside the block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def track[T](steps: Sequence[T], task: str) -> Iterator[T]:
    """Yield the steps, reporting each. Leaving the loop early finishes the task."""
    report = _listener.get() or (lambda task, done, total: None)
    try:
        for done, step in enumerate(steps):
            report(task, done, len(steps))
            yield step
    finally:
        report(task, len(steps), len(steps))
