"""Opening an incident, adding pictures to it, and deciding when it alerts."""

import json
import secrets

from emberwatch.journal import notices
from emberwatch.journal.merging import incident_for, overlap, shows_same_view
from emberwatch.journal.outbox import enqueue
from emberwatch.journal.records import Alert, AlertKind, IncidentState
from emberwatch.journal.rows import Connection, Row, box_of
from emberwatch.verdicts import Box, Verdict

# "Clearly grown": this many times the area last alerted, and this much more of the picture.
GROWTH_FACTOR = 2.5
GROWTH_AT_LEAST = 0.01
# Flames flicker, so a camera must show the growth in this many reports running.
GROWTH_FRAMES = 3
# For this long after its alert, a camera's largest box sets the size to grow from.
SETTLING_S = 10
BEST_FRAMES = 6
# Easy to read out and type, and nothing that a spreadsheet would take for a number or a date.
ID_LETTERS = "bcdfghjkmnpqrstvwxz"
ID_LENGTH = 10

REOPENED = dict.fromkeys(("acknowledged", "snoozed_until", "ended")) | {"state": IncidentState.OPEN}


def track(db: Connection, picture: Row, camera: bool, backlog: bool) -> tuple[str, Alert | None]:
    """Give a stored picture of fire or smoke its incident, and raise the alert that is due."""
    if picture["incident"]:
        incident = db.row("SELECT * FROM incidents WHERE id = ?", picture["incident"])
    else:
        incident = incident_for(db, picture, camera)
    incident = incident or _opened(picture, camera)
    news = _news(db, incident, picture)
    _absorb(db, incident, picture)
    alert = _announce(db, incident, picture, news, backlog) if news else None
    if _is_ringing(incident):
        incident["box"] = _around(box_of(incident), box_of(picture))
    db.insert("incidents", incident, "REPLACE")
    db.update("pictures", picture["id"], incident=incident["id"])
    if camera:
        _drop_lesser_frames(db, incident, picture)
    return incident["id"], alert


def _opened(picture: Row, camera: bool) -> Row:
    shared = ("source", "verdict", "score", "taken", "latitude", "longitude")
    return {
        **REOPENED,
        **{column: picture[column] for column in shared},
        "id": "".join(secrets.choice(ID_LETTERS) for _ in range(ID_LENGTH)),
        "camera": camera,
        "picture": picture["id"],
        "pictures": 0,
        "opened": picture["seen"],
        "outcome": None,
        "alerted": None,
        "silent_since": picture["seen"],
        "area": _area(picture),
        "box": None,
        "worse_frames": 0,
    }


def _area(picture: Row) -> float:
    box = box_of(picture)
    return box.area if box else 0.0


def _around(*boxes: Box | None) -> str | None:
    """The smallest box that holds the others, as it is stored."""
    edges = list(zip(*filter(None, boxes), strict=True))
    return json.dumps([*map(min, edges[:2]), *map(max, edges[2:])]) if edges else None


def _news(db: Connection, incident: Row, picture: Row) -> tuple[AlertKind, str] | None:
    """What this picture tells people that they have not been told."""
    verdict = picture["verdict"]
    if incident["alerted"] is None and incident["state"] == IncidentState.OPEN:
        worst = Verdict.FIRE if Verdict.FIRE in (verdict, incident["verdict"]) else verdict
        return AlertKind.INCIDENT, worst.upper()
    if (incident["verdict"], verdict) == (Verdict.SMOKE, Verdict.FIRE):
        return AlertKind.ESCALATION, "Smoke has turned to FIRE"
    spread = _is_elsewhere(incident, picture) and shows_same_view(db, incident, picture)
    # A plume's box says nothing of the size of the flames under it.
    if not spread and verdict != incident["verdict"]:
        return None
    worse = spread or _is_larger(incident, picture)
    incident["worse_frames"] = incident["worse_frames"] + 1 if worse else 0
    if incident["worse_frames"] < (GROWTH_FRAMES if incident["camera"] else 1):
        return None
    return AlertKind.ESCALATION, f"{verdict.upper()} has {'spread' if spread else 'grown'}"


def _is_ringing(incident: Row) -> bool:
    return incident["state"] == IncidentState.OPEN and not incident["snoozed_until"]


def _is_elsewhere(incident: Row, picture: Row) -> bool:
    """Silencing a campfire must not hide a second fire across the same view."""
    shown, box = box_of(incident), box_of(picture)
    return bool(shown and box and not (_is_ringing(incident) or overlap(shown, box)))


def _is_larger(incident: Row, picture: Row) -> bool:
    area, before = _area(picture), incident["area"]
    settling = abs(picture["seen"] - (incident["alerted"] or 0)) < SETTLING_S
    if not before or (incident["camera"] and settling and _is_ringing(incident)):
        incident["area"] = max(before, area)
        return False
    return bool(area >= max(before * GROWTH_FACTOR, before + GROWTH_AT_LEAST))


def _absorb(db: Connection, incident: Row, picture: Row) -> None:
    incident["pictures"] += picture["incident"] is None
    incident["last_seen"] = picture["seen"]
    if _severity(picture) > _severity(incident):
        incident |= {"verdict": picture["verdict"], "score": picture["score"]}
        incident["picture"] = picture["id"]
    for column in ("taken", "latitude", "longitude"):
        incident[column] = picture[column] if incident[column] is None else incident[column]


def _severity(row: Row) -> tuple[bool, float]:
    return row["verdict"] == Verdict.FIRE, row["score"]


def _announce(
    db: Connection, incident: Row, picture: Row, news: tuple[AlertKind, str], backlog: bool
) -> Alert | None:
    incident |= REOPENED | {"area": _area(picture), "worse_frames": 0, "outcome": None}
    incident |= {"alerted": None, "silent_since": picture["seen"]}
    if backlog and not _leads_backlog(db, picture):
        return None
    incident["alerted"] = picture["seen"]
    return enqueue(db, notices.about_picture(*news, incident, picture))


def _leads_backlog(db: Connection, picture: Row) -> bool:
    """A backlog's first alarm alerts at once, and so does its first fire after only smoke."""
    backlog = db.row("SELECT alerted FROM backlogs WHERE source = ?", picture["source"])
    leads = not backlog or (backlog["alerted"], picture["verdict"]) == (Verdict.SMOKE, Verdict.FIRE)
    worst = backlog["alerted"] if backlog and not leads else picture["verdict"]
    row = {"source": picture["source"], "alerted": worst, "last_seen": picture["seen"]}
    db.insert("backlogs", row, "REPLACE")
    return leads


def _drop_lesser_frames(db: Connection, incident: Row, newest: Row) -> None:
    """A fire that burns for hours keeps its best frames, its newest, and those that alerted."""
    db.run(
        "DELETE FROM pictures WHERE incident = ?1 AND label IS NULL AND id NOT IN (?2, ?3)"
        " AND id NOT IN (SELECT picture FROM alerts WHERE incident = ?1)"
        " AND id NOT IN (SELECT id FROM pictures WHERE incident = ?1"
        "   ORDER BY verdict = 'fire' DESC, rank DESC, id LIMIT ?4)",
        *(incident["id"], incident["picture"], newest["id"], BEST_FRAMES),
    )
