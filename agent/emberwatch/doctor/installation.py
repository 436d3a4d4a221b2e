"""Whether the models and the decoders work, tried on pictures made on the spot."""

import io
import platform
import tempfile
from contextlib import closing
from pathlib import Path

from PIL import Image, ImageDraw

from emberwatch import __version__
from emberwatch.autostart.program import is_frozen
from emberwatch.detection.detector import Detector
from emberwatch.doctor.finding import Finding, failed, passed
from emberwatch.leaves.identifier import LeafIdentifier
from emberwatch.pictures.isolated import IsolatedDecoder
from emberwatch.pictures.worker import Caps, Worker

REINSTALL = "Install Emberwatch again; your settings and data are kept."
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF")


def check_version() -> Finding:
    form = "app" if is_frozen() else "Python package"
    system = f"{platform.system()} {platform.release()} {platform.machine()}"
    return passed(
        "version", f"{__version__} ({form}), Python {platform.python_version()}, {system}"
    )


def check_fire_model() -> Finding:
    # An empty home, so that damage to the user's own cases is not blamed on the install.
    with tempfile.TemporaryDirectory() as empty:
        judgement = Detector(home=Path(empty)).judge(_sample("PNG"))
    if judgement.error:
        return failed("fire model", judgement.error, REINSTALL)
    return passed("fire model", "the network and the case base judge a picture")


def check_leaf_model() -> Finding:
    from emberwatch.leaves.embedding import network

    identifier = LeafIdentifier()
    network("leaf-scene.onnx")
    if error := identifier.identify(_sample("PNG")).error:
        return failed("leaf model", error, REINSTALL)
    return passed("leaf model", f"it ranks {len(identifier.species)} species")


def check_pictures() -> Finding:
    with IsolatedDecoder() as decoder:
        for name in _FORMATS:
            decoder.load_picture(_sample(name))
    return passed("pictures", f"the decoder reads {', '.join(_FORMATS)}")


def check_video() -> Finding:
    with closing(Worker()) as worker:
        if worker.call(Caps(seconds=60), _has_ffmpeg):
            return passed("video", "the decoder starts, with FFmpeg")
    return failed("video", "OpenCV has no FFmpeg", REINSTALL)


def _has_ffmpeg() -> bool:
    import cv2

    return bool(cv2.videoio_registry.hasBackend(cv2.CAP_FFMPEG))


def _sample(format_name: str) -> bytes:
    from pillow_heif import from_pillow

    image, file = Image.new("RGB", (256, 256), "white"), io.BytesIO()
    ImageDraw.Draw(image).ellipse((90, 30, 166, 226), "forestgreen")
    (from_pillow(image) if format_name == "HEIF" else image).save(file, format=format_name)
    return file.getvalue()
