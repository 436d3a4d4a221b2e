"""Decoding each format, directly and in the isolated decoder, up to the largest phone photo."""

import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pillow_heif
import psutil

from benchmarks.photos import SIZES, tiled_photo, write_photos
from benchmarks.timing import Figure, median_ms
from emberwatch.pictures.drawing import thumbnail_jpeg
from emberwatch.pictures.fingerprint import fingerprint
from emberwatch.pictures.isolated import IsolatedDecoder
from emberwatch.pictures.loading import load_frames, load_picture
from emberwatch.pictures.picture import VIEW_SIDE

PHONE_200_MP = 16_320, 12_240
SAVED_AS = {
    "progressive JPEG": {"format": "JPEG", "quality": 85, "progressive": True},
    "PNG": {"format": "PNG", "compress_level": 1},
    "WebP": {"format": "WEBP", "method": 0},
    "AVIF": {"format": "AVIF", "speed": 10},
    "HEIC": {"format": "HEIF", "quality": 50, "enc_params": {"preset": "ultrafast"}},
    "TIFF": {"format": "TIFF"},
}


def measure(scratch: Path) -> Iterator[Figure]:
    with IsolatedDecoder() as decoder:
        yield from jpegs(scratch, decoder)
        yield Figure("the decoder process at rest", megabytes(decoder), "MB")
        yield from largest_jpeg(scratch, decoder)
    yield from other_formats(scratch)
    small = tiled_photo((500, 375))
    yield Figure("a thumbnail", median_ms(partial(thumbnail_jpeg, small)), "ms")
    yield Figure("a fingerprint", median_ms(partial(fingerprint, small)), "ms")


def jpegs(scratch: Path, decoder: IsolatedDecoder) -> Iterator[Figure]:
    for name, size in SIZES.items():
        [path] = write_photos(scratch / name, size, 1)
        for way, load in (("directly", load_frames), ("isolated", decoder.load_frames)):
            yield Figure(f"{name} JPEG, {way}", median_ms(partial(load, path, VIEW_SIDE)), "ms")


def largest_jpeg(scratch: Path, decoder: IsolatedDecoder) -> Iterator[Figure]:
    [path] = write_photos(scratch / "200 MP", PHONE_200_MP, 1)
    load = partial(decoder.load_frames, path, VIEW_SIDE)
    yield Figure("200 MP JPEG, isolated", median_ms(load, repeats=3), "ms")
    loading, peak = threading.Thread(target=load), 0.0
    loading.start()
    while loading.is_alive():
        peak = max(peak, megabytes(decoder))
        loading.join(0.005)
    yield Figure("200 MP JPEG, the decoder's peak memory", peak, "MB", at_most=300)


def other_formats(scratch: Path) -> Iterator[Figure]:
    pillow_heif.register_heif_opener()
    photo, path = tiled_photo(SIZES["12 MP"]), scratch / "photo"
    for name, options in SAVED_AS.items():
        photo.save(path, **options)
        yield Figure(f"12 MP {name}", median_ms(partial(load_picture, path, VIEW_SIDE), 3), "ms")


def megabytes(decoder: IsolatedDecoder) -> float:
    try:
        return psutil.Process(decoder.pid).memory_info().rss / 1e6
    except psutil.NoSuchProcess:
        return 0
