import csv
import io
import json
import re
from datetime import datetime

import pytest
from playwright.sync_api import expect

from emberwatch.cases.user import UserCases
from emberwatch.console.filters import key
from emberwatch.verdicts import Place
from tests.console.station import jpeg
from tests.journal.sightings import CLEAR, FIRE, SMOKE, UNREADABLE, photo
from tests.support.scenes import fire_picture, plain_picture

DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture
def card(station):
    for name, verdict, score, source, day, place in [
        ("low.jpg", CLEAR, 0.1, "/north", datetime(2026, 8, 1, 0, 0), Place(40.0, -8.0)),
        ("top.jpg", FIRE, 0.99, "/north", datetime(2026, 8, 2, 23, 59, 59), Place(40.1, -8.1)),
        ("mid.jpg", SMOKE, 0.7, "/south", datetime(2026, 8, 3, 0, 0), None),
        ("=bad.jpg", UNREADABLE, None, "/south", None, None),
    ]:
        sighting = photo(verdict, name=name, source=source, score=score, taken=day, place=place)
        station.journal.record(sighting)
    return station


def names(station, query=""):
    return re.findall(r">(=?\w+\.jpg)<", station.get(f"/triage?{query}").data.decode())


def test_the_grid_is_ranked_and_filtered(card):
    assert names(card) == ["top.jpg", "mid.jpg", "low.jpg"]
    assert names(card, "view=newest") == ["mid.jpg", "top.jpg", "low.jpg"]
    assert names(card, "verdict=smoke") == ["mid.jpg"]
    assert names(card, f"source={key('/north')}&verdict=") == ["top.jpg", "low.jpg"]
    assert names(card, "since=2026-08-02&until=2026-08-02") == ["top.jpg"]
    assert names(card, "since=0001-01-01&until=9999-12-31") == names(card)
    assert b"From date is after" in card.get("/triage?since=2026-08-03&until=2026-08-02").data


def test_filters_and_the_unreadable_list_in_the_browser(card, page):
    page.goto(card.link("/triage"))
    page.get_by_label("Source").select_option(label="/south")
    expect(page.locator(".tile")).to_have_count(1)
    page.get_by_role("link", name="See which").click()
    expect(page.locator(".entry.unreadable")).to_contain_text("=bad.jpg the file is empty")


def test_pages_follow_on(station, page):
    for number in range(65):
        station.journal.record(photo(CLEAR, name=f"p{number}.jpg", score=number / 1000))
    page.goto(station.link("/triage"))
    page.keyboard.press(".")
    expect(page.locator(".tile .clip")).to_have_text([f"p{n}.jpg" for n in (4, 3, 2, 1, 0)])


def test_keys_label_move_on_and_undo(station, page):
    for seed in range(3):
        station.see(f"{seed}.jpg", plain_picture(seed))
    page.goto(station.link("/triage"))
    for pressed in ("ArrowRight", "f", "s", "n"):
        page.keyboard.press(pressed)
    badges = page.locator(".tile .shot .badge:visible")
    expect(badges).to_have_text(["Labelled fire", "Labelled smoke", "Labelled clear"])
    page.keyboard.press("u")
    expect(badges).to_have_text(["Labelled fire", "Labelled smoke"])
    assert [case.label for case in UserCases(station.home).list()] == ["fire", "smoke"]


def test_the_viewer_labels_and_goes_on_to_the_next(station, page):
    for seed in range(2):
        station.see(f"{seed}.jpg", plain_picture(seed))
    page.goto(station.link("/triage?view=newest"))
    page.locator(".tile").first.click()
    page.get_by_role("button", name="It is smoke").click()
    expect(page.locator("dialog h2")).to_have_text("0.jpg")
    page.keyboard.press("n")
    expect(page.locator("dialog")).to_be_hidden()
    expect(page.locator("#toast")).to_be_visible()
    assert [case.label for case in UserCases(station.home).list()] == ["smoke", "clear"]


def test_more_like_this_finds_the_same_scene(station, page):
    station.see("fire.jpg", fire_picture(1))
    station.see("twin.jpg", fire_picture(1).resize((600, 450)))
    station.see("other.jpg", plain_picture(2))
    page.goto(station.link("/triage"))
    page.locator(".tile", has_text="fire.jpg").focus()
    page.keyboard.press("m")
    expect(page.locator(".tile .clip")).to_have_text(["twin.jpg", "other.jpg"])


def test_a_dropped_picture_is_judged_and_an_unreadable_one_is_not_called_clear(station, page):
    page.goto(station.link("/triage"))
    page.evaluate(DROP, ["barn.jpg", list(jpeg(fire_picture()))])
    page.evaluate(DROP, ["notes.jpg", list(b"These are not the bytes of a picture.")])
    expect(page.locator("#results .badge")).to_have_text(["Unreadable", "Fire"])
    expect(page.locator("#standing")).to_have_text("FIRE")
    page.get_by_role("button", name="Look and label").click()
    page.get_by_role("button", name="It is neither").click()
    expect(page.locator("#standing")).to_have_text("All clear")


def test_a_mark_on_the_plot_opens_its_picture(card, page):
    page.goto(card.link("/triage?view=positions"))
    expect(page.locator("#plot .mark")).to_have_count(2)
    page.locator("#plot .mark.fire").click()
    expect(page.locator("dialog h2")).to_have_text("top.jpg")


def test_exports_follow_the_filters(card):
    text = card.get(f"/export/pictures?source={key('/south')}").data.decode("utf-8-sig")
    rows = [(row["path"], row["verdict"]) for row in csv.DictReader(io.StringIO(text))]
    assert rows == [("/south/mid.jpg", "smoke"), ("/south/=bad.jpg", "unreadable")]
    features = json.loads(card.get("/export/geojson?until=2026-08-02").data)["features"]
    assert [each["properties"]["path"] for each in features] == ["/north/top.jpg"]
    assert json.loads(card.get("/export/geojson?state=ended").data)["features"] == []
    assert all(card.get(f"/export/{name}").status == 200 for name in ("csv", "kml", "cap"))
