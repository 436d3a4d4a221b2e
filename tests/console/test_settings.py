import sys

import pytest
from playwright.sync_api import expect

from emberwatch.autostart import control
from emberwatch.console.filters import key
from emberwatch.settings import CameraSettings, load_settings
from tests.console.station import Station, jpeg
from tests.support.agent import RunningAgent
from tests.support.cameras import PASSWORD, USER, HttpCamera, free_port
from tests.support.desktop import desktop, eventually  # noqa: F401
from tests.support.receiver import receiver  # noqa: F401
from tests.support.scenes import fire_picture, plain_picture


@pytest.fixture
def camera():
    view = plain_picture()
    serving = HttpCamera(lambda: view, login="basic", rate=2).start()
    yield serving
    serving.stop()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_first_run_from_nothing_to_a_watched_folder(desktop, home, tmp_path, page):  # noqa: F811
    (tmp_path / "Photos" / "Drone").mkdir(parents=True)
    (tmp_path / "Photos" / "Drone" / "a.jpg").write_bytes(jpeg(plain_picture()))
    with Station(home) as station:
        page.goto(station.url)
        for name in ("Add a folder", "Photos", "Drone"):
            button(page, name).click()
        expect(page.get_by_text("No folders inside")).to_be_visible()
        button(page, "Watch this folder").click()
        expect(page.locator("#sources .badge")).to_have_text("Watching")
        latest = page.get_by_alt_text("Its latest picture")
        eventually(lambda: latest.evaluate("image => image.naturalWidth"))

        button(page, "Send a test alert").click()
        desktop.wait_for("TEST")
        expect(page.locator("#test-results")).to_contain_text("sent")
        page.get_by_role("link", name="Open the board").click()
        expect(page.locator("h1:visible")).to_have_text("All clear")
    assert [each.path for each in load_settings(home).folders] == [str(tmp_path / "Photos/Drone")]


def test_a_camera_is_added_masked_and_removed(bare_station, camera, page):
    page.goto(bare_station.link("/settings"))
    button(page, "Add a camera").click()
    address = f"http://127.0.0.1:{camera.port}/snapshot"
    fields = {"url": address, "name": "Gate", "user": USER, "password": PASSWORD}
    for name, value in fields.items():
        page.fill(f"[name={name}]", value)
    button(page, "Save").click()
    expect(page.locator("#watching .badge")).to_have_text("Watching")

    button(page, "Masks").click()
    eventually(lambda: page.get_by_alt_text("camera's view").evaluate("i => i.naturalWidth"))
    drag(page, (0.1, 0.1), (0.2, 0.2))
    drag(page, (0.75, 0.9), (0.5, 0.4))
    button(page, "Remove this mask").first.click()
    button(page, "Save").click()
    (mask,) = eventually(lambda: bare_station.sources[0].settings.masks)
    assert mask == pytest.approx((0.5, 0.4, 0.75, 0.9), abs=0.01)

    button(page, "Edit").click()
    page.select_option("[name=sensitivity]", "high")
    assert PASSWORD not in page.content()
    button(page, "Save").click()
    eventually(lambda: bare_station.sources[0].settings.sensitivity)
    (saved,) = load_settings(bare_station.home).cameras
    assert (saved.password, saved.masks, saved.sensitivity) == (PASSWORD, (mask,), "high")

    page.once("dialog", lambda question: question.accept())
    button(page, "Remove").click()
    expect(page.get_by_text("Nothing is watched yet")).to_be_visible()
    assert load_settings(bare_station.home).cameras == ()


def drag(page, start, end):
    box = page.locator(".mask-canvas").bounding_box()
    for (x, y), then in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        then()


def test_a_password_in_an_address_is_kept_and_never_shown(bare_station, camera):
    url = camera.url("snapshot", password="s3cret")
    bare_station.post("/settings/cameras/new", url=url)
    name = bare_station.sources[0].name
    path = f"/settings/cameras/{key(name)}"
    for shown in ("/", "/kiosk", "/settings", "/welcome", path, f"{path}/masks"):
        assert b"s3cret" not in bare_station.get(shown).data
    assert bare_station.post(path, url=name, name="Gate", password_env="HOME").status == 200
    (saved,) = load_settings(bare_station.home).cameras
    assert (saved.url, saved.name, saved.password_env) == (url, "Gate", None)


@pytest.mark.parametrize(
    ("login", "line"), [("", "password = 'a'"), ("", "password_env = 'PATH'"), ("me:a@", "")]
)
def test_a_cameras_password_can_be_forgotten(bare_station, camera, page, login, line):
    place = f"127.0.0.1:{camera.port}/snapshot"
    bare_station.set_settings(f"[[cameras]]\nurl = 'http://{login}{place}'\n{line}\n")
    page.goto(bare_station.link("/settings"))
    button(page, "Edit").click()
    page.get_by_label("Forget the saved password").check()
    button(page, "Save").click()
    expect(page.locator("#toast")).to_contain_text("saved")
    assert load_settings(bare_station.home).cameras == (CameraSettings(f"http://{place}"),)


def test_a_channels_password_is_kept_replaced_and_forgotten(bare_station):
    def saved(**form):
        bare_station.post("/settings/channels/mqtt", host="127.0.0.1", port=str(port), **form)
        return load_settings(bare_station.home).mqtt.secret()

    port = free_port()
    bare_station.set_settings(f"[mqtt]\nhost = '127.0.0.1'\nport = {port}\npassword_env = 'PATH'\n")
    assert b"forget_password" in bare_station.get("/settings/channels/mqtt").data
    steps = [saved(password="new"), saved(password=""), saved(forget_password="on")]
    assert steps == ["new", "new", None]


