import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from emberwatch.descriptors.descriptor import Descriptor
from emberwatch.pictures.loading import load_picture
from emberwatch.pictures.picture import VIEW_SIDE
from emberwatch.pictures.view import view_of

SIZES = [(1, 1), (3, 900), (224, 224), (320, 240), (504, 505), (795, 447), (1920, 1080)]


def as_0_1_0_made_it(image):
    square = VIEW_SIDE, VIEW_SIDE
    return np.asarray(image.resize(square, Image.Resampling.BILINEAR, reducing_gap=2.0))


@pytest.mark.parametrize("size", SIZES)
def test_a_flat_colour_is_kept_at_every_size(size):
    view = view_of(Image.new("RGB", size, (255, 110, 0)))
    assert view.shape == (VIEW_SIDE, VIEW_SIDE, 3)
    assert (view == (255, 110, 0)).all()


@pytest.mark.parametrize("seed", range(12))
def test_a_thin_bright_line_is_never_skipped(seed):
    """Wherever it falls between the view's pixels, its light is there, and at its place."""
    random = np.random.default_rng(seed)
    width = int(random.integers(230, 2000))
    for column in random.integers(width // 20, width - width // 20, 20):
        pixels = np.zeros((300, width, 3), np.uint8)
        pixels[:, column] = 255
        row = view_of(Image.fromarray(pixels))[100, :, 0].astype(float)
        assert row.sum() == pytest.approx(255 * VIEW_SIDE / width, rel=0.4)
        assert row.argmax() + 0.5 == pytest.approx((column + 0.5) * VIEW_SIDE / width, abs=1.5)


def test_vectors_stored_by_0_1_0_still_find_their_own_picture(data):
    files = sorted((data / "fire" / "val").glob("*/*"))[::25]
    images = [load_picture(file, VIEW_SIDE).image for file in files]
    descriptor = Descriptor.parse("0.5*CS/JF + 0.5*SC/CB")
    stored = [descriptor.vectors(as_0_1_0_made_it(image)) for image in images]
    matrices = {name: np.stack([each[name] for each in stored]) for name in stored[0]}
    for row, image in enumerate(images):
        distances = descriptor.between(descriptor.vectors(view_of(image)), matrices)
        assert distances.argmin() == row
        assert distances[row] < 0.15, "unrelated pictures are about 1 apart"


@pytest.mark.parametrize("setting", [{}, {"LD_LIBRARY_PATH": "/opt/mine"}])
def test_programs_that_we_start_inherit_no_library_folder_of_opencv(setting):
    script = (
        "import os; from emberwatch import Detector; Detector(); "
        "print(os.environ.get('LD_LIBRARY_PATH'))"
    )
    environment = {k: v for k, v in os.environ.items() if k != "LD_LIBRARY_PATH"} | setting
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.strip() == str(setting.get("LD_LIBRARY_PATH"))
