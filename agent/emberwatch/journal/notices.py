"""What each kind of alert says."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from emberwatch.journal.outbox import new_id
from emberwatch.journal.records import Alert, AlertKind, Incident
from emberwatch.journal.rows import Row, place_of
from emberwatch.journal.wording import counted, short_name

NAMES_LISTED = 3


def about_picture(kind: AlertKind, headline: str, incident: Row, picture: Row) -> Alert:
    """A new or worsening incident, shown by the picture that proved it."""
    return Alert(
        new_id(),
        kind,
        picture["seen"],
        picture["source"],
        f"{headline}: {short_name(picture['source'])}",
        PurePath(picture["path"] or "").name,
        incident["id"],
        incident["verdict"],
        picture["id"],
        picture["score"],
        place_of(picture) or place_of(incident),
    )


def reminder(worst: Incident, incidents: int, now: float) -> Alert:
    title = f"{worst.verdict.upper()} not acknowledged: {short_name(worst.source)}"
    detail = f"{counted(incidents, 'incident')} waiting for someone to look"
    return _about_several(AlertKind.REMINDER, worst, title, detail, now)


def backlog_summary(worst: Incident, verdicts: Counter[str], now: float) -> Alert:
    more = counted(verdicts.total(), "more incident")
    title = f"{worst.verdict.upper()}, {more}: {short_name(worst.source)}"
    found = " and ".join(f"{count:,} {verdict}" for verdict, count in sorted(verdicts.items()))
    detail = f"{found}, among pictures that were waiting"
    return _about_several(AlertKind.BACKLOG, worst, title, detail, now)


def _about_several(kind: AlertKind, worst: Incident, title: str, detail: str, now: float) -> Alert:
    evidence = (worst.id, worst.verdict, worst.picture, worst.score, worst.place)
    return Alert(new_id(), kind, now, worst.source, title, detail, *evidence)


def unreadable(source: str, pictures: Sequence[Row], now: float) -> Alert:
    title = f"{counted(len(pictures), 'picture')} not checked for fire: {short_name(source)}"
    listed = [f"{PurePath(p['path'] or '').name}: {p['error']}" for p in pictures[:NAMES_LISTED]]
    if len(pictures) > NAMES_LISTED:
        listed.append(f"and {len(pictures) - NAMES_LISTED:,} more")
    return Alert(new_id(), AlertKind.UNREADABLE, now, source, title, "; ".join(listed))


def fault(source: str, kind: str, state: str, detail: str, now: float) -> Alert:
    name, words = short_name(source), state.replace("-", " ")
    watched = kind in ("folder", "camera")
    title = f"Not watching {name}: {words}" if watched else f"Emberwatch {name}: {words}"
    return Alert(new_id(), AlertKind.HEALTH, now, source, title, detail, state=state)


def recovery(source: str, kind: str, state: str, detail: str, now: float) -> Alert:
    name = short_name(source)
    watched = kind in ("folder", "camera")
    title = f"Watching {name} again" if watched else f"Emberwatch {name}: back to normal"
    return Alert(new_id(), AlertKind.RECOVERY, now, source, title, detail, state=state)
