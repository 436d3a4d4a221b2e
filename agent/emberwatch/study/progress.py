"""How a study reports its progress."""

from collections.abc import Callable
from typing import TypeAlias

# Called with the name of a stage, its steps done and all its steps.
Progress: TypeAlias = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """The progress callback that shows nothing."""
