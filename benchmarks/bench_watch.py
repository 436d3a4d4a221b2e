"""The daemon: from a file being closed to its notification, under a backlog, and idle."""

import os
import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.timing import Figure, median_ms
from emberwatch.journal.journal import Journal
from tests.support.agent import NO_EVENTS, RunningAgent
from tests.support.desktop import RealDesktop, eventually
from tests.watch.photos import photo

BACKLOG = 10_000
IDLE_FILES = 100_000
IDLE_SECONDS = 15
TWELVE_MP = 4000, 3000


def measure(scratch: Path) -> Iterator[Figure]:
    (scratch / "desktop").mkdir()
    with RealDesktop(scratch / "desktop") as desktop:
        yield from _quiet(scratch / "quiet", desktop)
        yield from _under_backlog(scratch / "backlog", desktop)
    yield from _idle(scratch / "flat", directories=1)
    yield from _idle(scratch / "tree", directories=1000)


def _quiet(scratch: Path, desktop: RealDesktop) -> Iterator[Figure]:
    inbox = _filled(scratch / "inbox", 0, b"")
    started = time.monotonic()
    with RunningAgent(inbox, home=scratch / "home", environment=desktop.environment) as agent:
        agent.wait_for("health", state="ok")
        yield Figure("`watch` until ready", 1000 * (agent.times[0] - started), "ms")
        delays = [_until_shown(desktop, inbox, seed) for seed in range(15)]
        what = "File closed to notification"
        yield Figure(f"{what}, the first", delays[0], "ms", at_most=1000)
        yield Figure(f"{what}, 640x480, median", statistics.median(delays), "ms", at_most=300)
        delays = [_until_shown(desktop, inbox, seed, TWELVE_MP) for seed in range(20, 25)]
        yield Figure(f"{what}, 12 MP, median", statistics.median(delays), "ms", at_most=300)
        yield from _second_looks(agent, inbox)
        status = [sys.executable, "-m", "emberwatch", "status"]
        options = {
            "env": {**os.environ, "EMBERWATCH_HOME": str(agent.home)},
            "capture_output": True,
        }
        yield Figure("`status`", median_ms(lambda: subprocess.run(status, **options), 5), "ms")


def _second_looks(agent: RunningAgent, inbox: Path) -> Iterator[Figure]:
    data, peaks, since = photo("plain", size=TWELVE_MP), [], len(agent.events)
    with Journal(agent.home) as journal:

        def done() -> bool:
            peaks.append(agent.megabytes())
            judged = len(agent.find("picture", after=since)) >= 10
            return judged and not journal.files.awaiting_second_look()

        started = time.monotonic()
        _filled(inbox / "large", 10, data)
        eventually(done, 300)
    yield Figure("Both looks at a 12 MP photo", 100 * (time.monotonic() - started), "ms")
    yield Figure("Peak memory with 12 MP photos, all processes", max(peaks), "MB", at_most=200)


def _under_backlog(scratch: Path, desktop: RealDesktop) -> Iterator[Figure]:
    inbox = _filled(scratch / "inbox", BACKLOG, photo("plain"))
    with RunningAgent(inbox, home=scratch / "home", environment=desktop.environment) as agent:
        agent.wait_for("picture")
        delays = [_until_shown(desktop, inbox, seed) for seed in range(30, 45)]
        what = f"File closed to notification in a backlog of {BACKLOG:,}"
        yield Figure(f"{what}, median", statistics.median(delays), "ms", at_most=300)
        yield Figure(f"{what}, worst", max(delays), "ms", at_most=1000)
        judged = len(agent.events)
        time.sleep(5)
        yield Figure("Backlog, 640x480", (len(agent.events) - judged) / 5, "pictures/s")
        yield Figure("Memory in a backlog, all processes", agent.megabytes(), "MB", at_most=200)
        _filled(inbox / "card", BACKLOG, photo("plain", 1))
        delay = _until_shown(desktop, inbox, 50, pause=0)
        yield Figure(f"The same, just after {BACKLOG:,} are copied in", delay, "ms", at_most=1000)


def _until_shown(
    desktop: RealDesktop,
    inbox: Path,
    seed: int,
    size: tuple[int, int] = (640, 480),
    pause: float = 0.2,
) -> float:
    data, name = photo("fire", seed, size=size), f"fire-{seed}.jpg"
    time.sleep(pause)
    (inbox / name).write_bytes(data)
    closed = time.monotonic()
    shown = eventually(lambda: [each for each in desktop.shown if name in each.body], 120)
    return 1000 * (shown[0].time - closed)


def _idle(scratch: Path, directories: int) -> Iterator[Figure]:
    """With no events, as on a share, since that is when surveys must find everything."""
    inbox, home = scratch / "inbox", scratch / "home"
    folders = [_filled(inbox / f"{n}", IDLE_FILES // directories, b"") for n in range(directories)]
    _enter_as_judged(home, inbox)
    what = f"{IDLE_FILES:,} files in {directories:,} folder{'s' * (directories > 1)}"
    with RunningAgent(inbox, home=home, prelude=NO_EVENTS) as agent:
        agent.wait_for("health", state="ok")
        yield Figure(f"{what}: first survey", 1000 * (agent.times[1] - agent.times[0]), "ms")
        delays = [_until_judged(agent, folders[-1] / f"new-{n}.jpg") for n in range(2)]
        yield Figure(f"{what}: a new file that raises no event", max(delays), "s", at_most=5)
        time.sleep(4)
        cpu = agent.cpu_seconds()
        time.sleep(IDLE_SECONDS)
        share = 100 * (agent.cpu_seconds() - cpu) / IDLE_SECONDS
        yield Figure(f"{what}: idle", share, "% of a core", at_most=1)
        yield Figure(f"{what}: idle, all processes", agent.megabytes(), "MB", at_most=200)
        if directories > 1:
            delay = _until_judged(agent, folders[directories // 2] / "7.jpg")
            yield Figure(f"{what}: an old file overwritten with no event", delay, "s")


def _until_judged(agent: RunningAgent, path: Path) -> float:
    path.write_bytes(photo("plain"))
    closed = time.monotonic()
    agent.wait_for("picture", 600, path=path)
    return time.monotonic() - closed


def _filled(folder: Path, count: int, data: bytes) -> Path:
    folder.mkdir(parents=True)
    for number in range(count):
        (folder / f"{number}.jpg").write_bytes(data and data + b"number %d" % number)
    return folder


def _enter_as_judged(home: Path, inbox: Path) -> None:
    """Straight into the ledger, since judging them would take a quarter of an hour."""
    with Journal(home) as journal:
        journal.revision()
    columns = "source, folder, name, size, mtime_ns, picture, verdict"
    rows = (
        (str(inbox), str(path.parent), path.name, path.stat().st_mtime_ns)
        for path in inbox.glob("*/*")
    )
    with closing(sqlite3.connect(journal.path)) as database, database:
        database.executemany(f"INSERT INTO files ({columns}) VALUES (?,?,?,0,?,0,'clear')", rows)
