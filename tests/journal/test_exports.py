import csv
import io
import json
import re
from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lxml import etree

from emberwatch.journal.exports import export
from emberwatch.verdicts import Place
from tests.journal.sightings import SMOKE, START, frame, photo

CAP = "{urn:oasis:names:tc:emergency:cap:1.2}"
SYDNEY = Place(-33.8688, 151.2093)


@pytest.fixture
def exported(journal):
    def content(format_name, *incidents):
        found = [journal.incidents.get(each) for each in incidents] or journal.incidents.find()
        return export(found, format_name, journal).content

    return content


@pytest.fixture
def two(journal, clock):
    """Newest first: a photo with a place, and a camera's smoke without."""
    journal.record(frame(SMOKE, source="Tür 北"))
    clock.wait(60)
    journal.record(photo(name="a.jpg", place=SYDNEY, taken=datetime(2026, 8, 1, 12)))


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def cap_fields(content):
    root = etree.fromstring(content)
    return {each.tag.removeprefix(CAP): each.text.strip() for each in root.iterdescendants()}


def test_csv_opens_in_a_spreadsheet(exported, two):
    content = exported("CSV")
    assert content.startswith(b"\xef\xbb\xbfincident,") and content.endswith(b"\r\n")
    fire, smoke = rows(content)
    assert (fire["latitude"], fire["longitude"]) == ("-33.8688", "151.2093")
    assert (fire["taken"], fire["path"]) == ("2026-08-01T12:00:00", "/photos/north/a.jpg")
    assert (smoke["source"], smoke["latitude"]) == ("Tür 北", "")
    assert datetime.fromisoformat(smoke["opened"]).timestamp() == START


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "a;=1", 'a;"=1'])
def test_no_cell_starts_a_formula(journal, exported, name):
    journal.record(frame(source=name))
    cells = rows(exported("csv"))[0]["source"].split(";")
    assert not any(cell.lstrip(' \t"').startswith(tuple("=+-@")) for cell in cells)


def test_geojson_is_longitude_first_and_null_without_a_place(exported, two):
    fire, smoke = json.loads(exported("geojson"))["features"]
    assert fire["geometry"] == {"type": "Point", "coordinates": [151.2093, -33.8688]}
    assert (smoke["geometry"], smoke["properties"]["verdict"]) == (None, "smoke")


def test_kml_is_longitude_first_and_holds_no_html(journal, exported, two):
    journal.record(frame(source="<img src=x>"))
    root = etree.fromstring(exported("kml"))
    assert len(root.findall(".//{http://www.opengis.net/kml/2.2}Placemark")) == 3
    assert [each.text for each in root.iter("{*}coordinates")] == ["151.2093000,-33.8688000"]
    assert "<" not in "".join(root.itertext())


def test_cap_follows_the_schemas_order_and_forms(journal, exported):
    fields = cap_fields(exported("cap", journal.record(photo(place=SYDNEY)).incident))
    order = """identifier sender sent status msgType scope restriction incidents info category event
        urgency severity certainty onset senderName headline description area areaDesc circle"""
    assert list(fields) == order.split()
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?!\+00:00)[-+]\d\d:\d\d", fields["sent"])
    assert fields["circle"] == "-33.8688000,151.2093000 0.2"
    assert (fields["msgType"], fields["scope"]) == ("Alert", "Restricted")
    assert fields["certainty"] == "Possible"


@pytest.mark.parametrize(
    ("action", "kind", "certainty"),
    [
        ("confirm", "Update", "Observed"),
        ("false_alarm", "Cancel", "Unlikely"),
        ("end", "Update", "Possible"),
    ],
)
def test_a_later_cap_message_refers_to_the_first(journal, clock, exported, action, kind, certainty):
    incident = journal.record(photo()).incident
    first = cap_fields(exported("cap"))
    clock.wait(60)
    getattr(journal.actions, action)(incident)
    later = cap_fields(exported("cap"))
    assert (later["msgType"], later["certainty"]) == (kind, certainty)
    assert later["references"] == "{sender},{identifier},{sent}".format(**first)
    assert later["identifier"] != first["identifier"]


def test_several_cap_messages_make_a_feed(exported, two):
    feed = etree.fromstring(exported("cap"))
    assert feed.tag == "{http://www.w3.org/2005/Atom}feed"
    assert [each.text for each in feed.iter(f"{CAP}event")] == ["Fire", "Smoke"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(codec="utf-8") | st.sampled_from('\udcff\x00<&]>",\r\n\uffff')))
def test_any_name_gives_files_that_parse(journal, exported, name):
    incident = journal.record(frame(source=name, seed=1)).incident
    assert [row["incident"] for row in rows(exported("csv", incident))] == [incident]
    assert json.loads(exported("geojson", incident))["features"][0]["id"] == incident
    for markup in ("kml", "cap"):
        assert incident in etree.fromstring(exported(markup, incident)).itertext()
