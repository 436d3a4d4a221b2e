"""Delivering the outbox, a thread per channel, so that a dead one delays no other."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from emberwatch.alerts.channel import Channel
from emberwatch.alerts.channels import ChannelSettings, open_channel, wanted_channels
from emberwatch.alerts.courier import Courier, OnTrouble
from emberwatch.journal.journal import Journal
from emberwatch.journal.records import Alert
from emberwatch.settings import Settings

EVENTS = "events"
TICK_S = 2
STOP_WITHIN_S = 3

log = logging.getLogger(__name__)


class Events(Channel):
    """The agent's own output. As a channel, it too loses no alert to a crash."""

    name = EVENTS

    def __init__(self, announce: Callable[[Alert], None]) -> None:
        self._announce = announce

    def send(self, alert: Alert) -> None:
        self._announce(alert)


class Dispatcher:
    """Delivers each alert at least once to each channel, and runs the journal's timers.

    `announce` is given every alert. `on_trouble` is told a channel's name and error when it
    starts to fail, and None when it works again. `incident_url` gives the page a click opens.
    """

    def __init__(
        self,
        journal: Journal,
        settings: Settings,
        *,
        announce: Callable[[Alert], None] | None = None,
        on_trouble: OnTrouble | None = None,
        incident_url: Callable[[str], str | None] | None = None,
    ) -> None:
        self._journal = journal
        self._settings = settings
        self._announce = announce
        self._on_trouble = on_trouble
        self._incident_url = incident_url
        self._couriers: dict[str, Courier] = {}
        self._running: dict[str, ChannelSettings] = {}
        self._configuring = threading.Lock()
        self._stopping = threading.Event()
        self._timers = threading.Thread(target=self._run_timers, name="timers", daemon=True)

    @property
    def alive(self) -> bool:
        return all(thread.is_alive() for thread in (self._timers, *self._couriers.values()))

    def start(self) -> None:
        """Call it before anything is recorded: an alert waits only for channels in use."""
        self._timers.start()
        self.configure(self._settings)
        self._journal.subscribe(self.wake)

    def configure(self, settings: Settings) -> None:
        """Channels whose settings changed begin anew, and keep the alerts that wait for them."""
        with self._configuring:
            self._settings = settings
            events: dict[str, ChannelSettings] = {EVENTS: None} if self._announce else {}
            if self._timers.is_alive():
                self._run_channels(wanted_channels(settings) | events)

    def wake(self) -> None:
        for courier in self._couriers.values():
            courier.wake()

    def stop(self) -> None:
        """What cannot be delivered within a few seconds waits for the next start."""
        self._journal.unsubscribe(self.wake)
        self._stopping.set()
        for courier in self._couriers.values():
            courier.stop()
        deadline = time.monotonic() + STOP_WITHIN_S
        for thread in (self._timers, *self._couriers.values()):
            if thread.is_alive():
                thread.join(max(0, deadline - time.monotonic()))

    def _run_channels(self, wanted: dict[str, ChannelSettings]) -> None:
        self._journal.outbox.use_channels(wanted)
        kept = {name for name, each in self._running.items() if (name, each) in wanted.items()}
        for name in self._running.keys() - kept:
            self._couriers[name].stop()
        self._couriers = {
            name: self._couriers[name] if name in kept else self._started(name, settings)
            for name, settings in wanted.items()
        }
        self._running = wanted

    def _started(self, name: str, settings: ChannelSettings) -> Courier:
        opener: Callable[[], Channel]
        if name == EVENTS and self._announce:
            opener = partial(Events, self._announce)
        else:
            opener = partial(open_channel, settings, self._journal, self._incident_url)
        replaced = self._couriers.get(name)
        courier = Courier(name, opener, self._journal.outbox, self._on_trouble, replaced)
        courier.start()
        return courier

    def _run_timers(self) -> None:
        while not self._stopping.wait(TICK_S):
            try:
                self._journal.tick()
            except Exception:
                log.exception("the journal's timers failed")
