import json
import os
import re
import sys

import pytest
from playwright.sync_api import expect

from emberwatch.cases.user import UserCases
from emberwatch.console.address import incident_url
from emberwatch.console.pages.incidents import PAGE_LENGTH
from tests.console.station import Station
from tests.journal.sightings import photo
from tests.support.desktop import eventually
from tests.support.scenes import fire_picture

MARKUP = "<img src=x onerror=alert(1)>'\"&amp;{{7*7}}"


@pytest.fixture
def incident(station, page):
    """Its page is open, as a click on its notification would leave it."""
    opened = station.see("barn.jpg", fire_picture(), place=(40.25, -8.5)).incident
    page.goto(incident_url(opened))
    return lambda: station.journal.incidents.get(opened)


def press(page, key, answer):
    page.keyboard.press(key)
    expect(page.locator("#toast")).to_contain_text(answer)


def labels(station):
    return [case.label for case in UserCases(station.home).list()]


def test_it_shows_the_evidence_and_copies_the_position(incident, page):
    marked = page.get_by_alt_text("with a box around the evidence")
    eventually(lambda: marked.evaluate("image => image.naturalWidth"))
    expect(page.locator(".cases li").first).to_contain_text(
        re.compile(r"Distance \d.*Shipped", re.S)
    )
    assert page.locator(".cases img").count() == 0
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy coordinates").click()
    assert page.evaluate("navigator.clipboard.readText()") == "40.250000, -8.500000"


def test_one_key_each_decides_and_undo_goes_back_through_them(incident, station, page):
    press(page, "z", "Snoozed")
    assert incident().snoozed_until
    press(page, "c", "Confirmed")
    assert (incident().outcome, labels(station)) == ("confirmed", ["fire"])
    press(page, "x", "false alarm")
    assert (incident().state, labels(station)) == ("ended", ["clear"])
    expect(page.locator("#standing")).to_have_text("All clear")

    for _ in range(3):
        page.keyboard.press("u")
    eventually(lambda: incident().ringing)
    assert (incident().outcome, labels(station)) == (None, [])
    press(page, "u", "nothing to undo")


def test_a_confirmed_fire_is_shown_as_the_reason_for_the_next(incident, station, page):
    page.get_by_role("button", name="Confirm fire").click()
    page.get_by_role("button", name="It is over").click()
    eventually(lambda: incident().ended)
    again = station.see("again.jpg", fire_picture().resize((600, 450)))
    page.goto(incident_url(again.incident))
    nearest = page.locator(".cases li").first
    expect(nearest).to_contain_text("Your case")
    eventually(lambda: nearest.locator("img").evaluate("image => image.naturalWidth"))


def test_the_report_is_one_page_and_prints_without_the_token(station, page):
    recorded = station.journal.record(photo(name="n" * 250, source="/" + "long folder/" * 40))
    page.goto(station.link(f"/incidents/{recorded.incident}/report"))
    page.evaluate("addEventListener('beforeprint', () => window.printedAs = location.href)")
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1
    assert page.evaluate("printedAs") == f"{station.origin}/report"


def test_an_incident_is_exported(incident, page):
    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="GeoJSON").click()
    (feature,) = json.loads(download.value.path().read_bytes())["features"]
    assert (feature["id"], feature["geometry"]["coordinates"]) == (incident().id, [-8.5, 40.25])


def test_the_list_pages_through_every_incident(station, page):
    made = {station.journal.record(photo()).incident for _ in range(PAGE_LENGTH + 3)}
    page.goto(station.link("/incidents"))
    listed = page.content()
    page.get_by_role("link", name="Older").click()
    expect(page.locator("#incidents .list a")).to_have_count(3)
    assert set(re.findall(r"/incidents/(\w+)", listed + page.content())) == made


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such file name")
def test_names_stay_text_on_every_page(home, tmp_path, page):
    name = MARKUP + os.fsdecode(b"\xff")
    with Station(home, tmp_path / name) as station:
        picture = station.see(f"{name}.jpg", fire_picture())
        station.see(f"{name}.png", b"These are not the bytes of a picture.")
        paths = ["/", "/kiosk", "/settings", "/incidents", "/triage", "/triage?verdict=unreadable"]
        paths += [f"/incidents/{picture.incident}{end}" for end in ("", "/report")]
        paths += [f"/pictures/{picture.id}{end}" for end in ("/similar", "")]
        for path in paths:
            assert page.goto(station.link(path)).ok
            assert MARKUP + "\ufffd" in page.locator("body").text_content(), path
            assert page.locator("[onerror]").count() == 0


def test_a_link_to_a_pruned_incident_explains_itself(station, page):
    assert page.goto(incident_url("gone")).status == 404
    expect(page.get_by_text("The journal has no incident 'gone'")).to_be_visible()
