"""What a picture looked like. Frames are kept clean, as a drawn box must not become a case."""

from __future__ import annotations

import io
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from emberwatch.errors import EmberwatchError
from emberwatch.journal.pictures import Pictures, is_id
from emberwatch.journal.records import NotInJournal, SeenPicture
from emberwatch.journal.rows import Row
from emberwatch.journal.store import Store
from emberwatch.verdicts import Box

if TYPE_CHECKING:
    from PIL.Image import Image

    from emberwatch.pictures.isolated import IsolatedDecoder

THUMBNAIL_SIDE = 320
FRAME_SIDE = 1280
FRAME_QUALITY = 90

_STALLED = "SELECT 1 FROM sources WHERE name = ? AND state != 'ok'"


def evidence_rows(image: Image, box: Box | None) -> list[tuple[str, Row]]:
    """The thumbnail, with its box, and the clean frame, each with its table's name."""
    from emberwatch.pictures.drawing import thumbnail_jpeg

    frame, jpeg = image.copy(), io.BytesIO()
    frame.thumbnail((FRAME_SIDE, FRAME_SIDE))
    frame.save(jpeg, "JPEG", quality=FRAME_QUALITY)
    thumbnail = thumbnail_jpeg(frame, box, side=THUMBNAIL_SIDE)
    return [("thumbnails", {"jpeg": thumbnail}), ("frames", {"jpeg": jpeg.getvalue()})]


class Evidence:
    """Watched files are decoded by `decoder`, or without one in this process."""

    def __init__(
        self, store: Store, pictures: Pictures, decoder: IsolatedDecoder | None = None
    ) -> None:
        self._decoder = decoder
        self._store = store
        self._pictures = pictures

    def stored_thumbnail(self, picture: int) -> bytes | None:
        """Reads no watched file, so it cannot hang on a dead share."""
        return self._stored("thumbnails", picture)

    def thumbnail(self, picture: int) -> bytes:
        """A small JPEG with the box drawn; made from the file if none is stored."""
        return self.stored_thumbnail(picture) or self.marked(picture, THUMBNAIL_SIDE)

    def marked(self, picture: int, side: int = FRAME_SIDE) -> bytes:
        """A JPEG with the box drawn, at most `side` pixels long."""
        from emberwatch.pictures.drawing import thumbnail_jpeg

        image = self.image(picture, at_least=side * 3 // 4)
        return thumbnail_jpeg(image, self._pictures.get(picture).box, side=side)

    def image(self, picture: int, at_least: int = 896) -> Image:
        """With no box: the file if it is unchanged and a still, else the frame that decided."""
        from emberwatch.pictures.loading import load_picture

        seen, frame = self._pictures.get(picture), self._stored("frames", picture)
        # The fire may have taken the share with it, and reading from that would hang.
        unreachable = frame and self._store.current(_STALLED, seen.source)
        originals = [] if unreachable else _frames_of_file(seen, at_least, self._decoder)
        if originals and (len(originals) == 1 or not frame):
            return originals[0]
        if not frame:
            raise NotInJournal(f"the file of picture {picture} is gone, changed or unreadable")
        return load_picture(frame).image

    def _stored(self, table: str, picture: int) -> bytes | None:
        sql = f"SELECT jpeg FROM {table} WHERE picture = ?"
        rows = self._store.lookup(sql, picture) if is_id(picture) else []
        return rows[0]["jpeg"] if rows else None


def _frames_of_file(
    picture: SeenPicture, at_least: int, decoder: IsolatedDecoder | None
) -> list[Image]:
    from emberwatch.pictures.files import Kind, kind_of
    from emberwatch.pictures.loading import load_frames

    # A file that could not be read may be one that crashes the decoder.
    if picture.path and picture.mtime_ns is not None and picture.error is None:
        with suppress(OSError, EmberwatchError):
            path = Path(picture.path)
            status = path.stat()
            unchanged = (status.st_size, status.st_mtime_ns) == (picture.size, picture.mtime_ns)
            if unchanged and kind_of(path) is Kind.PICTURE:
                load = decoder.load_frames if decoder else load_frames
                return [frame.image for frame in load(path, at_least)]
    return []
