"""An incident as an OASIS Common Alerting Protocol 1.2 message. The schema fixes the order."""

import re
import socket
import time
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element

from emberwatch.journal.markup import add_children
from emberwatch.journal.merging import NEARBY_M
from emberwatch.journal.records import Alert, AlertKind, Incident, Outcome
from emberwatch.journal.wording import local_time, short_name
from emberwatch.verdicts import Verdict

NAMESPACE = "urn:oasis:names:tc:emergency:cap:1.2"
_CERTAINTY = {None: "Possible", Outcome.CONFIRMED: "Observed", Outcome.FALSE_ALARM: "Unlikely"}


def cap_time(seconds: float) -> str:
    """Whole seconds with a numeric offset; UTC is written -00:00."""
    return local_time(seconds).isoformat(timespec="seconds").replace("+00:00", "-00:00")


def message(incident: Incident, alerts: Sequence[Alert]) -> dict[str, Any]:
    """The incident as it now stands: an Alert, or an Update or Cancel of that first Alert."""
    sender = "emberwatch@" + re.sub(r"[^\w.-]", "-", socket.gethostname())
    first = f"emberwatch-{incident.id}"
    changed = _last_change(incident, alerts)
    stage = f"{incident.state}-{incident.outcome or incident.verdict}".replace(" ", "-")
    revised = "Cancel" if incident.outcome is Outcome.FALSE_ALARM else "Update"
    return {
        "@xmlns": NAMESPACE,
        "identifier": f"{first}-{stage}-{int(changed)}" if changed else first,
        "sender": sender,
        "sent": cap_time(changed or incident.opened),
        "status": "Actual",
        "msgType": revised if changed else "Alert",
        "scope": "Restricted",
        "restriction": "For responders: an automatic detection, not a public warning",
        "references": changed and f"{sender},{first},{cap_time(incident.opened)}",
        "incidents": incident.id,
        "info": _info(incident),
    }


def _last_change(incident: Incident, alerts: Sequence[Alert]) -> float | None:
    times = [alert.time for alert in alerts if alert.kind is AlertKind.ESCALATION]
    judged = incident.acknowledged if incident.outcome else None
    return max(filter(None, [*times, judged, incident.ended]), default=None)


def _info(incident: Incident) -> dict[str, object]:
    event, place = incident.verdict.capitalize(), incident.place
    taken = f" Picture taken {incident.taken.isoformat(' ')}." if incident.taken else ""
    return {
        "category": "Fire",
        "event": event,
        "urgency": "Past" if incident.ended else "Immediate",
        "severity": "Severe" if incident.verdict is Verdict.FIRE else "Unknown",
        "certainty": _CERTAINTY[incident.outcome],
        "onset": cap_time(incident.opened),
        "senderName": "Emberwatch",
        "headline": f"{event}: {short_name(incident.source)}"[:160],
        "description": f"{event} found by {incident.source}, score {incident.score:.2f}.{taken}",
        "area": {
            "areaDesc": "Around where the camera stood" if place else incident.source,
            "circle": place and f"{place.latitude:.7f},{place.longitude:.7f} {NEARBY_M / 1000}",
        },
    }


def feed(messages: Sequence[dict[str, Any]]) -> Element:
    entries = [
        {
            "id": f"urn:emberwatch:{each['identifier']}",
            "title": each["info"]["headline"],
            "updated": each["sent"],
            "content": {"@type": "application/cap+xml", "alert": each},
        }
        for each in messages
    ]
    children = {
        "id": "urn:emberwatch:incidents",
        "title": "Emberwatch incidents",
        "updated": cap_time(time.time()),
        "author": {"name": "Emberwatch"},
        "entry": entries,
    }
    return add_children(Element("feed", xmlns="http://www.w3.org/2005/Atom"), children)
