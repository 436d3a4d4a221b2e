"""The reference implementations' output, and the pictures that it is for."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

FOLDER = Path(__file__).parent / "golden"
GOLDEN = json.loads((FOLDER / "vectors.json").read_bytes())["images"]
KEYS = {"CS": "CS256", "SC": "SC256", "CL": "CL12", "EH": "EH150", "CT": "CT", "TB": "TB"}


def pixels_of(name):
    with Image.open(FOLDER / name) as image:
        return np.asarray(image)


def view_of_photo(name):
    return np.asarray(Image.fromarray(pixels_of(name)).resize((224, 224)))
