"""The journal and its alerts: recording, the console's queries, the commands and delivery."""

import random
import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from queue import SimpleQueue

import numpy as np
from PIL import Image

from benchmarks.timing import Figure, median_ms
from emberwatch.alerts.dispatch import Dispatcher
from emberwatch.journal.exports import FORMATS, export
from emberwatch.journal.journal import Journal
from emberwatch.journal.pictures import Filter
from emberwatch.journal.records import FileFacts, Sighting
from emberwatch.paths import user_home
from emberwatch.settings import Settings
from emberwatch.verdicts import Box, Judgement, Place, Verdict

DAY = 86_400
INCIDENTS = 1000
# A year of pictures from four folders; one in fifty shows fire, and one in ten has a position.
FILL = """
WITH RECURSIVE counter(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counter WHERE n + 1 < :rows),
made AS (SELECT n, '/cards/' || (n / 7 % 4) AS source, (n * 7919 % 10007) / 10007.0 AS score,
    :now - 365 * 86400.0 * (:rows - n) / :rows AS time FROM counter)
INSERT INTO pictures (source, path, verdict, score, rank, seen, time, latitude, longitude)
SELECT source, source || '/' || n || '.jpg', iif(score > 0.98, 'fire', 'clear'), score, score,
    time, time, iif(n % 10, NULL, 40 + score), iif(n % 10, NULL, -8) FROM made
"""


def measure(scratch: Path) -> Iterator[Figure]:
    yield Figure("Baseline: one bare SQLite insert and commit", _bare_insert(scratch), "ms")
    for rows in (100_000, 1_000_000):
        with Journal(scratch / str(rows), resilient=True) as journal:
            _fill(journal, rows)
            for what, milliseconds, target in (*_recording(journal), *_queries(journal)):
                yield Figure(f"{what}, {rows:,} pictures", milliseconds, "ms", at_most=target)
    with Journal(user_home(), resilient=True) as journal:
        yield from _delivery(journal)
        yield from _with_many_incidents(journal)


def _bare_insert(scratch: Path) -> float:
    with closing(sqlite3.connect(scratch / "bare.db", isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = 1; CREATE TABLE t (v)")
        return median_ms(lambda: db.execute("INSERT INTO t VALUES (?)", [bytes(1000)]), 200)


def _fill(journal: Journal, rows: int) -> None:
    journal.tick()
    with closing(sqlite3.connect(journal.path)) as db, db:
        db.execute("PRAGMA cache_size = -300000")
        db.execute(FILL, {"rows": rows, "now": time.time()})


def _sightings(verdict: Verdict, count: int) -> list[Sighting]:
    """Each of a scene and a place of its own."""
    dice = random.Random(count)
    vectors = {"CS": np.zeros(256, np.uint8), "SC": np.zeros(256, np.int16)}
    image = Image.frombytes("RGB", (32, 24), dice.randbytes(32 * 24 * 3)).resize((320, 240))
    box = Box(0.4, 0.4, 0.6, 0.6)
    return [
        Sighting(
            "/cards/0",
            Judgement(
                verdict,
                0.9,
                box,
                place=Place(dice.uniform(-80, 80), dice.uniform(-80, 80)),
                vectors=vectors,
                image=image,
            ),
            FileFacts(f"/cards/0/{dice.random()}.jpg", 1, n, str(dice.random())),
        )
        for n in range(count)
    ]


def _recording(journal: Journal) -> Iterator[tuple[str, float, float]]:
    for what, verdict, count, target in (
        ("Record a clear picture", Verdict.CLEAR, 300, 1),
        ("Record a fire with its evidence and alert", Verdict.FIRE, 40, 10),
    ):
        waiting = _sightings(verdict, count + 1)
        yield what, median_ms(lambda left=waiting: journal.record(left.pop()), count), target


def _queries(journal: Journal) -> Iterator[tuple[str, float, float]]:
    pictures, now = journal.pictures, time.time()
    middle = sum(pictures.counts().values()) // 2
    periods = [Filter(since=now - (30 + days) * DAY, until=now - 30 * DAY) for days in (1, 7, 300)]
    filters = [Filter(), Filter(["fire"]), Filter(["smoke"], "/cards/1"), *periods]
    for order in ("score", "newest"):
        pages = (partial(pictures.page, f, order, a) for f in filters for a in (None, middle))
        yield f"Grid page by {order}, slowest filter", max(median_ms(p, 5) for p in pages), 10
    for what, query in (("Grid counts", pictures.counts), ("Positions", pictures.places)):
        yield f"{what}, slowest filter", max(median_ms(partial(query, f), 5) for f in filters), 30
    yield "Board", median_ms(partial(_board, journal)), 10


def _board(journal: Journal) -> object:
    latest = [journal.pictures.latest(source) for source in journal.pictures.sources()]
    return latest, journal.incidents.active(), journal.incidents.counts(), journal.health.sources()


def _delivery(journal: Journal) -> Iterator[Figure]:
    heard: SimpleQueue[float] = SimpleQueue()
    dispatcher = Dispatcher(journal, Settings(), announce=lambda _: heard.put(time.perf_counter()))
    dispatcher.start()
    # Only the agent's own channel is timed; no notification should pop up.
    journal.outbox.use_channels(["events"])
    delays = []
    for sighting in _sightings(Verdict.FIRE, 30):
        start = time.perf_counter()
        journal.record(sighting)
        delays.append(heard.get() - start)
    yield Figure("Verdict to channel", 1000 * statistics.median(delays), "ms", at_most=30)
    before = time.process_time()
    time.sleep(6)
    yield Figure(
        "Idle dispatcher", (time.process_time() - before) / 0.06, "% of a core", at_most=0.3
    )
    dispatcher.stop()


def _with_many_incidents(journal: Journal) -> Iterator[Figure]:
    for sighting in _sightings(Verdict.FIRE, INCIDENTS):
        journal.record(sighting)
    found, many = journal.incidents.find(limit=INCIDENTS), f"{INCIDENTS:,} open incidents"
    yield Figure(f"Timers, {many}", median_ms(journal.tick), "ms", at_most=5)
    yield Figure(f"Board, {many}", median_ms(partial(_board, journal)), "ms", at_most=10)
    for name in FORMATS:
        yield Figure(
            f"Export {name}, {many}", median_ms(partial(export, found, name, journal), 3), "ms"
        )
    for command in (["incidents"], ["export"], ["incidents", "ack", "--all"]):
        full = [sys.executable, "-m", "emberwatch", *command]
        run = partial(subprocess.run, full, check=True, capture_output=True)
        yield Figure(f"`emberwatch {' '.join(command)}`, {many}", _once_ms(run), "ms")
    label = lambda: journal.actions.undo(journal.actions.false_alarm(found[0].id))  # noqa: E731
    yield Figure("False alarm and its undo", median_ms(label, 5), "ms", at_most=100)
    for incident in found:
        journal.actions.end(incident.id)
    journal.outbox.use_channels([])
    yield Figure(f"Prune {INCIDENTS:,} ended incidents", _once_ms(partial(journal.prune, 0)), "ms")


def _once_ms(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)
