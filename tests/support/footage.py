"""Turns still pictures into footage: flames that lick, sensor noise, and a camera in the hand."""

import functools

import numpy as np
from PIL import Image

from emberwatch.sources.cameras.frames import PREVIEW_SIDE, Frame


def licking(image, time, reach=0.1):
    """Warped by waves that rise and never repeat. `reach` is a share of the size."""
    steps = np.linspace(0, 1, 7)
    x, y = np.meshgrid(steps, steps)
    sway = reach * np.sin(np.pi * x) * np.sin(np.pi * y) ** 0.5
    across = np.sin(9 * y + 11 * time) + np.sin(5 * x + 14 * y + 6.8 * time)
    down = np.sin(11 * x + 8.3 * time) + np.sin(7 * x - 5 * y + 13.9 * time)
    sources = np.stack([x + sway * across, y + sway * down], 2) * image.size
    xs, ys = ((steps * side).round().astype(int).tolist() for side in image.size)
    mesh = [
        (
            (xs[i], ys[j], xs[i + 1], ys[j + 1]),
            sources[[j, j + 1, j + 1, j], [i, i, i + 1, i + 1]].ravel().tolist(),
        )
        for j in range(6)
        for i in range(6)
    ]
    return image.transform(image.size, Image.Transform.MESH, mesh, Image.Resampling.BILINEAR)


def pasted(scene, sprite, centre):
    """`sprite` is RGBA; `centre` is in fractions of the scene."""
    image = scene.copy()
    corner = [
        round(c * s - own / 2) for c, s, own in zip(centre, scene.size, sprite.size, strict=True)
    ]
    image.paste(sprite, tuple(corner), sprite)
    return image


def hand_held(image, time, pan=0.0):
    """Shaken by about 1% of its size, and moved sideways by `pan` of its width each second."""
    x = 0.05 + 0.01 * np.sin(5.1 * time) + 0.03 * np.sin(pan / 0.03 * time)
    y = 0.05 + 0.01 * np.sin(3.7 * time + 1)
    width, height = image.size
    part = x * width, y * height, (x + 0.9) * width, (y + 0.9) * height
    return image.resize(image.size, Image.Resampling.BILINEAR, part)


def grainy(image, time):
    """With a sensor's noise, which differs at every `time`."""
    start = round(time * 7919) % 4093
    grain = _grain(image.width * image.height + 4093)[start:][: image.width * image.height]
    pixels = np.asarray(image).clip(0, 249) + grain.reshape(image.height, image.width, 1)
    return Image.fromarray(pixels)


@functools.cache
def _grain(length):
    return np.random.default_rng(0).integers(0, 7, length, np.uint8)


def frames_of(view, seconds, rate=4.0):
    """What capture would give of a camera that shows `view(time)`."""
    for time in np.arange(0, seconds, 1 / rate).tolist():
        image = view(time)
        size = [round(side * PREVIEW_SIDE / max(image.size)) for side in image.size]
        preview = np.asarray(image.resize(size, Image.Resampling.BOX, reducing_gap=1))
        yield Frame(time, preview, lambda image=image: image)
