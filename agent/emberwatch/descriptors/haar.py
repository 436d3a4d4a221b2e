"""HAAR: sums and differences of brightness across 25 rows, which trace a leaf's profile."""

import numpy as np
from PIL import Image

from emberwatch.descriptors.extractor import Extractor, Pixels, Vector

ROWS = 25
_COLUMNS = 6


def haar(pixels: Pixels) -> Vector:
    """75 values: D1 (one a row), then D2 (two a row), each of length 1, or zero if plain.

    Over 3 columns D1 is S1 + S2 - S3; over 6 columns D2 is S2 - S1 - S3, then S5 - S4 - S6.
    """
    grey = Image.fromarray(pixels).convert("L").convert("F")
    sixths = np.asarray(grey.resize((_COLUMNS, ROWS), Image.Resampling.BOX))
    # Counted from the commonest brightness, or the paper's would outweigh the leaf's.
    sixths = np.round(sixths - np.median(sixths), 3)
    first = sixths @ np.array([1, 1, 1, 1, -1, -1])
    second = sixths.reshape(2 * ROWS, 3) @ np.array([-1, 1, -1])
    parts = [part / (np.linalg.norm(part) or 1) for part in (first, second)]
    return np.concatenate(parts, dtype=np.float32)


def _in_bytes(view: Pixels) -> Vector:
    return np.asarray(np.rint(haar(view) * 127), np.int8)


EXTRACTOR = Extractor("HAAR", "1", haar, _in_bytes, typical={"EU": 248, "CB": 1720})
