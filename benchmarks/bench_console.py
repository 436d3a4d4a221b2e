"""The console's pages over HTTP, from the real daemon, with a large journal behind them."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from benchmarks.bench_journal import FILL
from benchmarks.timing import Figure, median_ms
from emberwatch.console.address import load_address
from emberwatch.console.filters import key
from emberwatch.journal.journal import Journal
from tests.console.station import CHANGE, ask, jpeg
from tests.support.agent import RunningAgent
from tests.support.scenes import fire_picture, plain_picture

OPEN_INCIDENTS = 300
# A copy of the one real incident for each made-up fire.
MAKE_INCIDENTS = f"""
CREATE TEMP TABLE copies AS
    SELECT incidents.* FROM incidents, pictures WHERE pictures.verdict = 'fire';
UPDATE copies SET id = 'n' || rowid, opened = opened - 600 * rowid,
    state = iif(rowid <= {OPEN_INCIDENTS}, 'open', 'ended');
INSERT INTO incidents SELECT * FROM copies;
"""


class Client:
    def __init__(self, home: Path) -> None:
        address = load_address(home)
        assert address
        self._root = f"http://127.0.0.1:{address.port}/{address.token}"

    def get(self, path: str) -> None:
        assert ask("GET", self._root + path).status == 200, path

    def post(self, path: str, body: bytes = b"") -> None:
        assert ask("POST", self._root + path, body=body, headers=CHANGE).status == 200, path


def measure(scratch: Path) -> Iterator[Figure]:
    folder = scratch / "card"
    folder.mkdir()
    (folder / "fire.jpg").write_bytes(jpeg(fire_picture(), place=(40.5, -8.1)))
    (folder / "large.jpg").write_bytes(jpeg(plain_picture(size=(4000, 3000))))
    yield from _small(scratch / "small", folder)
    for rows in (100_000, 1_000_000):
        yield from _large(scratch / str(rows), folder, rows)


def _judged(agent: RunningAgent, folder: Path) -> tuple[int, int, str]:
    """The ids of the fire, the large picture and the incident."""
    agent.wait_until(lambda: len({each["path"] for each in agent.find("picture")}) == 2)
    with Journal(agent.home) as journal:
        fire, large = (journal.files.entry(str(folder), str(p)) for p in sorted(folder.iterdir()))
    assert fire and large and fire.incident
    return fire.id, large.id, fire.incident


def _small(home: Path, folder: Path) -> Iterator[Figure]:
    with RunningAgent(folder, home=home) as agent:
        _, large, incident = _judged(agent, folder)
        client, process = Client(home), agent.family()[0]
        time.sleep(2)
        yield Figure("Baseline: memory of an agent never visited", _megabytes(process), "MB")
        yield Figure("Baseline: agent never visited", _load(process), "% of a core")
        yield Figure("First visit", _once(client.get, "/"), "ms", at_most=100)
        yield Figure("Its memory after that visit", _megabytes(process), "MB", at_most=200)
        yield Figure("Agent with the page closed again", _load(process), "% of a core", at_most=1)
        polled = _load(process, partial(client.get, "/board"))
        yield Figure("Agent with the board open", polled, "% of a core", at_most=2)
        timed = {
            "Baseline: a static file": partial(client.get, "/static/icon.svg"),
            "Thumbnail of a 12 MP file": partial(client.get, f"/pictures/{large}/thumbnail"),
            "Confirm an incident": partial(client.post, f"/incidents/{incident}/confirm"),
            "Judge an upload": partial(client.post, "/triage/upload", jpeg(plain_picture())),
            "Rank a leaf": partial(client.post, "/leaves/starter", jpeg(plain_picture())),
        }
        yield from (Figure(what, median_ms(work, 7), "ms") for what, work in timed.items())
        yield Figure("Agent's memory after all of these", _megabytes(process), "MB", at_most=200)


def _large(home: Path, folder: Path, rows: int) -> Iterator[Figure]:
    with RunningAgent(folder, home=home) as agent:
        fire, _, incident = _judged(agent, folder)
    # A million pictures' vectors would not fit the default disk budget.
    with_vectors = rows <= 100_000
    _fill(home, rows, fire if with_vectors else None)
    with RunningAgent(folder, home=home) as agent:
        agent.wait_for("ready")
        client, size = Client(home), f"{rows:,} pictures"
        for page, paths in _pages(fire, incident, rows).items():
            slowest = max(median_ms(partial(client.get, path), 5) for path in paths)
            yield Figure(f"{page}, {size}", slowest, "ms", at_most=100)
        memory = _megabytes(agent.family()[0])
        yield Figure(f"Agent's memory after every page, {size}", memory, "MB", at_most=200)
        if with_vectors:
            yield from _similar(client, agent.family()[0], f"/pictures/{fire}/similar", size)


def _similar(client: Client, agent: psutil.Process, path: str, size: str) -> Iterator[Figure]:
    yield Figure(f"More like this, first time, {size}", _once(client.get, path), "ms")
    again = median_ms(partial(client.get, path), 5)
    yield Figure(f"More like this, {size}", again, "ms", at_most=100)
    child = max(map(_megabytes, agent.children()))
    yield Figure(f"Memory of its child, which ends after five minutes, {size}", child, "MB")


def _pages(picture: int, incident: str, rows: int) -> dict[str, list[str]]:
    until = date.today() - timedelta(30)
    filters = ["", "verdict=fire", f"source={key('/cards/1')}", f"after={rows // 2}"]
    filters += [f"since={until - timedelta(days)}&until={until}" for days in (0, 7, 300)]
    views = {"Triage by score": "score", "Triage by date": "newest", "Positions": "positions"}
    return {
        "Board and kiosk": ["/board", "/kiosk", "/standing"],
        "Incident list": [f"/incidents?state={each}" for each in ("", "open", "acknowledged")],
        "Incident and report": [f"/incidents/{incident}{end}" for end in ("", "/report")],
        **{
            f"{name}, slowest filter": [f"/triage?view={view}&{each}" for each in filters]
            for name, view in views.items()
        },
        "Unreadable files and viewer": ["/triage?verdict=unreadable", f"/pictures/{picture}"],
        "Settings, first run and leaves": ["/settings", "/welcome", "/leaves"],
    }


def _fill(home: Path, rows: int, vectors_like: int | None) -> None:
    with closing(sqlite3.connect(home / "journal.db")) as db, db:
        db.execute("PRAGMA cache_size = -300000")
        db.execute(FILL, {"rows": rows, "now": time.time()})
        db.executescript(MAKE_INCIDENTS)
        if vectors_like:
            _fill_vectors(db, vectors_like)


def _fill_vectors(db: sqlite3.Connection, like: int) -> None:
    """A real picture's vectors, each copy shuffled."""
    ids = [row[0] for row in db.execute("SELECT id FROM pictures WHERE size IS NULL")]
    sql = "SELECT extractor, version, dtype, vector FROM vectors WHERE picture = ?"
    for *kind, vector in db.execute(sql, [like]).fetchall():
        copies = np.tile(np.frombuffer(vector, kind[2]), (len(ids), 1))
        shuffled = np.random.default_rng(0).permuted(copies, axis=1)
        made = ((id_, *kind, row.tobytes()) for id_, row in zip(ids, shuffled, strict=True))
        db.executemany(
            "INSERT INTO vectors (picture, extractor, version, dtype, vector) VALUES (?,?,?,?,?)",
            made,
        )


def _megabytes(process: psutil.Process) -> float:
    return process.memory_info().rss / 1e6


def _once(work: Callable[[str], None], path: str) -> float:
    start = time.perf_counter()
    work(path)
    return 1000 * (time.perf_counter() - start)


def _load(process: psutil.Process, each_second: Callable[[], object] = lambda: None) -> float:
    process.cpu_percent()
    for _ in range(8):
        each_second()
        time.sleep(1)
    return process.cpu_percent()
