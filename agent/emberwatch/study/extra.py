"""What a study's parts share: its error, its progress callback and its optional libraries."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import TypeAlias

from emberwatch.errors import EmberwatchError

# Called with the name of a stage, its steps done and all its steps.
Progress: TypeAlias = Callable[[str, int, int], None]


class StudyError(EmberwatchError):
    """The pictures cannot be evaluated as they are."""


def silent(stage: str, done: int, total: int) -> None:
    """The progress callback that shows nothing."""


def require_study_extra() -> None:
    if not (find_spec("sklearn") and find_spec("matplotlib")):
        raise StudyError(
            "this needs scikit-learn and matplotlib: install Emberwatch's Python package with "
            "its `study` extra (see docs/install.md)"
        )
