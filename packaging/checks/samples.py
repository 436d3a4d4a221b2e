"""Draw the files that the checks judge: python packaging/checks/samples.py FOLDER."""

import sys
from pathlib import Path

import cv2
import numpy as np
from pillow_heif import from_pillow

sys.path.insert(0, str(Path(__file__).absolute().parents[2]))

from tests.cameras.views import burning
from tests.support.scenes import SIZE, fire_picture, plain_picture

RATE, SECONDS = 8, 6


def write_samples(folder: Path) -> None:
    """fire.jpg, fire.heic, fire.mp4 and clear.jpg."""
    folder.mkdir(parents=True, exist_ok=True)
    plain_picture(0).save(folder / "clear.jpg")
    fire_picture(0).save(folder / "fire.jpg")
    from_pillow(fire_picture(1)).save(folder / "fire.heic")
    video = cv2.VideoWriter(str(folder / "fire.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), RATE, SIZE)
    for frame in range(RATE * SECONDS):
        video.write(cv2.cvtColor(np.asarray(burning(frame / RATE)), cv2.COLOR_RGB2BGR))
    video.release()


if __name__ == "__main__":
    write_samples(Path(sys.argv[1]))
