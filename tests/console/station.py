"""A real agent and its console, in the tests' own process, so that each test can afford one."""

import io
import json
from contextlib import ExitStack
from urllib.parse import urlsplit

import urllib3
from PIL import ExifTags, Image

from emberwatch.console.server import Console
from emberwatch.watch.agent import Agent
from tests.support.desktop import eventually

CHANGE = {"X-Emberwatch": "1"}


class Station:
    """It watches `folder`, if one is given."""

    def __init__(self, home, folder=None):
        self.home, self.folder = home, folder
        self.settings_file = home / "settings.toml"

    def __enter__(self):
        if self.folder:
            self.folder.mkdir(exist_ok=True)
        with ExitStack() as stack:
            self.agent = stack.enter_context(Agent(filter(None, [self.folder]), home=self.home))
            self.journal, self.console = self.agent.journal, Console(self.agent)
            stack.callback(self.console.stop)
            self.url = self.console.start()
            self.agent.start(self.url)
            eventually(lambda: all(s.health.state != "starting" for s in self.sources))
            self._closing = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._closing.close()

    @property
    def sources(self):
        return self.agent.snapshot().sources

    @property
    def origin(self):
        return f"http://{urlsplit(self.console.address.url()).netloc}"

    def link(self, path):
        return f"{self.origin}/{self.console.address.token}{path}"

    def get(self, path, **headers):
        return ask("GET", self.link(path), headers=headers)

    def post(self, path, /, **values):
        return ask("POST", self.link(path), body=json.dumps(values), headers=CHANGE)

    def see(self, name, image, **exif):
        """Put a photo, or bytes, in the watched folder, and return it as the journal has it."""
        path, source = self.folder / name, str(self.folder)
        path.write_bytes(image if isinstance(image, bytes) else jpeg(image, **exif))
        return eventually(lambda: self.journal.files.entry(source, str(path)), 90)

    def set_settings(self, text):
        self.settings_file.write_text(text, encoding="utf-8")
        self.agent.reload_settings()


def ask(method, url, **options):
    return urllib3.request(method, url, retries=False, timeout=60, **options)


def jpeg(image, place=None, taken=None):
    exif, file = Image.Exif(), io.BytesIO()
    if place:
        north, east = place
        hemispheres = {1: "NS"[north < 0], 3: "EW"[east < 0]}
        exif[ExifTags.IFD.GPSInfo] = hemispheres | {2: (abs(north), 0, 0), 4: (abs(east), 0, 0)}
    if taken:
        exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}"}
    image.save(file, "JPEG", quality=90, exif=exif)
    return file.getvalue()
