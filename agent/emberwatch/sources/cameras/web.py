"""Cameras that speak HTTP: MJPEG streams and snapshot URLs. This runs only in a capture child."""

import functools
import re
import socket
import ssl
import time
import urllib.request
from collections.abc import Iterator
from http.client import HTTPException, HTTPResponse
from urllib.error import HTTPError, URLError
from urllib.parse import urljoin

import numpy as np

from emberwatch.descriptors.extractor import Pixels
from emberwatch.pictures.loading import load_picture
from emberwatch.pictures.picture import UnreadablePicture
from emberwatch.sources.cameras.address import Address
from emberwatch.sources.cameras.decoding import TIMEOUT_SECONDS, Sampler, Shot, download_shots
from emberwatch.sources.cameras.frames import CaptureError
from emberwatch.sources.source import State

SNAPSHOT_SECONDS = 0.5
MAX_PICTURE_BYTES = 32 * 2**20
PICTURE_STARTS = (b"\xff\xd8", b"\x89PNG")
CONTENT_LENGTH = re.compile(rb"content-length:\s*(\d+)", re.IGNORECASE)

HTTP_CAUSES = {
    401: "it refused the user name or password",
    403: "it refused access",
    404: "it has no picture at this path",
}
NETWORK_CAUSES: dict[type, str] = {
    ConnectionRefusedError: "it refused the connection",
    TimeoutError: "it does not answer",
    socket.gaierror: "its host name is not known",
    ssl.SSLCertVerificationError: "its certificate is not trusted",
}


def web_shots(address: Address) -> Iterator[Shot]:
    """What the camera answers tells which kind it is."""
    try:
        yield from _shots(address)
    except HTTPError as error:
        raise CaptureError(HTTP_CAUSES.get(error.code, f"it answered {error.code}")) from None
    except UnreadablePicture as error:
        raise CaptureError(f"its picture is unreadable: {error}", State.UNREADABLE) from None
    except (OSError, HTTPException, ValueError) as error:
        reason = error.reason if isinstance(error, URLError) else error
        raise CaptureError(NETWORK_CAUSES.get(type(reason), "the connection failed")) from None


def _shots(address: Address) -> Iterator[Shot]:
    opener = _opener(address)
    while True:
        asked = time.monotonic()
        with opener.open(address.target, timeout=TIMEOUT_SECONDS) as response:
            if response.headers.get_content_maintype() == "multipart":
                yield from _mjpeg_shots(response)
                return
            if not _is_snapshot(response):
                break
            yield Shot(time.monotonic(), _decoded(response.read(MAX_PICTURE_BYTES)))
        time.sleep(max(0.0, asked + SNAPSHOT_SECONDS - time.monotonic()))
    yield from download_shots(address)


def _opener(address: Address) -> urllib.request.OpenerDirector:
    """No proxy, and the password goes only to the camera's own host, even after a redirect."""
    logins = urllib.request.HTTPPasswordMgrWithDefaultRealm()
    if address.user or address.password:
        logins.add_password(None, urljoin(address.target, "/"), address.user, address.password)
    return urllib.request.build_opener(
        urllib.request.ProxyHandler({}),
        urllib.request.HTTPDigestAuthHandler(logins),
        urllib.request.HTTPBasicAuthHandler(logins),
    )


def _is_snapshot(response: HTTPResponse) -> bool:
    kind = response.headers.get_content_type()
    if kind.startswith("video/"):
        return False
    if kind.startswith("image/") or response.peek(4).startswith(PICTURE_STARTS):
        return True
    if kind == "text/html":
        raise CaptureError("this is a web page: give the address of its picture or stream")
    return False


def _mjpeg_shots(response: HTTPResponse) -> Iterator[Shot]:
    """Unlike FFmpeg, this decodes only the pictures that are sampled."""
    sampler = Sampler()
    good_at = time.monotonic()
    for part in _parts(response):
        now = time.monotonic()
        try:
            if sampler.wants(now):
                yield Shot(now, _decoded(part))
                good_at = now
        except UnreadablePicture:
            if now - good_at > TIMEOUT_SECONDS:
                raise


def _parts(response: HTTPResponse) -> Iterator[bytes]:
    """The bodies of a multipart stream. Cameras are loose about dashes and lengths."""
    boundary = (response.headers.get_boundary() or "").lstrip("-").encode()
    delimiter = re.compile(re.escape(boundary or b"--") + rb"\S*\r?\n\Z")
    lines = iter(functools.partial(response.readline, MAX_PICTURE_BYTES), b"")
    length = None
    for line in lines:
        if stated := CONTENT_LENGTH.match(line):
            length = min(int(stated[1]), MAX_PICTURE_BYTES)
        elif length and not line.strip():
            yield response.read(length)
            length = None
        elif line.startswith(PICTURE_STARTS):
            yield _up_to(delimiter, line, lines)


def _up_to(delimiter: re.Pattern[bytes], first: bytes, lines: Iterator[bytes]) -> bytes:
    body = bytearray(first)
    for line in lines:
        body += line
        if delimiter.search(line[-100:]) or len(body) > MAX_PICTURE_BYTES:
            break
    return bytes(body)


@functools.lru_cache(maxsize=1)
def _decoded(picture: bytes) -> Pixels:
    image = load_picture(picture).image
    pixels = np.frombuffer(image.tobytes("raw", "BGR"), np.uint8)
    return pixels.reshape(image.height, image.width, 3)
