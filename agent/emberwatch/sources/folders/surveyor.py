"""Finding a folder's new and changed files, at almost no cost while there are none."""

import threading
import time
from collections import deque
from collections.abc import Collection
from itertools import islice
from pathlib import Path

from emberwatch.sources.folders.hints import Hints
from emberwatch.sources.folders.intake import Intake
from emberwatch.sources.folders.patience import NO_ANSWER, Patience
from emberwatch.sources.folders.root import Root
from emberwatch.sources.folders.tree import Steps, Tree
from emberwatch.sources.source import Health, State

# Surveys are spaced to take this share of a core, within these bounds.
CPU_SHARE = 0.005
SHORTEST_REST, LONGEST_REST = 1.0, 3.0
# The sweep goes on in batches, until it has had its share or a slow network has held it too long.
SWEEP_BATCH = 500
SWEEP_SECONDS = 0.5


class Surveyor:
    """One thread calls `check_root`, `survey` and `rest` in turn."""

    def __init__(
        self, root: str, skipped: Collection[str], mounts: Path, intake: Intake, patience: Patience
    ) -> None:
        self._intake, self._patience = intake, patience
        self._root = Root(root, mounts)
        self._tree = Tree(root, skipped, intake, patience.renew)
        self._hints = Hints(root, self._hint)
        self._hinted: deque[tuple[str, bool]] = deque()
        self._unseen: deque[str] = deque()
        self._sweep: Steps | None = None
        self._wake = threading.Event()
        self._rest = SHORTEST_REST
        # The last survey lost every file, as it does if a share drops just then.
        self._emptied = False
        self.stopping = False
        self.offline = False

    def check_root(self) -> Health | None:
        """Why the folder as a whole is offline, if it is. What is known of it is then kept."""
        with self._patience.waiting(NO_ANSWER):
            fault = self._root.fault(had_files=self._emptied or not self._tree.is_empty)
        self.offline, self._rest = fault is not None, SHORTEST_REST
        return fault

    def survey(self) -> Health:
        """Check the folder once over."""
        started, was_empty = time.thread_time(), self._tree.is_empty
        with self._patience.waiting(NO_ANSWER):
            self._find_changes()
        self._emptied = self._tree.is_empty and not was_empty
        spent = time.thread_time() - started
        self._rest = min(max(spent / CPU_SHARE, SHORTEST_REST), LONGEST_REST)
        error = self._tree.error
        return Health(State.UNREADABLE, f"Cannot read {error}.") if error else Health(State.OK)

    def rest(self) -> None:
        """Serve events until the next survey is due."""
        until = time.monotonic() + self._rest
        while not self.stopping and time.monotonic() < until:
            self._wake.wait(min(until, self._intake.next_due) - time.monotonic())
            with self._patience.waiting(NO_ANSWER):
                self._serve_hints()
                self._run(self._tree.explore())

    def unsee(self, path: str) -> None:
        """Any thread: this file was gone or changed when its turn came, so find it again."""
        self._unseen.append(path)

    def stop(self) -> None:
        self.stopping = True
        self._wake.set()

    def close(self) -> None:
        self._hints.stop()

    def _find_changes(self) -> None:
        cpu_until = time.thread_time() + CPU_SHARE * LONGEST_REST
        self._hints.keep_listening(self._root.replaced)
        while self._unseen:
            self._tree.unsee(self._unseen.popleft())
            self._patience.renew()
        self._run(self._tree.survey())
        self._intake.release_backlog()
        self._sweep_on(cpu_until)
        self._intake.forget_departed()

    def _sweep_on(self, cpu_until: float) -> None:
        until = time.monotonic() + SWEEP_SECONDS
        self._sweep = self._sweep or self._tree.sweep()
        while self._run(islice(self._sweep, SWEEP_BATCH)) == SWEEP_BATCH:
            if time.thread_time() > cpu_until or time.monotonic() > until:
                return
        self._sweep = None

    def _run(self, steps: Steps) -> int:
        """Take the steps, with events served between them, and count them."""
        taken = 0
        for taken, _ in enumerate(steps, 1):
            if taken % 16 == 0:
                self._serve_hints()
                if self.stopping:
                    break
        return taken

    def _hint(self, path: str, whole: bool) -> None:
        self._hinted.append((path, whole))
        self._wake.set()

    def _serve_hints(self) -> None:
        self._patience.renew()
        if self._wake.is_set() and not self.stopping:
            self._wake.clear()
            hints = dict(self._hinted.popleft() for _ in range(len(self._hinted)))
            self._look_at(hints)
            self._intake.release([path for path, whole in hints.items() if whole])
        if self._intake.next_due <= time.monotonic():
            due = self._intake.due()
            self._look_at(due)
            self._intake.release_settled(due)

    def _look_at(self, paths: Collection[str]) -> None:
        for path in paths:
            self._tree.look_at(path)
            self._patience.renew()
