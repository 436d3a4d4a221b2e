"""What tells one version of a file from the next without reading it."""

import os
from typing import NamedTuple

# SQLite's integers end in the year 2262, and a camera's clock may say anything.
_LATEST_NS = 2**63 - 1


class Stamp(NamedTuple):
    """`ctime_ns` changes even when a copy keeps the old size and modification time."""

    size: int
    mtime_ns: int
    ctime_ns: int

    @classmethod
    def of(cls, facts: os.stat_result) -> "Stamp":
        mtime_ns = max(-_LATEST_NS, min(facts.st_mtime_ns, _LATEST_NS))
        return cls(facts.st_size, mtime_ns, facts.st_ctime_ns)


def mark_of(facts: os.stat_result) -> int:
    """A stamp as one number, which is what is remembered of each of 100,000 files."""
    return hash((facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns))
