import re

from PIL import Image, ImageDraw
from playwright.sync_api import expect

from emberwatch.leaves.identifier import LeafIdentifier
from tests.console.station import jpeg
from tests.support.desktop import eventually
from tests.support.scenes import plain_picture


def leaf():
    image = Image.new("RGB", (640, 480), (240, 238, 230))
    ImageDraw.Draw(image).ellipse((160, 170, 480, 310), (50, 110, 40))
    return jpeg(image)


def choose(page, name, data):
    page.set_input_files("[type=file]", {"name": name, "mimeType": "image/jpeg", "buffer": data})
    expect(page.locator("#results > :first-child:not(.neutral)")).to_contain_text(name)
    return page.locator("#results > :first-child")


def test_a_dropped_leaf_gets_the_top_five(bare_station, page):
    page.goto(bare_station.link("/leaves"))
    result = choose(page, "leaf.jpg", leaf())
    best = [each.species.replace("_", " ") for each in LeafIdentifier().identify(leaf()).ranking]
    expect(result.locator(".ranking .wrap")).to_have_text(best[:5])
    expect(result).to_contain_text("40 species only")
    eventually(lambda: result.locator("img").evaluate("image => image.naturalWidth"))

    expect(choose(page, "field.jpg", jpeg(plain_picture()))).to_contain_text("Unsure")
    expect(choose(page, "cut.jpg", leaf()[:900])).to_contain_text("could not be read")
    assert not bare_station.journal.pictures.counts()


def test_a_watched_folder_of_leaves_is_listed(bare_station, tmp_path):
    (tmp_path / "oak.jpg").write_bytes(leaf())
    bare_station.post("/settings/folders/new", path=str(tmp_path), mode="leaves")
    listed = eventually(lambda: re.search(rb"oak.jpg.*", bare_station.get("/leaves").data, re.S))
    assert listed[0].count(b'class="bar"') == 5
    assert b"oak.jpg" not in bare_station.get("/triage").data
