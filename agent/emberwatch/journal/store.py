"""Where reads and writes go: the journal's file, or its stand-in while the file is failing."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from emberwatch.journal.connections import Connections, Fault, JournalUnavailable, transaction
from emberwatch.journal.rows import Connection, Row
from emberwatch.journal.stand_in import StandIn

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# The agent waits only briefly for a lock, because an alert may be waiting behind it.
AGENT_PATIENCE_S = 0.5
COMMAND_PATIENCE_S = 10.0

log = logging.getLogger(__name__)


class Store:
    """Only a `resilient` store, the agent's, uses a stand-in or sets a damaged file aside."""

    def __init__(self, path: Path, resilient: bool, clock: Callable[[], float]) -> None:
        self.path = path
        self.now = clock
        # Why the stand-in is in use.
        self.trouble: JournalUnavailable | None = None
        # The damaged file's new name, until people have been told of it.
        self.set_aside: Path | None = None
        self.listeners: list[Callable[[], None]] = []
        # Kept here too, as a damaged file cannot tell its stand-in where alerts should go.
        self.channels: tuple[str, ...] = ()
        self._resilient = resilient
        self._disk = Connections(path, AGENT_PATIENCE_S if resilient else COMMAND_PATIENCE_S)
        self._stand_in: StandIn | None = None
        self._writing = threading.RLock()
        self._watcher: Connection | None = None
        self._watching = threading.Lock()
        self._data_version = 0
        self._revision = 0

    def write(
        self,
        work: Callable[Concatenate[Connection, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Run `work` as one transaction; again in the stand-in, if the file fails."""
        with self._writing:
            if self._stand_in is None:
                try:
                    return self.write_to_disk(work, *args, **kwargs)
                except JournalUnavailable as trouble:
                    if not self._resilient:
                        raise
                    self._stand_in_for(trouble)
            assert self._stand_in is not None
            self._revision += 1
            with transaction(self._stand_in.connection):
                return work(self._stand_in.connection, *args, **kwargs)

    def write_to_disk(
        self,
        work: Callable[Concatenate[Connection, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """For work on older rows, which the stand-in does not hold."""
        with self._writing:
            if self.trouble:
                raise JournalUnavailable(self.path, self.trouble.fault)
            with self._disk.borrowed() as disk, transaction(disk):
                return work(disk, *args, **kwargs)

    def current(self, sql: str, *values: object) -> list[Row]:
        """Read what is going on: incidents, health and the outbox."""
        if self._stand_in is None:
            rows = self.history(sql, *values)
            if self._stand_in is None:
                return rows
        return self.unsaved(sql, *values) if self._stand_in else self.history(sql, *values)

    def history(self, sql: str, *values: object) -> list[Row]:
        """Read the file alone. If it fails the agent goes on, as if with no history."""
        try:
            with self._disk.borrowed() as disk:
                return disk.rows(sql, *values)
        except JournalUnavailable as trouble:
            if not self._resilient:
                raise
            self._stand_in_for(trouble)
            return []

    def unsaved(self, sql: str, *values: object) -> list[Row]:
        """Read the stand-in alone."""
        if self._stand_in is None:
            return []
        with self._writing:
            return self._stand_in.connection.rows(sql, *values) if self._stand_in else []

    def lookup(self, sql: str, *values: object) -> list[Row]:
        """Read rows that either may hold."""
        return self.unsaved(sql, *values) or self.history(sql, *values)

    def notify(self) -> None:
        """Wake this process's channels."""
        for listener in self.listeners:
            listener()

    def revision(self) -> int:
        with self._watching, suppress(JournalUnavailable), self._disk.faults_named():
            self._watcher = self._watcher or self._disk.open()
            data_version = self._watcher.execute("PRAGMA data_version").fetchone()[0]
            self._revision += data_version != self._data_version
            self._data_version = data_version
        return self._revision

    def check_file(self) -> None:
        """Writes to a deleted file succeed, and nobody else would ever see them."""
        if self._resilient and self._disk.is_replaced():
            self._stand_in_for(JournalUnavailable(self.path, Fault.REPLACED))

    def recover(self) -> None:
        """Go back to the file if it works again, or to a new one if it is damaged."""
        with self._writing:
            if self._stand_in is None or self.trouble is None:
                return
            try:
                if self.trouble.fault is Fault.DAMAGED:
                    self._set_aside()
                if self.trouble.fault in (Fault.DAMAGED, Fault.REPLACED):
                    self._close_file()
                    self._stand_in.forget_origin()
                self._copy_back(self._stand_in)
            except JournalUnavailable as trouble:
                self.trouble = trouble
            except OSError as error:
                # Windows renames no open file.
                with self._disk.left_untouched():
                    self._close_file()
                log.warning("the damaged journal cannot be set aside yet: %s", error)

    def close(self) -> None:
        with self._writing:
            self.recover()
            self._close_file()

    def _stand_in_for(self, trouble: JournalUnavailable) -> None:
        with self._writing:
            if self._stand_in is None:
                log.error("%s", trouble)
                stand_in = StandIn(self.channels)
                with suppress(JournalUnavailable), self._disk.borrowed() as disk:
                    stand_in.copy_from(disk)
                self._stand_in, self.trouble = stand_in, trouble

    def _copy_back(self, stand_in: StandIn) -> None:
        with self._disk.borrowed() as disk, transaction(disk):
            stand_in.copy_to(disk)
        stand_in.connection.close()
        self._stand_in = self.trouble = None

    def _set_aside(self) -> None:
        stem = f"{self.path.stem}-damaged-{time.strftime('%Y%m%d-%H%M%S')}"
        aside = self.path.with_stem(stem)
        while aside.exists():
            aside = aside.with_stem(aside.stem + "x")
        # The log goes first: left behind, it would be replayed into the new file.
        for suffix in ("-wal", "-shm", ""):
            with suppress(FileNotFoundError):
                Path(f"{self.path}{suffix}").rename(f"{aside}{suffix}")
        self.set_aside = aside

    def _close_file(self) -> None:
        self._disk.close()
        with self._watching:
            if self._watcher:
                self._watcher.close()
            self._watcher, self._data_version = None, 0
