"""How the templates spell times, numbers and names."""

import os
from datetime import datetime
from hashlib import blake2s
from pathlib import PurePath

from markupsafe import Markup

from emberwatch.journal.records import SeenPicture
from emberwatch.journal.wording import ago, counted, legible, local_time, short_name
from emberwatch.verdicts import Place


def moment(when: float | datetime) -> str:
    """A camera's own time stays as the camera wrote it; ours is shown in this computer's zone."""
    shown = when if isinstance(when, datetime) else local_time(when)
    return f"{shown.day} {shown:%b %Y, %H:%M:%S}"


def clock(seconds: float) -> str:
    return f"{local_time(seconds):%H:%M}"


def percent(fraction: float) -> str:
    """Never rounded to certainty."""
    return "<1%" if fraction < 0.005 else ">99%" if fraction >= 0.995 else f"{fraction:.0%}"


def sentence(text: str) -> str:
    """Unlike `capitalize`, it leaves names and paths as they are."""
    return text[:1].upper() + text[1:]


def with_code(message: str) -> Markup:
    """Messages are written for terminals too, and so mark a setting's name with backticks."""
    parts = legible(message).split("`")
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if n % 2 else part for n, part in enumerate(parts))


def coordinates(place: Place) -> str:
    return f"{place.latitude:.6f}, {place.longitude:.6f}"


def file_name(picture: SeenPicture) -> str:
    """A camera's frame has none, and goes by its camera and time."""
    if picture.path is None:
        return f"{short_name(picture.source)}, {clock(picture.seen)}"
    return PurePath(picture.path).name


def key(name: str) -> str:
    """Stands for a name in links and forms, which cannot carry one that is not valid UTF-8."""
    return blake2s(os.fsencode(name), digest_size=8).hexdigest()


FILTERS = {
    **{each.__name__: each for each in (moment, clock, ago, percent, coordinates, counted)},
    **{each.__name__: each for each in (sentence, with_code, file_name, short_name, key)},
    "thousands": "{:,}".format,
    "distance": "{:.3g}".format,
}
