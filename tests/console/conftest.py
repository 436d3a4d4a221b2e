import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.station import Station
from tests.support.agent import NO_DESKTOP

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    program = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        arguments = ["--disable-background-networking"]
        launched = playwright.chromium.launch(executable_path=program, args=arguments)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A page that fails its test on a script error, a CSP report or a request off this computer."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    opened, faults = context.new_page(), []
    opened.on("pageerror", lambda error: faults.append(error))
    opened.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    own = ("http://127.0.0.1:", "blob:http://127.0.0.1:", "data:")
    opened.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
    yield opened
    context.close()
    assert faults == []


@pytest.fixture(autouse=True)
def away_from_the_user(tmp_path, monkeypatch):
    """No notification on the screen of whoever runs the tests, and no entry in their login."""
    own = {"HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path / ".config")}
    own["USERPROFILE"] = own["HOME"]
    for name, value in (NO_DESKTOP | own).items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def station(home, tmp_path):
    with Station(home, tmp_path / "card") as running:
        yield running


@pytest.fixture
def bare_station(home):
    """With nothing to watch."""
    with Station(home) as running:
        yield running
