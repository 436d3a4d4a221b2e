"""The outcome of one check."""

from dataclasses import asdict, dataclass
from enum import StrEnum


class Outcome(StrEnum):
    OK = "ok"
    # Fires are still found and announced, as long as an agent runs.
    WARNING = "warning"
    FAILED = "failed"


@dataclass(frozen=True)
class Finding:
    """Every outcome but `ok` comes with a `fix`."""

    check: str
    outcome: Outcome
    detail: str
    fix: str | None = None

    def as_json(self) -> dict[str, object]:
        return asdict(self)


def passed(check: str, detail: str) -> Finding:
    return Finding(check, Outcome.OK, detail)


def warned(check: str, detail: object, fix: str) -> Finding:
    return Finding(check, Outcome.WARNING, str(detail), fix)


def failed(check: str, detail: object, fix: str) -> Finding:
    return Finding(check, Outcome.FAILED, str(detail), fix)
