"""The three labels that a case can have, and the failure common to all case stores."""

from emberwatch.errors import EmberwatchError
from emberwatch.verdicts import Verdict

_SPELLINGS = {
    "fire": Verdict.FIRE,
    "smoke": Verdict.SMOKE,
    "clear": Verdict.CLEAR,
    "none": Verdict.CLEAR,
}


class CaseError(EmberwatchError):
    """Cases could not be read, stored or found."""


def parse_label(text: str) -> Verdict:
    """`fire`, `smoke` or `clear` in any letter case; `none` means `clear`."""
    label = _SPELLINGS.get(text.strip().lower())
    if label is None:
        raise CaseError(f"{str(text)!r} is not a label: use fire, smoke or clear")
    return label
