"""Pictures drawn in code, for tests that run without the real data. Each seed is another scene."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

SIZE = (640, 480)
FLAME_HEAT = [0, 0.25, 0.5, 0.8, 1.0]
FLAME_COLOURS = np.array(
    [(120, 20, 0), (235, 75, 5), (255, 150, 15), (255, 220, 70), (255, 252, 215)]
)


def plain_picture(seed=0, size=SIZE):
    """Sky, fields and a few sheds."""
    rng = np.random.default_rng([1, seed])
    width, height = SIZE
    rows = np.linspace(0, 1, height)[:, None]
    skyline = rng.uniform(0.3, 0.5) + 0.05 * _noise(rng, SIZE, (1, 2))[0]
    sky = np.array([rng.uniform(70, 120), rng.uniform(140, 170), 230]) + 70 * rows[..., None]
    ground = np.array([rng.uniform(40, 80), rng.uniform(85, 125), rng.uniform(30, 60)])
    ground = ground * (1 + 0.13 * _noise(rng, SIZE, (4, 32, 96, 200)))[..., None]
    image = _image(np.where((rows < skyline)[..., None], sky, ground))
    pen = ImageDraw.Draw(image)
    for _ in range(5):
        x, y = rng.uniform(0, 0.85) * width, rng.uniform(0.4, 0.85) * height
        wide, high = rng.uniform(60, 150), rng.uniform(40, 80)
        pen.rectangle((x, y, x + wide, y + high), (int(rng.integers(60, 230)),) * 3)
        pen.polygon([(x - 6, y), (x + wide / 2, y - 28), (x + wide + 6, y)], (45, 55, 80))
        pen.rectangle((x + 15, y + 12, x + 32, y + 30), (25, 35, 55))
    return image.filter(ImageFilter.GaussianBlur(0.6)).resize(size)


def fire_picture(seed=0, size=SIZE):
    left = np.random.default_rng([2, seed]).uniform(0.1, 0.5)
    return with_flame(plain_picture(seed, size), (left, 0.35, left + 0.4, 0.9), seed)


def smoke_picture(seed=0, size=SIZE):
    left = np.random.default_rng([3, seed]).uniform(0.05, 0.35)
    return with_plume(plain_picture(seed, size), (left, 0.0, left + 0.6, 0.55), seed)


def with_flame(image, box, seed=0):
    """A copy with tongues of flame in `box`, given in fractions. The seed makes them flicker."""
    rng = np.random.default_rng([4, seed])
    y, x = np.mgrid[1:0:256j, -1:1:256j]
    licks = _noise(rng, (256, 256), (5, 11, 23, 47), tall=2.5)
    x = x + 0.12 * y * _noise(rng, (256, 256), (5, 12))
    heat = 1.05 - 1.15 * y - 1.3 * x**2 + 0.24 * licks * (0.5 + y)
    heat = (heat * np.clip(y * 14, 0, 1) * np.clip((1 - y) * 8, 0, 1)).clip(0, 1)
    colours = np.stack([np.interp(heat, FLAME_HEAT, levels) for levels in FLAME_COLOURS.T], 2)
    return _laid_over(image, box, colours, np.clip(heat * 5, 0, 1))


def with_plume(image, box, seed=0, relief=7):
    rng = np.random.default_rng([5, seed])
    y, x = np.mgrid[1:0:256j, -1:1:256j]
    billows = _noise(rng, (256, 256), (5, 10, 20, 40))
    density = np.exp(-(((x + 0.3 - 0.45 * y + 0.1 * y * billows) / (0.08 + 0.4 * y)) ** 2))
    opacity = (1 - np.exp(-3.5 * density)) * np.clip(y * 20, 0, 1) * np.clip((1 - y) * 6, 0, 1)
    shade = 50 + 25 * y + relief * (2 * billows - np.roll(billows, 4, 0))
    return _laid_over(image, box, np.stack([shade] * 3, 2), opacity * np.clip(6 - 6 * x, 0, 1))


def _noise(rng, size, scales, tall=1.0):
    total = np.zeros(size[::-1])
    for octave, cells in enumerate(scales):
        grid = rng.standard_normal((max(int(cells / tall), 2), cells + 2), np.float32)
        total += 0.7**octave * np.asarray(Image.fromarray(grid).resize(size))
    return total


def _image(values):
    return Image.fromarray(values.clip(0, 255).astype(np.uint8))


def _laid_over(image, box, colours, opacity):
    left, top, right, bottom = np.round(np.multiply(box, image.size * 2)).astype(int).tolist()
    size, copy = (right - left, bottom - top), image.copy()
    copy.paste(_image(colours).resize(size), (left, top), _image(255 * opacity).resize(size))
    return copy