def test_the_page_says_when_desktop_alerts_are_off(bare_station, receiver):  # noqa: F811
    assert b"Off in the settings file" not in bare_station.get("/settings").data
    bare_station.set_settings(f"desktop_alerts = false\nwebhook.url = '{receiver.url}'\n")
    assert b"Off in the settings file" in bare_station.get("/settings").data


def test_the_page_and_the_file_are_one_truth(station, page):
    station.set_settings("# Agreed with the chief.\nsensitivity = 'low'\n")
    page.goto(station.link("/settings"))
    chosen = page.locator("[aria-pressed=true] strong")
    station.settings_file.write_text(
        "# Agreed with the chief.\nsensitivity = 'high'\ndisk_budget_mb = 77\n"
    )
    expect(chosen).to_have_text("High")
    page.get_by_role("button", name="Fewest false alarms").first.click()
    expect(chosen).to_have_text("Low")
    assert (station.agent.settings.sensitivity, station.agent.settings.disk_budget_mb) == (
        "low",
        77,
    )
    assert "# Agreed with the chief." in station.settings_file.read_text()

    station.settings_file.write_text(mistake := "'sensitivity<b>' = 'high'\n")
    expect(page.locator("#watching .notice code")).to_have_text(["sensitivity<b>", "sensitivity"])
    page.get_by_role("switch", name="Stay awake").click()
    expect(page.locator("#toast")).to_contain_text("unknown key")
    assert station.settings_file.read_text() == mistake


def test_mistakes_are_named_and_change_nothing(bare_station, tmp_path):
    assert bare_station.post("/settings/folders/new", path=f' "{tmp_path}/" ').status == 200
    before = bare_station.settings_file.read_text()
    for path, values, cause in [
        ("folders/new", {"path": "~"}, "watched already"),
        ("folders/new", {"path": "photos"}, "whole path"),
        ("folders/new", {"path": str(tmp_path / "none")}, "no folder"),
        ("cameras/new", {"url": "front door"}, "must be like camera:0"),
        ("cameras/new", {"url": "ftp://user:s3cret@127.0.0.1/"}, "must start with rtsp"),
        ("channels/mqtt", {"host": "127.0.0.1", "port": "70000"}, "port"),
        ("channels/webhook", {"url": "127.0.0.1/s3cret"}, "must start with http"),
    ]:
        answer = bare_station.post(f"/settings/{path}", **values)
        assert answer.status == 400 and cause in answer.data.decode(), answer.data
        assert b"s3cret" not in answer.data
    assert bare_station.settings_file.read_text() == before


def test_a_channel_is_set_up_tested_and_turned_off(station, receiver, page):  # noqa: F811
    page.goto(station.link("/settings"))
    button(page, "Set up Webhook").click()
    page.fill("[name=url]", "no address")
    button(page, "Save").click()
    expect(page.locator("dialog [role=alert]")).to_contain_text("must start with http")
    page.fill("[name=url]", f"{receiver.url}/s3cret")
    page.fill("[name=token]", "t0ken")
    button(page, "Save").click()

    button(page, "Send a test alert").click()
    expect(page.locator("#test-results .clear")).to_contain_text("Webhook: sent")
    assert receiver.posts[0].headers["Authorization"] == "Bearer t0ken"
    button(page, "Edit Webhook").click()
    button(page, "Turn off").wait_for()
    assert not any(secret in page.content() for secret in ("s3cret", "t0ken"))
    button(page, "Turn off").click()
    eventually(lambda: station.agent.settings.webhook is None)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it would change the user's login")
def test_the_autostart_switch_writes_the_login_entry(bare_station, tmp_path, page):
    page.goto(bare_station.url)
    switch = page.get_by_role("switch", name="Start at login")
    for on in (True, False):
        switch.click()
        expect(switch).to_be_checked(checked=on)
        assert control.status().enabled is on
    assert control.status().location.startswith(str(tmp_path))


def test_quit_ends_the_agent(page):
    with RunningAgent() as agent:
        page.goto(agent.console.replace("/?", "/settings?"))
        page.once("dialog", lambda question: question.accept())
        button(page, "Quit").click()
        assert agent.process.wait(60) == 0


def test_a_phone_scans_the_code_and_sends_a_photo(station, page):
    import cv2
    import numpy as np

    station.set_settings("[console]\nphone_host = '127.0.0.1'\n")
    page.goto(station.link("/settings"))
    page.get_by_role("switch", name="Let phones send photos").click()
    code = page.get_by_alt_text("QR code")
    eventually(lambda: code.evaluate("image => image.naturalWidth"))
    screen = cv2.imdecode(np.frombuffer(code.screenshot(), np.uint8), cv2.IMREAD_GRAYSCALE)

    page.goto(cv2.QRCodeDetectorAruco().detectAndDecode(screen)[0])
    photo = {"name": "IMG_1.JPG", "mimeType": "image/jpeg", "buffer": jpeg(fire_picture())}
    page.set_input_files("input[type=file]", photo)
    expect(page.locator("#results h2")).to_have_text("Fire")
    assert [each.source for each in station.journal.incidents.active()] == ["Phones"]
