"""What a JPEG's own structure tells, beyond what Pillow asks of it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_HUFFMAN_TABLES, _START_OF_SCAN, _END_OF_IMAGE = 0xC4, 0xDA, 0xD9
# Within a scan, 0xFF is followed only by a stuffed zero or a restart marker.
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")


class _Segment(NamedTuple):
    """A marker at `start`, with its header; a scan's coded data then runs from `body` to `end`."""

    marker: int
    header: bytes
    start: int
    body: int
    end: int

    @property
    def holds_averages(self) -> bool:
        """A progressive scan of coefficient 0 alone."""
        return self.header[-2] == 0

    @property
    def holds_detail(self) -> bool:
        """A progressive scan of other coefficients, which is always of one component."""
        return self.header[-3] > 0


def has_hole(data: bytes, zeros: bytes) -> bool:
    """Whether a scan holds these zeros, and they are not just its code for flat colour."""
    zeros_are_flat = True
    for segment in _segments(data, until=data.rfind(zeros)):
        if segment.marker == _HUFFMAN_TABLES:
            zeros_are_flat &= not any(_shortest_symbols(segment.header))
        if segment.marker == _START_OF_SCAN and data.find(zeros, segment.body, segment.end) >= 0:
            honest = segment.holds_averages or (zeros_are_flat and not segment.holds_detail)
            if segment.end == len(data) or not honest:
                return True
    return False


def with_longer_scan(data: bytes) -> bytes:
    """The file with noise after its last scan, which changes the picture only if it was short."""
    end = max(segment.end for segment in _segments(data, until=len(data)))
    return data[:end] + b"\x55" * 256 + data[end:]


def without_fine_scans(data: bytes, component: int) -> bytes:
    """A progressive JPEG without the bulk of it that an eighth-size decoding reads and ignores.

    At that size, a component at full resolution is just its blocks' averages. Its first scan of
    detail stays, or libjpeg would blur those.
    """
    scans = (each for each in _segments(data, until=len(data)) if each.marker == _START_OF_SCAN)
    fine = [scan for scan in scans if scan.holds_detail and scan.header[1] == component][1:]
    starts, ends = [0, *(scan.end for scan in fine)], [*(scan.start for scan in fine), len(data)]
    return b"".join(data[start:end] for start, end in zip(starts, ends, strict=True))


def _segments(data: bytes, until: int) -> Iterator[_Segment]:
    """The main picture's segments that start before `until`: no thumbnail's, and no trailer's."""
    found = _MARKER.search(data)
    while found and found.start() < until and found[0][1] != _END_OF_IMAGE:
        marker, start = found[0][1], found.start()
        body = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        found = _MARKER.search(data, body)
        end = found.start() if found else len(data)
        yield _Segment(marker, data[start + 4 : body], start, body, end)


def _shortest_symbols(tables: bytes) -> Iterator[int]:
    """What the all-zero code stands for in each table: 0 is "no change" and "end of block"."""
    while len(tables) > 17:
        yield tables[17]
        tables = tables[17 + sum(tables[1:17]) :]
