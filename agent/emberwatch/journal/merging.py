"""Which incident a picture of fire or smoke belongs to. In doubt, a new one."""

import math
from datetime import datetime

from emberwatch.journal.records import Outcome
from emberwatch.journal.rows import Connection, Row, box_of, place_of
from emberwatch.verdicts import Box, Place

CAMERA_QUIET_S = 5 * 60
PHOTO_WINDOW_S = 10 * 60
NEARBY_M = 200
# Frames judged before a correction took effect are still on their way.
FALSE_ALARM_GRACE_S = 30
# Only the latest are compared, so that a card full of fires takes linear time.
PHOTOS_COMPARED = 100
EARTH_RADIUS_M = 6_371_000


def incident_for(db: Connection, picture: Row, camera: bool) -> Row | None:
    if camera:
        return _of_same_camera(db, picture)
    return _of_same_file(db, picture) or _of_same_scene(db, picture)


def _of_same_camera(db: Connection, frame: Row) -> Row | None:
    now = frame["seen"]
    latest = db.row(
        "SELECT * FROM incidents WHERE last_seen BETWEEN ? AND ? AND camera AND source = ?"
        " ORDER BY last_seen DESC, rowid DESC LIMIT 1",
        *(now - CAMERA_QUIET_S, now + CAMERA_QUIET_S, frame["source"]),
    )
    if latest and (latest["state"] != "ended" or _was_just_dismissed(db, latest, frame)):
        return latest
    return None


def _was_just_dismissed(db: Connection, incident: Row, frame: Row) -> bool:
    """Whether this is the very thing that a person has just called a false alarm."""
    if incident["outcome"] != Outcome.FALSE_ALARM or frame["verdict"] != incident["verdict"]:
        return False
    best = db.row("SELECT box FROM pictures WHERE id = ?", incident["picture"])
    recent = abs(frame["seen"] - incident["ended"]) <= FALSE_ALARM_GRACE_S
    return recent and best is not None and overlap(box_of(best), box_of(frame))


def overlap(a: Box | None, b: Box | None) -> bool:
    return bool(a and b and a.shared_with(b))


def _of_same_file(db: Connection, photo: Row) -> Row | None:
    """A renamed or copied file is no news while its incident lasts."""
    return db.row(
        "SELECT incidents.* FROM pictures JOIN incidents ON incidents.id = incident"
        " WHERE content_hash = ? AND incident IS NOT NULL AND state != 'ended' LIMIT 1",
        photo["content_hash"],
    )


def _of_same_scene(db: Connection, photo: Row) -> Row | None:
    earlier = db.rows(
        "SELECT incident, fingerprint, last_seen, pictures.taken, incidents.latitude,"
        " incidents.longitude FROM pictures INDEXED BY pictures_to_match"
        " JOIN incidents ON incidents.id = incident"
        " WHERE fingerprint IS NOT NULL AND state != 'ended' AND pictures.id >= coalesce("
        "   (SELECT id FROM pictures WHERE fingerprint IS NOT NULL ORDER BY id DESC"
        "    LIMIT 1 OFFSET ?), 0) ORDER BY pictures.id DESC",
        PHOTOS_COMPARED,
    )
    match = next((other for other in earlier if _same_scene(photo, other)), None)
    return match and db.row("SELECT * FROM incidents WHERE id = ?", match["incident"])


def _same_scene(photo: Row, other: Row) -> bool:
    """`other` has its incident's first place, so that a drone's path cannot chain fires."""
    if abs(photo["seen"] - other["last_seen"]) > PHOTO_WINDOW_S or _taken_apart(photo, other):
        return False
    here, there = place_of(photo), place_of(other)
    if here and there:
        return metres_between(here, there) <= NEARBY_M
    return _look_alike(photo, other)


def shows_same_view(db: Connection, incident: Row, picture: Row) -> bool:
    """Whether their boxes can be compared. Photos joined by their position may look any way."""
    if picture["latitude"] is None:
        return True
    best = db.row("SELECT fingerprint FROM pictures WHERE id = ?", incident["picture"])
    return best is not None and _look_alike(picture, best)


def _look_alike(photo: Row, other: Row) -> bool:
    from emberwatch.pictures.fingerprint import fingerprints_match

    prints = photo["fingerprint"], other["fingerprint"]
    return all(prints) and fingerprints_match(*(int(digits, 16) for digits in prints))


def _taken_apart(photo: Row, other: Row) -> bool:
    if not (photo["taken"] and other["taken"]):
        return False
    a, b = datetime.fromisoformat(photo["taken"]), datetime.fromisoformat(other["taken"])
    if not (a.tzinfo and b.tzinfo):
        a, b = a.replace(tzinfo=None), b.replace(tzinfo=None)
    return abs((a - b).total_seconds()) > PHOTO_WINDOW_S


def metres_between(a: Place, b: Place) -> float:
    """Along the great circle, by the haversine formula."""
    lat_a, lon_a, lat_b, lon_b = map(math.radians, (*a, *b))
    across = math.cos(lat_a) * math.cos(lat_b) * math.sin((lon_b - lon_a) / 2) ** 2
    haversine = math.sin((lat_b - lat_a) / 2) ** 2 + across
    return 2 * EARTH_RADIUS_M * math.asin(math.sqrt(min(1, haversine)))
