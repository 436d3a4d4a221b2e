"""The user's home: its databases and its disk. Nothing in it is changed."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from emberwatch.cases.user import UserCases
from emberwatch.doctor.finding import Finding, failed, passed, warned
from emberwatch.errors import EmberwatchError
from emberwatch.journal.schema import NewerJournal
from emberwatch.journal.wording import counted
from emberwatch.query.read_only import open_journal
from emberwatch.watch.machine import NEARLY_FULL_MB

_MAKE_ROOM = "Free some space, or lower disk_budget_mb in settings.toml."
_NEW_JOURNAL = (
    "Run `emberwatch stop`, move the journal.db files out of the home folder, and run "
    "`emberwatch start`. Settings and your own cases are kept."
)
_NEW_CASES = "Move cases.db out of the home folder, then `emberwatch cases import` a backup."
_UPDATE = "Install the newer release again."


def check_journal(home: Path) -> Finding:
    path = home / "journal.db"
    if not path.exists():
        return passed("journal", "none yet")
    try:
        with closing(open_journal(path)) as connection:
            _require_sound(connection)
    except NewerJournal as error:
        return failed("journal", error, _UPDATE)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY:
            return failed("journal", error, "Close the program that has journal.db open.")
        return failed("journal", error, _NEW_JOURNAL)
    return passed("journal", f"sound, {path.stat().st_size / 1e6:,.1f} MB")


def check_own_cases(home: Path) -> Finding:
    path = home / "cases.db"
    if not path.exists():
        return passed("own cases", "none yet")
    try:
        count = len(UserCases(home))
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            _require_sound(connection)
    except (EmberwatchError, sqlite3.Error) as error:
        return failed("own cases", error, _UPDATE if "newer" in str(error) else _NEW_CASES)
    return passed("own cases", f"sound, {counted(count, 'case')}")


def _require_sound(connection: sqlite3.Connection) -> None:
    if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise sqlite3.DatabaseError("the file is damaged")


def check_disk(home: Path, budget_mb: int) -> Finding:
    place = next(folder for folder in (home, *home.parents) if folder.exists())
    free = shutil.disk_usage(place).free / 1e6
    if free < NEARLY_FULL_MB:
        return failed("disk", f"only {free:,.0f} MB free", _MAKE_ROOM)
    try:
        tempfile.TemporaryFile(dir=place).close()
    except OSError as error:
        fix = "Let your user write there, or set EMBERWATCH_HOME to a folder on a local disk."
        return failed("disk", f"the home folder cannot be written: {error.strerror}", fix)
    if free < budget_mb:
        return warned("disk", f"{free:,.0f} MB free, under the budget of {budget_mb:,}", _MAKE_ROOM)
    return passed("disk", f"{free:,.0f} MB free")
