"""Keeps one agent running: restarts it when it has crashed or hung, and warns if that fails."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from emberwatch.launcher.child import AgentProcess
from emberwatch.launcher.processes import kill_with_decoders
from emberwatch.launcher.upgrade import Installation
from emberwatch.launcher.warning import DesktopWarning
from emberwatch.settings import SettingsError, load_settings
from emberwatch.watch import presence
from emberwatch.watch.logs import logging_to

log = logging.getLogger(__name__)

ROLE = "supervisor"
# All in ticks, which are counted and not clocked: a laptop's sleep or a clock change is no hang.
HUNG_TICKS = 60
LONGEST_PAUSE_TICKS = 15
STOP_TICKS = 15
# An agent that has beaten this often has really come back.
_WELL_BEATS = 3
# One restart is the agent's to report. More in a row, and it may never get the chance.
_FAILURES_TO_WARN = 2
# A minute, which leaves a new user the time to pick a source.
_BEATS_WITHOUT_SOURCE = 30
_TITLE = "Emberwatch is NOT watching"
_NO_SOURCE = "No folder or camera is in the settings. Open Emberwatch and add one."


class Supervisor:
    """`on_event` gets `started`, `ended`, `hung` and `stopped`, each with a detail.

    An agent that someone else started is guarded too, and replaced when it ends.
    """

    def __init__(
        self,
        home: Path,
        on_event: Callable[[str, str], None] | None = None,
        tick_seconds: float = 1.0,
    ) -> None:
        self._home, self._on_event, self._tick_seconds = home, on_event, tick_seconds
        self._child: AgentProcess | None = None
        self._warning = DesktopWarning()
        self._beat = presence.last_beat(home)
        self._silence = self._beats = self._failures = self._pause = 0

    def run(self, stopping: threading.Event) -> None:
        """Until `stopping` is set or a stop is requested. Returns at once beside another."""
        request, installation = presence.StopRequest(self._home), Installation()
        try:
            lock = presence.claim(self._home, ROLE)
        except presence.AlreadyRunning as refusal:
            self._tell("stopped", str(refusal))
            return
        with logging_to(self._home, ROLE):
            try:
                while not (stopping.is_set() or request.is_made or installation.has_changed()):
                    self._tick()
                    stopping.wait(self._tick_seconds)
                self._stop_agent()
            finally:
                self._warning.withdraw()
                lock.release()
        installation.hand_over()

    def _tick(self) -> None:
        if self._child and (cause := self._child.cause_of_end()):
            self._note_end(self._child, cause)
        if self._child or presence.is_running(self._home):
            self._listen_for_beat()
        elif self._pause:
            self._pause -= 1
        else:
            self._start_agent()

    def _start_agent(self) -> None:
        self._silence = self._beats = 0
        try:
            self._child = AgentProcess(self._home)
        except OSError as error:
            self._note_failure(f"the agent cannot be started: {error.strerror}")
        else:
            self._tell("started", f"process {self._child.process.pid}")

    def _listen_for_beat(self) -> None:
        earlier, self._beat = self._beat, presence.last_beat(self._home)
        if self._beat != earlier:
            self._note_beat()
        else:
            self._silence += 1
        if self._silence and self._silence % HUNG_TICKS == 0:
            self._end_hung_agent()

    def _note_beat(self) -> None:
        self._silence, self._beats = 0, self._beats + 1
        if self._beats % _WELL_BEATS:
            return
        self._failures = 0
        # Another's agent may have sources from its command line; ours has none.
        if self._child and self._beats >= _BEATS_WITHOUT_SOURCE and not _has_source(self._home):
            self._warning.show(_TITLE, _NO_SOURCE)
        else:
            self._warning.withdraw()

    def _end_hung_agent(self) -> None:
        self._tell("hung", "the agent has given no sign of life")
        if self._silence > HUNG_TICKS:
            self._warn("the agent has hung and cannot be ended: restart the computer")
        self._kill_agent()

    def _note_end(self, child: AgentProcess, cause: str) -> None:
        self._child, self._silence, self._beats = None, 0, 0
        if child.last_words:
            log.warning("the agent's last output:\n%s", "\n".join(child.last_words))
        self._note_failure(cause)

    def _note_failure(self, cause: str) -> None:
        self._tell("ended", cause)
        self._pause = min(2 ** min(self._failures, 8) - 1, LONGEST_PAUSE_TICKS)
        self._failures += 1
        if self._failures >= _FAILURES_TO_WARN:
            self._warn(cause)

    def _warn(self, cause: str) -> None:
        self._warning.show(_TITLE, f"{cause}. It keeps trying.")

    def _stop_agent(self) -> None:
        for _ in range(round(STOP_TICKS * self._tick_seconds / 0.1)):
            if not self._child or self._child.process.poll() is not None:
                break
            presence.request_stop(self._home)
            time.sleep(0.1)
        else:
            self._kill_agent()
        self._tell("stopped", "as asked")

    def _kill_agent(self) -> None:
        kill_with_decoders(presence.agent_pid(self._home))
        if self._child and self._child.process.poll() is None:
            kill_with_decoders(self._child.process.pid)

    def _tell(self, event: str, detail: str) -> None:
        log.info("%s: %s", event, detail)
        if self._on_event:
            # A closed terminal is no reason to stop.
            with suppress(OSError):
                self._on_event(event, detail)


def _has_source(home: Path) -> bool:
    try:
        settings = load_settings(home)
    except SettingsError:
        # The agent keeps its old ones, and says so itself.
        return True
    return bool(settings.folders or settings.cameras)
