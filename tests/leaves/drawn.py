"""Leaves of made-up species, drawn as a phone would see them on paper."""

import numpy as np
from PIL import ExifTags, Image, ImageChops, ImageDraw, ImageFilter

# Width, lobes, their depth, and the depth of the teeth.
SPECIES = {
    "willow": (0.2, 0, 0, 0),
    "elm": (0.6, 0, 0, 0.05),
    "oak": (0.55, 9, 0.2, 0),
    "maple": (1.0, 5, 0.3, 0),
    "lime": (0.9, 0, 0, 0),
    "clover": (1.0, 3, 0.45, 0),
}
WHITE, GREEN = (232, 230, 224), (58, 96, 40)


def mask_of(species, seed=0, turn=0.0, length=300, size=(640, 480), stalk=0.0):
    random = np.random.default_rng(seed)
    width, lobes, depth, teeth = SPECIES[species]
    angles = np.linspace(0, 2 * np.pi, 720)
    radii = 1 + depth * (np.cos(lobes * angles) - 1) + teeth * (np.abs(np.cos(22 * angles)) - 1)
    across = np.sin(angles) * (1 - 0.3 * np.cos(angles)) * width * random.uniform(0.92, 1.08)
    middle = complex(*size) / 2 + complex(*random.uniform(-12, 12, 2))

    def placed(points):
        points = 2 * (middle + np.asarray(points) * np.exp(1j * np.radians(turn)) * length / 2)
        return [(point.real, point.imag) for point in points]

    mask = Image.new("L", (2 * size[0], 2 * size[1]))
    pen = ImageDraw.Draw(mask)
    pen.polygon(placed(radii * (across - 1j * np.cos(angles))), fill=255)
    pen.line(placed([0, 1j * (0.3 + stalk)]), fill=255, width=8)
    return mask.reduce(2)


def photo_of(mask, paper=WHITE, colour=GREEN, table=None, shadow=0.0, fall_off=0.0):
    """`shadow` is the light that the leaf's own shadow takes; `fall_off`, that one side lacks."""
    width, height = mask.size
    ground = Image.new("RGB", mask.size, table or paper)
    corners = [(0.1, 0.02), (0.96, 0.08), (0.9, 0.99), (0.04, 0.92)]
    ImageDraw.Draw(ground).polygon([(x * width, y * height) for x, y in corners], fill=paper)
    cast = ImageChops.offset(mask, 12, 9).filter(ImageFilter.GaussianBlur(3))
    ground.paste((0, 0, 0), mask=cast.point(lambda value: round(value * shadow)))
    ground.paste(colour, mask=mask)
    light = np.linspace(1, 1 - fall_off, width, dtype=np.float32)[:, None]
    return Image.fromarray((np.asarray(ground) * light).astype(np.uint8))


def save(image, path, place=None):
    exif = Image.Exif()
    if place:
        latitude, longitude = place
        exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (latitude, 0, 0), 3: "E", 4: (longitude, 0, 0)}
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, quality=90, exif=exif)
    return path


def write_species(folder, species, count=6, place=None, first_seed=0):
    """Upright leaves on evenly lit paper."""
    for seed in range(first_seed, first_seed + count):
        mask = mask_of(species, seed, turn=seed % 5 * 3 - 6, length=230, size=(360, 300))
        save(photo_of(mask), folder / f"{seed:03}.jpg", place)
