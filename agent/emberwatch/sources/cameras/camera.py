"""A camera as a source: its frames become verdicts and health for the agent."""

from __future__ import annotations

import math
import threading
import time
from contextlib import closing
from typing import TYPE_CHECKING

from emberwatch.errors import EmberwatchError
from emberwatch.sources.cameras.address import Address, address_of, camera_name
from emberwatch.sources.cameras.capture import WAIT_SECONDS, Capture
from emberwatch.sources.cameras.frames import CaptureError, Frame, VideoEnded, WorkerLost
from emberwatch.sources.cameras.health import Eyesight
from emberwatch.sources.cameras.lookout import Lookout
from emberwatch.sources.source import Glimpse, Health, Listener, State
from emberwatch.verdicts import Judgement, Verdict

if TYPE_CHECKING:
    from emberwatch.detection.detector import Detector
    from emberwatch.settings import CameraSettings

# A connection that is back within this time is not worth an alert.
GRACE_SECONDS = 8
SILENT_SECONDS = 20
RESTART_SECONDS, LONGEST_RESTART_SECONDS = 0.5, 15.0
# After a fault, frames have to keep coming this long, so that a crash loop is reported once.
RECOVERY_SECONDS = 3.0
REPEAT_SECONDS = {Verdict.FIRE: 3.0, Verdict.SMOKE: 3.0, Verdict.CLEAR: 600.0}

SILENT = Health(State.UNREACHABLE, "it sends no picture")
DOWN = (State.UNREACHABLE, State.CRASHED, State.MISSING, State.UNREADABLE)


class Camera:
    """Implements `sources.source.Source`. A video file is played once, at its own speed."""

    def __init__(self, settings: CameraSettings, detector: Detector, listener: Listener) -> None:
        self.name = camera_name(settings)
        self.latest: Glimpse | None = None
        self._settings = settings
        self._listener = listener
        self._lookout = Lookout(detector, settings.sensitivity, settings.masks)
        self._eyesight = Eyesight()
        self._health = Health(State.STARTING)
        self._reported: tuple[Verdict | None, float] = None, -math.inf
        self._capture: Capture | None = None
        self._flowing_since: float | None = None
        self._stopping = threading.Event()
        self._finished = False
        self._thread = threading.Thread(target=self._run, name="camera", daemon=True)

    @property
    def alive(self) -> bool:
        return self._finished or self._thread.is_alive()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._capture:
            self._capture.close()
        if self._thread.is_alive():
            self._thread.join(3)

    def _run(self) -> None:
        try:
            address = address_of(self._settings)
        except EmberwatchError as error:
            self._tell(Health(State.MISCONFIGURED, str(error)))
        else:
            self._keep_watching(address)
        self._finished = True

    def _keep_watching(self, address: Address) -> None:
        pause = RESTART_SECONDS
        while not self._stopping.is_set():
            try:
                with closing(Capture(address, live=True)) as self._capture:
                    self._watch(self._capture)
            except VideoEnded as end:
                self._report(self._lookout.conclude())
                self._tell(Health(end.state, str(end)))
                return
            except WorkerLost as loss:
                pause = 2 * pause if self._is_down else RESTART_SECONDS
                self._lose(Health(loss.state, str(loss)))
                if loss.state is State.UNREADABLE and self.latest:
                    return  # A damaged file has been played as far as it goes.
                self._stopping.wait(pause := min(pause, LONGEST_RESTART_SECONDS))

    def _watch(self, capture: Capture) -> None:
        """Silence is counted in waits, not by the clock, so that a laptop's sleep is not blamed."""
        silence, fault = 0.0, None
        while not self._stopping.is_set():
            try:
                if frame := capture.next_frame():
                    silence, fault = 0.0, None
                    self._see(frame)
                else:
                    silence += WAIT_SECONDS
            except (WorkerLost, VideoEnded):
                raise
            except CaptureError as error:
                fault = Health(error.state, str(error))
            if silence >= self._patience(fault):
                self._lose(fault or SILENT)

    def _patience(self, fault: Health | None) -> float:
        if not fault:
            return SILENT_SECONDS
        return GRACE_SECONDS if self.latest else 0

    def _see(self, frame: Frame) -> None:
        if judgement := self._lookout.see(frame):
            self._report(judgement)
        if self._lookout.image:
            self.latest = Glimpse(self._lookout.image, time.time())
        if self._flowing_since is None:
            self._flowing_since = time.monotonic()
        health = self._eyesight.see(frame, self._lookout.alarmed)
        recovering = self._is_down and time.monotonic() - self._flowing_since < RECOVERY_SECONDS
        if health and not recovering:
            self._tell(health)

    def _report(self, judgement: Judgement) -> None:
        verdict, when = self._reported
        now = time.monotonic()
        if judgement.verdict is not verdict or now - when >= REPEAT_SECONDS[judgement.verdict]:
            self._reported = judgement.verdict, now
            self._listener.report_frame(self.name, judgement)

    @property
    def _is_down(self) -> bool:
        return self._health.state in DOWN

    def _lose(self, fault: Health) -> None:
        """One outage is one fault, whatever the ways in which the retries fail."""
        self._flowing_since, self._eyesight = None, Eyesight()
        if not self._is_down or fault.state is self._health.state:
            self._tell(fault)

    def _tell(self, health: Health) -> None:
        if health != self._health and not self._stopping.is_set():
            self._health = health
            self._listener.report_health(self.name, health)
