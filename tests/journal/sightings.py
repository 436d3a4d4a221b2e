"""Judged pictures for the journal to record, and a clock that a test moves."""

import itertools
import random
from functools import cache

import pytest
from PIL import Image

from emberwatch.journal.clock import Clock
from emberwatch.journal.journal import Journal
from emberwatch.journal.records import FileFacts, Sighting
from emberwatch.verdicts import Box, Judgement, Verdict

FIRE, SMOKE, CLEAR, UNREADABLE = Verdict
BOX = Box(0.4, 0.4, 0.6, 0.6)
FOLDER = "/photos/north"
START = 1_800_000_000.0

_numbers = itertools.count(1000)


@cache
def scene(seed):
    """Smooth, so that it survives JPEG, and unlike the scene of any other seed."""
    coarse = Image.frombytes("RGB", (8, 6), random.Random(seed).randbytes(8 * 6 * 3))
    return coarse.resize((320, 240), Image.Resampling.BICUBIC)


def judged(verdict=FIRE, seed=None, score=0.9, box=BOX, **more):
    if verdict is UNREADABLE:
        return Judgement(verdict, error="the file is empty")
    image = scene(next(_numbers) if seed is None else seed)
    return Judgement(verdict, score, box if verdict.alarms else None, image=image, **more)


def photo(verdict=FIRE, *, name=None, source=FOLDER, mtime=1, backlog=False, content=None, **more):
    """A new file of a new scene, unless `name` or `seed` says otherwise."""
    name = name or f"{next(_numbers)}.jpg"
    file = FileFacts(f"{source}/{name}", 100, mtime, content or f"{name!a}@{mtime}")
    return Sighting(source, judged(verdict, **more), file, backlog)


def frame(verdict=FIRE, source="gate", **more):
    return Sighting(source, judged(verdict, **more))


def square(area):
    return Box(0, 0, area**0.5, area**0.5)


def kinds(journal):
    """Of all alerts, oldest first."""
    return [alert.kind for alert in reversed(journal.outbox.alerts(limit=-1))]


class HandClock(Clock):
    def __init__(self):
        self.wall, self.passed = START, 1000.0
        super().__init__(lambda: self.wall, lambda: self.passed)

    def wait(self, seconds):
        self.wall += seconds
        self.passed += seconds


@pytest.fixture
def clock():
    return HandClock()


@pytest.fixture
def journal(home, clock):
    with Journal(home, resilient=True, clock=clock) as opened:
        yield opened
