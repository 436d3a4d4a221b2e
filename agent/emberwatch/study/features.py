"""Every picture's vectors: from the cache where possible, else extracted on all cores."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from emberwatch.cases.views import read_view
from emberwatch.descriptors.extractor import DescriptorError, Extractor, Matrix, Vector
from emberwatch.descriptors.registry import get_extractor, is_built_in
from emberwatch.pictures.crew import Crew
from emberwatch.pictures.loading import read_file
from emberwatch.pictures.picture import UnreadablePicture
from emberwatch.pictures.worker import Caps, WorkerFailed
from emberwatch.study.cache import FeatureCache
from emberwatch.study.progress import Progress

# A 28 x 28 grey copy of the view, by which scenes are told apart. No extractor can have this name.
SKETCH = "(sketch)"
_VIEW = "(view)"


@dataclass
class Reading:
    """What is known of one file so far."""

    file: Path
    digest: str = ""
    vectors: dict[str, Vector] = field(default_factory=dict)
    error: str | None = None


def read_features(
    files: Sequence[Path], extractors: Sequence[Extractor], progress: Progress
) -> list[Reading]:
    """A user's own extractors are never cached, since their code changes between runs."""
    versions = {SKETCH: "1"} | {e.name: e.version for e in extractors if is_built_in(e)}
    own = [extractor for extractor in extractors if not is_built_in(extractor)]
    readings = []
    with closing(FeatureCache()) as cache, closing(Crew()) as crew:
        for reading in crew.map(_identified, files):
            reading.vectors = cache.get(reading.digest, versions)
            readings.append(reading)
            progress("Reading files", len(readings), len(files))
        wanting = [r for r in readings if not r.error and (own or len(r.vectors) < len(versions))]
        completed = crew.map(lambda reading: _completed(reading, versions, own, crew), wanting)
        for done, reading in enumerate(completed, start=1):
            cache.put(reading.digest, versions, reading.vectors)
            progress("Extracting features", done, len(wanting))
    return readings


def stacked(readings: Sequence[Reading], name: str) -> Matrix:
    vectors = [reading.vectors[name] for reading in readings]
    if len({len(vector) for vector in vectors}) > 1:
        raise DescriptorError(f"the extractor {name} must give as many values for every picture")
    return np.stack(vectors)


def _identified(file: Path) -> Reading:
    try:
        return Reading(file, hashlib.sha256(read_file(file)).hexdigest())
    except UnreadablePicture as error:
        return Reading(file, error=str(error))


def _completed(
    reading: Reading, names: Iterable[str], own: Sequence[Extractor], crew: Crew
) -> Reading:
    """A user's own extractors exist only in this process, so the child sends the view back."""
    missing = [name for name in names if name not in reading.vectors] + [_VIEW] * bool(own)
    try:
        vectors = crew.call(Caps(), _extract, reading.file, missing)
    except (UnreadablePicture, WorkerFailed) as error:
        reading.error = f"the decoder {error}" if isinstance(error, WorkerFailed) else str(error)
        return reading
    if own:
        view = vectors.pop(_VIEW)
        view.flags.writeable = False
        vectors |= {extractor.name: extractor.of_view(view) for extractor in own}
    reading.vectors |= vectors
    return reading


def _extract(file: Path, names: list[str]) -> dict[str, Vector]:
    view = read_view(file)
    sketch = np.asarray(Image.fromarray(view).convert("L").reduce(8))
    plain = {_VIEW: view, SKETCH: sketch.ravel()}
    return {n: plain[n] if n in plain else get_extractor(n).of_view(view) for n in names}
