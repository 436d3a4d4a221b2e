"""Error rates with their confidence intervals, as table cells."""

from collections.abc import Iterable, Sequence
from io import BytesIO
from math import sqrt

from PIL import Image

from emberwatch.descriptors.extractor import Pixels
from emberwatch.verdicts import Judgement
from models.training.samples import Sample

Judged = Sequence[tuple[Sample, Judgement]]
LABELS = ("fire", "smoke", "none")
ERROR_COLUMNS = ("Missed fire", "Missed smoke", "False alarms")


def wilson_interval(count: int, total: int, z: float = 1.96) -> tuple[float, float]:
    middle = (count + z**2 / 2) / (total + z**2)
    reach = z * sqrt(count * (total - count) / total + z**2 / 4) / (total + z**2)
    return max(middle - reach, 0), min(middle + reach, 1)


def rate(outcomes: Iterable[bool], interval: bool = False) -> str:
    hits = list(outcomes)
    if not hits:
        return ""
    count, total = sum(hits), len(hits)
    low, high = wilson_interval(count, total)
    bounds = f"; {100 * low:.1f} to {100 * high:.1f}" if interval else ""
    return f"{count / total:.1%} ({count}/{total}{bounds})"


def errors(judged: Judged, interval: bool = False, threshold: float | None = None) -> list[str]:
    """One cell for each of ERROR_COLUMNS, by the verdicts or at another threshold."""

    def alarms(judgement: Judgement) -> bool:
        if threshold is None:
            return judgement.verdict.alarms
        return (judgement.score or 0) >= threshold

    return [
        rate((alarms(j) == (label == "none") for s, j in judged if s.label == label), interval)
        for label in LABELS
    ]


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def jpeg_of(pixels: Pixels, quality: int = 92) -> bytes:
    file = BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality)
    return file.getvalue()
