"""Drawn photos, encoded once."""

import io
from functools import cache

from tests.support import scenes


@cache
def photo(kind, seed=0, format="JPEG", size=scenes.SIZE):
    """`kind` is plain, fire or smoke."""
    return encoded(getattr(scenes, f"{kind}_picture")(seed, size), format)


@cache
def photo_with_distant_fire():
    scene = scenes.plain_picture(0, (2400, 1800))
    return encoded(scenes.with_flame(scene, (0.6, 0.6, 0.66, 0.68)))


def encoded(image, format="JPEG"):
    data = io.BytesIO()
    image.save(data, format, quality=90)
    return data.getvalue()


def put(path, kind, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(photo(kind, seed))
    return path
