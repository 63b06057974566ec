"""How indexing shows its progress without knowing of a terminal."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Bar = AbstractContextManager[Callable[[], None]]
"""Yields what to call after each step."""
Progress = Callable[[str, int | None], Bar]
"""Opens a bar for a task of so many steps."""


def no_bar(_task: str, _steps: int | None) -> Bar:
    return nullcontext(lambda: None)
