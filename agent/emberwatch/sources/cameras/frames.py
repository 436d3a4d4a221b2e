"""What passes from a capture child to the agent."""

from collections.abc import Callable
from dataclasses import dataclass

from PIL.Image import Image

from emberwatch.descriptors.extractor import Pixels
from emberwatch.errors import EmberwatchError
from emberwatch.sources.source import State

# Flames change shape many times a second, so four samples a second all differ.
SAMPLE_SECONDS = 0.25
PREVIEW_SIDE = 240
# A crop is a fifth of the frame and is judged at 224 px, so more pixels would add nothing.
FRAME_SIDE = 1920


class CaptureError(EmberwatchError):
    """Its message is one of our own phrases, never a library's, which may quote a password."""

    def __init__(
        self, cause: str, state: State = State.UNREACHABLE, unfinished: bool = False
    ) -> None:
        super().__init__(cause)
        self.state = state
        self.unfinished = unfinished


class WorkerLost(CaptureError):
    """The child has died or given up, so no more frames will come from it."""


class VideoEnded(CaptureError):
    """A file has been read to its end."""


@dataclass(frozen=True)
class Frame:
    """A small RGB `preview`, and a way to `fetch` the full frame until the next is asked for.

    Only differences between values of `time`, in seconds, have a meaning.
    """

    time: float
    preview: Pixels
    fetch: Callable[[], Image]
