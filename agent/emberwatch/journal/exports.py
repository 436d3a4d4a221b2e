"""Incidents as files for spreadsheets, maps and emergency systems."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from emberwatch.errors import EmberwatchError
from emberwatch.journal import cap
from emberwatch.journal.journal import Journal
from emberwatch.journal.markup import add_children, document
from emberwatch.journal.records import Incident
from emberwatch.journal.wording import iso_time, legible, short_name

COLUMNS = (
    *("incident", "state", "verdict", "score", "outcome", "opened", "last_seen", "taken"),
    *("latitude", "longitude", "source", "path", "pictures", "acknowledged", "ended"),
)
PICTURES_PER_READ = 500
# Also after a semicolon, at which spreadsheets in much of Europe split the line.
_FORMULA_START = re.compile(r"(^|;)(?=[\s\"]*[=+\-@])")


class UnknownFormat(EmberwatchError):
    """Its message lists those there are."""


@dataclass(frozen=True)
class Export:
    content: bytes
    media_type: str
    suffix: str


def export(incidents: Sequence[Incident], format_name: str, journal: Journal) -> Export:
    """`format_name` is one of FORMATS."""
    if format_name.lower() not in FORMATS:
        raise UnknownFormat(f"{format_name!r} is not one of the formats {', '.join(FORMATS)}")
    return FORMATS[format_name.lower()](incidents, journal)


def flat_records(incidents: Sequence[Incident], journal: Journal) -> list[dict[str, object]]:
    """One value for each of COLUMNS; `path` is the best picture's."""
    paths = {
        picture.id: picture.path
        for start in range(0, len(incidents), PICTURES_PER_READ)
        for picture in journal.pictures.many(
            incident.picture for incident in incidents[start : start + PICTURES_PER_READ]
        )
    }
    return [_flat(incident, paths.get(incident.picture)) for incident in incidents]


def _flat(incident: Incident, path: str | None) -> dict[str, object]:
    place = {k: round(v, 7) for k, v in incident.place._asdict().items()} if incident.place else {}
    fields = {**incident.as_json(), **place, "path": path}
    values = {column: fields.get(column) for column in COLUMNS}
    return {name: legible(v) if isinstance(v, str) else v for name, v in values.items()}


def _csv(incidents: Sequence[Incident], journal: Journal) -> Export:
    return spreadsheet(COLUMNS, (row.values() for row in flat_records(incidents, journal)))


def spreadsheet(columns: Iterable[str], rows: Iterable[Iterable[object]]) -> Export:
    """CSV in which no text can pass for a formula."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows(map(_defused, row) for row in rows)
    # Without the byte order mark, Excel takes UTF-8 for the local code page.
    return Export(text.getvalue().encode("utf-8-sig"), "text/csv", ".csv")


def _defused(cell: object) -> object:
    return _FORMULA_START.sub(r"\1'", legible(cell)) if isinstance(cell, str) else cell


def _geojson(incidents: Sequence[Incident], journal: Journal) -> Export:
    features = [
        {"type": "Feature", "id": row["incident"], "geometry": _point(row), "properties": row}
        for row in flat_records(incidents, journal)
    ]
    text = json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False)
    return Export(f"{text}\n".encode(), "application/geo+json", ".geojson")


def _point(row: dict[str, object]) -> dict[str, object] | None:
    if row["latitude"] is None:
        return None
    return {"type": "Point", "coordinates": [row["longitude"], row["latitude"]]}


def _kml(incidents: Sequence[Incident], journal: Journal) -> Export:
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    rows = flat_records(incidents, journal)
    placemarks = [_placemark(*pair) for pair in zip(incidents, rows, strict=True)]
    add_children(root, {"Document": {"name": "Emberwatch incidents", "Placemark": placemarks}})
    return Export(document(root), "application/vnd.google-earth.kml+xml", ".kml")


def _placemark(incident: Incident, row: dict[str, object]) -> dict[str, object]:
    """Map viewers show names and values as HTML, so angle brackets give way to look-alikes."""
    as_text = str.maketrans("<>", "‹›")
    data = [
        {"@name": name, "value": str(value).translate(as_text)}
        for name, value in row.items()
        if value is not None
    ]
    place = incident.place
    return {
        "name": f"{incident.outcome or incident.verdict}: {short_name(incident.source)}".translate(
            as_text
        ),
        "TimeStamp": {"when": row["taken"] or iso_time(incident.opened)},
        "ExtendedData": {"Data": data},
        "Point": place and {"coordinates": f"{place.longitude:.7f},{place.latitude:.7f}"},
    }


def _cap(incidents: Sequence[Incident], journal: Journal) -> Export:
    """A CAP document holds one alert, so any other number go into an Atom feed."""
    messages = [cap.message(each, journal.outbox.alerts(each.id, -1)) for each in incidents]
    if len(messages) == 1:
        root = add_children(Element("alert"), messages[0])
        return Export(document(root), "application/cap+xml", ".cap")
    return Export(document(cap.feed(messages)), "application/atom+xml", ".atom")


FORMATS: dict[str, Callable[[Sequence[Incident], Journal], Export]] = {
    "csv": _csv,
    "geojson": _geojson,
    "kml": _kml,
    "cap": _cap,
}
