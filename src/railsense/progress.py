"""Progress of long jobs: silent in Python, a bar on stderr where the command line asks for one."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")

Display: TypeAlias = Callable[[Iterable[Any], str, int | None], Iterable[Any]]
display: ContextVar[Display | None] = ContextVar("display", default=None)


def steps(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Yield `items`, showing how far the job has come if a display is set."""
    show = display.get()
    return items if show is None else show(items, description, total)
