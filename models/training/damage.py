"""What cameras, broadcasters and codecs do to pictures of every class."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from emberwatch.descriptors.extractor import Pixels
from models.training.geometry import random_box, resized, window

LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None]
LETTERS = list(string.ascii_letters + string.digits * 4 + "   ::--")


def _through(pixels: Pixels, curves: np.ndarray) -> Pixels:
    table = np.broadcast_to(np.clip(curves, 0, 1) * 255, (256, 3))
    return cv2.LUT(pixels, np.ascontiguousarray(table[:, None], dtype=np.uint8))


def _grey(pixels: Pixels) -> Pixels:
    return cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def grey(pixels: Pixels, rng: Generator) -> Pixels:
    return _grey(pixels)


def relit(pixels: Pixels, rng: Generator) -> Pixels:
    saturation = rng.uniform(0.55, 1.35)
    pixels = cv2.addWeighted(pixels, saturation, _grey(pixels), 1 - saturation, 0)
    gain = rng.uniform(0.75, 1.25) * rng.uniform(0.92, 1.08, 3)
    return _through(pixels, LEVELS ** np.exp(rng.uniform(-0.35, 0.35)) * gain)


def sodium_lit(pixels: Pixels, rng: Generator) -> Pixels:
    tint = [rng.uniform(1, 1.3), rng.uniform(0.65, 0.95), rng.uniform(0.25, 0.7)]
    return _through(pixels, LEVELS ** rng.uniform(1, 1.8) * tint)


def overexposed(pixels: Pixels, rng: Generator) -> Pixels:
    return _through(pixels, LEVELS * rng.uniform(1.3, 2.2))


def hazy(pixels: Pixels, rng: Generator) -> Pixels:
    veil = rng.uniform(0.1, 0.45)
    return _through(pixels, LEVELS * (1 - veil) + veil * rng.uniform(0.4, 0.9))


def burnt_out(pixels: Pixels, rng: Generator) -> Pixels:
    """Warm highlights bloom to white or pink, as flames do on a CCTV sensor."""
    red, blue = pixels[..., 0].astype(np.float32), pixels[..., 2].astype(np.float32)
    hot = np.clip((red - rng.uniform(140, 200)) / 40, 0, 1) * np.clip((red - blue) / 40, 0, 1)
    bloom = np.clip(cv2.GaussianBlur(hot, (0, 0), rng.uniform(0.6, 2)) * 1.4, 0, 1)
    glare = np.empty_like(pixels)
    glare[:] = (255, rng.integers(215, 256), rng.integers(230, 256))
    return cv2.blendLinear(glare, pixels, bloom, 1 - bloom)


def hue_turned(pixels: Pixels, rng: Generator) -> Pixels:
    """Pulls every hue toward flame's, which makes hard negatives of ordinary things."""
    hsv = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)
    turned = (np.arange(256) + rng.integers(180)) % 180 * rng.uniform(0.1, 0.4)
    hsv[..., 0] = turned.astype(np.uint8)[hsv[..., 0]]
    hsv[..., 1] = cv2.convertScaleAbs(hsv[..., 1], alpha=rng.uniform(1, 1.8))
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)


def blurred(pixels: Pixels, rng: Generator) -> Pixels:
    height, width = pixels.shape[:2]
    scale = rng.uniform(0.35, 0.85)
    return resized(resized(pixels, int(width * scale), int(height * scale)), width, height)


def jagged(pixels: Pixels, rng: Generator) -> Pixels:
    """Rows and columns repeated or dropped, as by a scaler that does not blend."""
    height, width = pixels.shape[:2]
    other = resized(pixels, *(int(side * rng.uniform(0.65, 1.5)) for side in (width, height)))
    return cv2.resize(other, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)


def sharpened(pixels: Pixels, rng: Generator) -> Pixels:
    amount = rng.uniform(0.3, 1.2)
    return cv2.addWeighted(pixels, 1 + amount, cv2.blur(pixels, (3, 3)), -amount, 0)


def noisy(pixels: Pixels, rng: Generator) -> Pixels:
    reach = int(rng.integers(3, 18))
    noise = rng.integers(-reach, reach + 1, (*pixels.shape[:2], rng.choice([1, 3])), np.int16)
    return np.clip(pixels + noise, 0, 255).astype(np.uint8)


def compressed(pixels: Pixels, rng: Generator, qualities: tuple[int, int] = (12, 90)) -> Pixels:
    options = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(*qualities))]
    _, encoded = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)
    return cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)


def captioned(pixels: Pixels, rng: Generator) -> Pixels:
    """Time stamps, banners and logos."""
    pixels = pixels.copy()
    height, width = pixels.shape[:2]
    colours = [(255, 255, 255)] * 3 + [(0, 0, 0), (255, 220, 0), (230, 30, 20), (255, 130, 0)]
    for _ in range(rng.integers(1, 4)):
        y = int(height * rng.choice([rng.uniform(0.04, 0.14), rng.uniform(0.85, 0.98)]))
        x, size = int(width * rng.uniform(0, 0.6)), height * rng.uniform(0.001, 0.0026)
        text = "".join(rng.choice(LETTERS, rng.integers(4, 26)))
        if rng.random() < 0.3:
            corner = (x + int(len(text) * size * 20), y + int(8 * size))
            cv2.rectangle(pixels, (x, y - int(28 * size)), corner, rng.uniform(0, 255, 3), -1)
        colour = colours[rng.integers(len(colours))]
        cv2.putText(pixels, text, (x, y), int(rng.integers(5)), size, colour, 1, cv2.LINE_AA)
    if rng.random() < 0.3:
        logo = window(pixels, random_box(rng, rng.uniform(0.001, 0.006), rng.uniform(1, 3)))
        logo[:] = colours[rng.integers(len(colours))]
    return pixels
