"""Why a study cannot go ahead."""

from importlib.util import find_spec

from emberwatch.errors import EmberwatchError


class StudyError(EmberwatchError):
    """The pictures cannot be evaluated as they are, or a library is missing."""


def require_study_extra() -> None:
    if not (find_spec("sklearn") and find_spec("matplotlib")):
        raise StudyError(
            "this needs scikit-learn and matplotlib: install Emberwatch's Python package with "
            "its `study` extra (see docs/install.md)"
        )
