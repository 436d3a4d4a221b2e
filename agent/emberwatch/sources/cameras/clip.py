"""A video file's verdict, by the same rules as a camera's."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from emberwatch.sources.cameras.address import Address, Kind
from emberwatch.sources.cameras.capture import Capture
from emberwatch.sources.cameras.frames import CaptureError, Frame, VideoEnded
from emberwatch.sources.cameras.lookout import Lookout
from emberwatch.verdicts import Judgement, Sensitivity, Verdict

if TYPE_CHECKING:
    from emberwatch.detection.detector import Detector


def judge_clip(
    path: Path | str, detector: Detector, *, sensitivity: Sensitivity | None = None
) -> Judgement:
    """Fire if any part shows it, else smoke. A damaged clip is unreadable unless it alarms."""
    smoke = None
    try:
        with closing(clip_frames(path)) as frames:
            for judgement in _judgements(frames, Lookout(detector, sensitivity)):
                if judgement.verdict is Verdict.FIRE:
                    return judgement
                if judgement.verdict is Verdict.SMOKE:
                    smoke = smoke or judgement
    except CaptureError as error:
        return smoke or Judgement(Verdict.UNREADABLE, error=str(error), unfinished=error.unfinished)
    return smoke or judgement


def clip_frames(path: Path | str) -> Generator[Frame, None, None]:
    """A file's sampled frames, as fast as they are taken. Raises CaptureError."""
    address = Address(Kind.FILE, str(path), str(Path(path).absolute()))
    with closing(Capture(address, live=False)) as capture, suppress(VideoEnded):
        while True:
            if frame := capture.next_frame():
                yield frame


def _judgements(frames: Iterator[Frame], lookout: Lookout) -> Iterator[Judgement]:
    yield from filter(None, map(lookout.see, frames))
    yield lookout.conclude()
