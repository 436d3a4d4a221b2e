"""Native notifications: their picture, their buttons, and taking them down when dealt with."""

import logging
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from emberwatch.alerts.channel import Channel, DeliveryFailed, message_of
from emberwatch.alerts.notifier import Notice, Notifier
from emberwatch.errors import EmberwatchError
from emberwatch.journal.actions import SNOOZE_MINUTES
from emberwatch.journal.journal import Journal
from emberwatch.journal.outbox import DESKTOP, new_id
from emberwatch.journal.records import Alert, AlertKind, NotInJournal
from emberwatch.journal.wording import legible

# Older ones are taken down; their incidents go on reminding.
MOST_ON_SCREEN = 20

IncidentUrl = Callable[[str], str | None]

log = logging.getLogger(__name__)


class Desktop(Channel):
    """Without a journal, as for a test alert, there is no picture and there are no buttons."""

    name = DESKTOP

    def __init__(
        self, journal: Journal | None = None, incident_url: IncidentUrl | None = None
    ) -> None:
        self._journal = journal
        self._incident_url = incident_url
        self._notifier = Notifier()
        self._on_screen: dict[tuple[str, str], Alert] = {}
        self._warm = False

    def send(self, alert: Alert) -> None:
        self._notifier.show(self._notice(alert))
        subject = _subject(alert)
        for older, shown in list(self._on_screen.items()):
            if shown.id != alert.id and (older == subject or _outdates(alert, shown)):
                self._withdraw(older)
        self._on_screen[subject] = alert
        if len(self._on_screen) > MOST_ON_SCREEN:
            self._withdraw(next(iter(self._on_screen)))

    def refresh(self) -> None:
        if not self._warm:
            self._warm = True
            # Only so that the first alert need not wait for the connection.
            with suppress(DeliveryFailed):
                self._notifier.connect()
        for subject, alert in list(self._on_screen.items()):
            if self._is_dealt_with(alert):
                self._withdraw(subject)

    def close(self) -> None:
        self._notifier.close()

    def _is_dealt_with(self, alert: Alert) -> bool:
        """Acknowledged or snoozed elsewhere. One that ended unseen stays for someone to see."""
        if not (self._journal and alert.incident):
            return False
        try:
            incident = self._journal.incidents.get(alert.incident)
        except NotInJournal:
            return False
        return bool(incident.snoozed_until or (incident.acknowledged and not incident.ringing))

    def _withdraw(self, subject: tuple[str, str]) -> None:
        alert = self._on_screen.pop(subject)
        self._notifier.withdraw(alert.id)
        if self._journal:
            with suppress(OSError):
                _picture_path(self._journal, alert).unlink()

    def _notice(self, alert: Alert) -> Notice:
        texts = (alert.id, legible(alert.title), message_of(alert))
        if not (self._journal and alert.incident):
            return Notice(*texts, urgent=alert.urgent, lasting=alert.kind is not AlertKind.RECOVERY)
        actions = self._journal.actions
        buttons: dict[str, Callable[[str], object]] = {
            "Acknowledge": actions.acknowledge,
            "False alarm": actions.false_alarm,
            f"Snooze {SNOOZE_MINUTES} min": actions.snooze,
        }
        return Notice(
            *texts,
            urgent=True,
            lasting=True,
            picture=_saved_picture(self._journal, alert),
            on_click=partial(self._begin, self._open, alert.incident),
            buttons={
                title: partial(self._begin, act, alert.incident) for title, act in buttons.items()
            },
        )

    def _open(self, incident: str) -> None:
        url = self._incident_url and self._incident_url(incident)
        if url and not webbrowser.open(url):
            raise DeliveryFailed("no web browser was found")

    def _begin(self, action: Callable[[str], object], incident: str) -> None:
        """Off the event loop, where learning from a picture would hold up the next alert."""
        threading.Thread(target=self._act, args=(action, incident), daemon=True).start()

    def _act(self, action: Callable[[str], object], incident: str) -> None:
        try:
            action(incident)
        except EmberwatchError as error:
            log.warning("%s", error)
            with suppress(DeliveryFailed):
                texts = (new_id(), "Emberwatch could not do that", legible(str(error)))
                self._notifier.show(Notice(*texts, urgent=False, lasting=False))


def _subject(alert: Alert) -> tuple[str, str]:
    """A later notification on the same subject replaces the earlier."""
    # A gap in the watch is over once it is known, so its recovery would wipe it away unread.
    if alert.kind is AlertKind.HEALTH and (alert.source == "agent" or alert.state == "damaged"):
        return "loss", alert.source
    if alert.kind in (AlertKind.HEALTH, AlertKind.RECOVERY):
        return "health", alert.source
    if alert.kind in (AlertKind.INCIDENT, AlertKind.ESCALATION):
        return "incident", alert.incident or ""
    return alert.kind, "" if alert.kind is AlertKind.REMINDER else alert.source


def _outdates(alert: Alert, shown: Alert) -> bool:
    """The buttons under an old reminder's smoke would dismiss the fire that it has become."""
    return alert.kind is AlertKind.ESCALATION and alert.incident == shown.incident


def _picture_path(journal: Journal, alert: Alert) -> Path:
    return journal.home / "cache" / "notifications" / f"{alert.id}.jpg"


def _saved_picture(journal: Journal, alert: Alert) -> Path | None:
    """Notification services take pictures by path. On a full disk the alert goes without."""
    jpeg = alert.picture and journal.evidence.stored_thumbnail(alert.picture)
    if jpeg:
        path = _picture_path(journal, alert)
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(jpeg)
            return path
    return None
