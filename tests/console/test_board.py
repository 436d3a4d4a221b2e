import re
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from emberwatch.console.situation import Situation, Standing
from emberwatch.journal.records import IncidentState
from emberwatch.settings import FolderSettings
from emberwatch.sources.source import Health, State
from emberwatch.watch.snapshot import SourceView
from tests.journal.sightings import FIRE, SMOKE, photo
from tests.support.agent import RunningAgent
from tests.support.desktop import eventually
from tests.support.scenes import fire_picture, plain_picture

# Counts the looped sounds that are really playing.
LISTEN = """
window.sounds = new Set();
for (const [name, note] of [["start", "add"], ["stop", "delete"]]) {
  const real = AudioBufferSourceNode.prototype[name];
  AudioBufferSourceNode.prototype[name] = function () { sounds[note](this); real.call(this); };
}"""


def headline(page):
    return page.locator("h1:visible")


def sounding(page):
    return page.evaluate("[...sounds].some(s => s.loop && s.context.state == 'running')")


def test_the_board_follows_the_folder(station, page):
    page.goto(station.url)
    expect(headline(page)).to_have_text("All clear")
    station.see("field.jpg", plain_picture())
    latest = page.get_by_alt_text("Its latest picture")
    eventually(lambda: latest.evaluate("image => image.naturalWidth"))

    station.see("empty.jpg", b"These are not the bytes of a picture.")
    expect(page.get_by_text("1 file could not be read")).to_be_visible()
    station.see("barn.jpg", fire_picture())
    expect(headline(page)).to_have_text("FIRE")
    expect(page).to_have_title("FIRE · Board · Emberwatch")
    page.get_by_role("link", name="See the picture").click()
    expect(page.get_by_text("barn.jpg")).to_be_visible()


def test_a_lost_folder_is_never_all_clear(station, page):
    page.goto(station.url)
    shutil.rmtree(station.folder)
    expect(headline(page)).to_have_text("NOT WATCHING")
    expect(page.locator(".hero:visible")).to_contain_text("card: missing")
    station.journal.record(photo(SMOKE))
    expect(headline(page)).to_have_text("SMOKE")
    expect(page.locator(".hero:visible")).to_contain_text("Not watching")


def test_a_hung_agent_is_never_all_clear(station):
    assert b"All clear" in station.get("/board").data
    station.agent.dispatcher.stop()
    board = station.get("/board").data
    assert b"All clear" not in board and b"Emberwatch: stalled" in board


def test_a_leaf_folder_alone_is_not_watching_for_fire(bare_station, tmp_path):
    bare_station.set_settings(f"[[folders]]\npath = '{tmp_path}'\nmode = 'leaves'\n")
    assert b"No folder or camera is being watched for fire" in bare_station.get("/").data


def test_the_kiosk_sounds_until_acknowledged(station, page):
    page.add_init_script(LISTEN)
    page.goto(station.link("/kiosk"))
    page.get_by_role("button", name="Full screen").click()
    eventually(lambda: page.evaluate("Boolean(document.fullscreenElement)"))
    assert not sounding(page)

    incidents = [station.journal.record(photo(verdict)).incident for verdict in (FIRE, SMOKE)]
    expect(headline(page)).to_have_text("FIRE")
    eventually(lambda: sounding(page))
    page.get_by_role("button", name="Acknowledge all").click()
    eventually(lambda: not sounding(page))
    expect(headline(page)).to_have_text("FIRE")
    assert {station.journal.incidents.get(i).state for i in incidents} == {"acknowledged"}

    page.keyboard.press("u")
    eventually(lambda: sounding(page))


def test_a_kiosk_that_loses_its_agent_keeps_the_fire_and_can_be_silenced(station, page):
    page.add_init_script(LISTEN)
    page.clock.install()
    station.journal.record(photo(FIRE))
    page.goto(station.link("/kiosk"))
    headline(page).click()
    station.console.stop()
    page.clock.fast_forward(6000)
    expect(page.locator(".hero:visible")).to_contain_text("when there was FIRE at north")
    eventually(lambda: sounding(page))
    page.get_by_role("button", name="Silence").click()
    assert not sounding(page)


def test_a_blind_kiosk_chirps_after_a_while(bare_station, page):
    page.add_init_script(LISTEN)
    page.clock.install()
    page.goto(bare_station.link("/kiosk"))
    headline(page).click()
    page.clock.fast_forward(16_000)
    eventually(lambda: sounding(page))


@pytest.mark.parametrize(
    ("states", "waiting", "expected"),
    [
        ([State.OK, State.ENDED], 3, Standing.CLEAR),
        ([State.OK], 5000, Standing.CHECKING),
        ([State.OK, State.STARTING], 0, Standing.STARTING),
        ([State.ENDED], 0, Standing.BLIND),
        ([], 0, Standing.BLIND),
    ],
)
def test_all_clear_waits_for_every_source_and_picture(states, waiting, expected):
    folder = FolderSettings("card")
    sources = [SourceView("card", "folder", Health(s), None, waiting, folder, True) for s in states]
    assert Situation(sources, [], [], [], {}).standing is expected


def test_the_board_says_what_has_been_done_about_an_incident(station, page):
    first, second = (station.journal.record(photo()).incident for _ in range(2))
    page.goto(station.link("/"))
    progress = page.locator(".hero.when-live p").nth(1)
    expect(progress).to_have_text("2 incidents in all")
    station.journal.actions.acknowledge(first, second)
    expect(progress).to_have_text("Acknowledged · 2 incidents in all")
    station.journal.actions.end(first)
    station.journal.actions.snooze(second)
    expect(progress).to_have_text(re.compile(r"^Snoozed until \d\d:\d\d\s*$"))


def test_acknowledging_spares_what_the_screen_had_not_shown(station):
    worse = station.journal.record(photo(SMOKE, seed=1)).incident
    seen = station.journal.incidents.get(station.journal.record(photo()).incident)
    unseen = station.journal.record(photo()).incident
    station.journal.record(photo(FIRE, seed=1))
    station.post("/incidents/acknowledge", shown=seen.opened)
    assert station.journal.incidents.get(seen.id).state is IncidentState.ACKNOWLEDGED
    assert all(station.journal.incidents.get(each).ringing for each in (unseen, worse))


def test_the_kiosk_says_when_the_agent_hangs_or_dies_and_recovers(page, tmp_path):
    with ExitStack() as stack:
        agent = stack.enter_context(RunningAgent(tmp_path))
        page.goto(agent.console.replace("/?", "/kiosk?"))
        expect(headline(page)).to_have_text("All clear")
        agent.family()[0].suspend()
        expect(headline(page)).to_have_text("NOT WATCHING")
        assert "All clear" not in page.locator("body").inner_text() + page.title()

        agent.kill()
        stack.enter_context(RunningAgent(tmp_path)).wait_for("ready")
        expect(headline(page)).to_have_text("All clear")
