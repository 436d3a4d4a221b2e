"""A camera's address as people type it, parted into what to open and what is safe to show."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from emberwatch.errors import EmberwatchError

if TYPE_CHECKING:
    from emberwatch.settings import CameraSettings

WEBCAM = re.compile(r"camera:(.*)", re.IGNORECASE | re.DOTALL)
# Also with the scheme mistyped or left out: such text may hold a password all the same.
URL = re.compile(r"(?:([a-z][a-z0-9+]+):?//|(?=[^:/\\]{2,}:.*@))(.*)", re.IGNORECASE | re.DOTALL)
PLACE = re.compile(r"(?P<host>(?!\d+(?![\w.-]))[\w.-]+|\[[\w:.%]+\])(?P<port>:\d{1,5})?(?=[/?]|$)")
DEVICE_HOST = re.compile(r"[\d.]+|\[.*\]|localhost")
# An @ or # ahead of the first key=value shows that the password has not ended yet.
PLAIN_PATH = re.compile(r"[^@#=]*(?:(?<=\w)=.*)?", re.DOTALL)

# Makers give passwords and tokens any key, so every value is hidden but those of these keys.
HARMLESS_KEY = (
    "(?:action|cam|camera|ch|chan|channel|chn|cmd|codec|fps|height|id|mode|monitor|name|profile"
    "|proto|quality|res|resolution|size|src|stream|subtype|type|unicast|videocodec|width)="
)
SECRET_VALUE = re.compile(
    rf"(?<![a-z0-9])(?!{HARMLESS_KEY})([a-z0-9]+=).*?(?=[&;_]{HARMLESS_KEY}[\w.-]*(?:[&;]|$)|$)",
    re.IGNORECASE | re.DOTALL,
)


class BadAddress(EmberwatchError):
    """Its message never quotes the address."""


class Kind(Enum):
    WEBCAM = auto()
    RTSP = auto()
    HTTP = auto()
    FILE = auto()


SCHEMES = {"rtsp": Kind.RTSP, "rtsps": Kind.RTSP, "http": Kind.HTTP, "https": Kind.HTTP}


@dataclass(frozen=True)
class Address:
    """`target` is a webcam's number, a file's path, or a URL less its user and password."""

    kind: Kind
    name: str
    target: str = field(repr=False)
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)

    @property
    def url_with_login(self) -> str:
        if not (self.user or self.password):
            return self.target
        login = f"{quote(self.user, safe='')}:{quote(self.password, safe='')}@"
        return self.target.replace("://", f"://{login}", 1)


def is_address(text: str) -> bool:
    return bool(WEBCAM.fullmatch(text.strip()) or URL.fullmatch(text.strip()))


def is_camera(text: str) -> bool:
    """Whether a source is to be played as a camera: a webcam, a URL or a file, not a folder."""
    return is_address(text) or Path(text).expanduser().is_file()


def camera_name(settings: CameraSettings) -> str:
    """What a camera is called in events, the journal and alerts."""
    return settings.name or without_secrets(settings.url)


def without_secrets(text: str) -> str:
    """Any address, even a mistyped one, as it may be shown and stored."""
    url = URL.fullmatch(text.strip())
    if not url:
        return text
    scheme = f"{url[1].lower()}://" if url[1] else ""
    parted = _part_login(url[2])
    if not parted:
        return f"{scheme}***"
    return scheme + re.sub(r"\?[^=]+$", "?***", SECRET_VALUE.sub(r"\1***", parted[1]))


def address_of(settings: CameraSettings) -> Address:
    """A camera's address. The user and password in its settings win over those in its URL."""
    address = parse_address(settings.url)
    user, password = settings.user or address.user, settings.secret() or address.password
    return replace(address, name=camera_name(settings), user=user, password=password)


def parse_address(text: str) -> Address:
    if webcam := WEBCAM.fullmatch(text.strip()):
        if not re.fullmatch(r"[0-9]{1,2}", webcam[1]):
            raise BadAddress("a webcam goes by its number, as in camera:0")
        return Address(Kind.WEBCAM, without_secrets(text), webcam[1])
    if url := URL.fullmatch(text.strip()):
        return _network_address((url[1] or "").lower(), url[2], without_secrets(text))
    return Address(Kind.FILE, text, str(Path(text).expanduser().absolute()))


def _network_address(scheme: str, rest: str, name: str) -> Address:
    if scheme not in SCHEMES:
        raise BadAddress("the address must start with rtsp://, rtsps://, http:// or https://")
    parted = _part_login(rest)
    if not parted:
        raise BadAddress("the address has no valid host and port")
    user, _, password = parted[0].partition(":")
    # A # is escaped too: cameras have no fragments, but passwords in queries have #.
    target = quote(parted[1], safe="%/:?=&;@[]+,$!*'()~", errors="surrogateescape")
    return Address(SCHEMES[scheme], name, f"{scheme}://{target}", unquote(user), unquote(password))


def _part_login(text: str) -> tuple[str, str] | None:
    """`user:password` and `host/path`. Unlike `urlsplit`, allows # / ? and @ in the password."""
    readings = [("", text)] + [
        (text[: at.start()], text[at.end() :])
        for at in re.finditer("@", text)
        if not re.match(r"[^:]*/", text[: at.start()])
    ]
    places = [(parted, place) for parted in readings if (place := _place_in(parted[1]))]
    for parted, place in places:
        plain = PLAIN_PATH.fullmatch(parted[1], place.end())
        if plain or (place["port"] and DEVICE_HOST.fullmatch(place["host"])):
            return parted
    return places[-1][0] if places else None


def _place_in(text: str) -> re.Match[str] | None:
    place = PLACE.match(text)
    return place if place and int((place["port"] or ":0")[1:]) < 65536 else None
