"""`kill -9` at random moments, while files arrive in all the ways they do."""

import random
import re
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

import psutil

from benchmarks.drill.stage import Stage
from emberwatch.journal.journal import Journal
from tests.support.agent import Events
from tests.support.desktop import eventually
from tests.watch.photos import photo


def random_kills(stage: Stage) -> str:
    files, kills = stage.size(150, 10_000), stage.size(3, 200)
    told, children = Events(), []
    arrivals = _arrivals(stage.inbox, files, random.Random(stage.chance.random()))
    with ThreadPoolExecutor(1) as writer:
        batches = []
        for _ in range(kills):
            with stage.launch() as agent:
                # One kill in five comes while it is still starting.
                if stage.chance.random() < 0.8:
                    agent.wait_for("ready")
                batches.append(writer.submit(list, islice(arrivals, files // kills)))
                time.sleep(stage.chance.uniform(0, 1))
                children += agent.family()[1:]
                agent.kill()
            told.events += agent.events
    paths = {str(path) for batch in map(Future.result, batches) for path in batch}
    _finish(stage, paths, told)
    eventually(lambda: not any(map(_is_running, children)))
    return f"{kills} kills, {len(paths):,} files; {_audit(stage.home, paths, told)}"


def _arrivals(inbox: Path, count: int, chance: random.Random) -> Iterator[Path]:
    fires = set(chance.sample(range(count), min(count // 20, 100)))
    for number in range(count):
        kind, seed = ("fire", number) if number in fires else ("plain", number % 8)
        path = inbox / f"day-{chance.randrange(10)}" / f"{kind}-{number}.jpg"
        # A trailer makes each file's content its own.
        _write(path, photo(kind, seed) + f"number {number}".encode(), chance.randrange(3))
        yield path


def _write(path: Path, data: bytes, manner: int) -> None:
    """In one go, in two with a pause, or under another name first."""
    path.parent.mkdir(exist_ok=True)
    draft = path.with_suffix(".part") if manner == 2 else path
    with draft.open("wb", buffering=0) as file:
        file.write(data[:4000])
        time.sleep(0.02 if manner == 1 else 0)
        file.write(data[4000:])
    draft.rename(path)


def _finish(stage: Stage, paths: set[str], told: Events) -> None:
    """A last agent, left in peace until nothing is owed."""
    with stage.start() as agent, Journal(stage.home) as journal:
        owed = paths - _judged(told)
        while left := owed - _judged(agent):
            agent.wait_until(lambda: left & _judged(agent), what=f"event for {min(left)}")
            time.sleep(len(left) / 1000)
        held = "SELECT id FROM incidents WHERE alerted IS NULL"
        eventually(lambda: len(_rows(stage.home, "SELECT 1 FROM files")) == len(paths), 300)
        eventually(lambda: not _rows(stage.home, held), 90)
        eventually(lambda: not any(c.waiting for c in journal.outbox.channels() if not c.error))
        assert agent.stop() == 0
    told.events += agent.events


def _judged(events: Events) -> set[str]:
    return {each["path"] for each in events.find("picture") if each["verdict"] != "unreadable"}


def _audit(home: Path, paths: set[str], told: Events) -> str:
    assert _rows(home, "PRAGMA integrity_check") == [("ok",)]
    pictures = _rows(home, "SELECT path, verdict, incident FROM pictures")
    assert Counter(path for path, *_ in pictures) == Counter(paths), "not one row for each file"
    alarms = [incident for _, verdict, incident in pictures if verdict in ("fire", "smoke")]
    assert alarms and all(alarms), "a fire has no incident"
    incidents = dict(_rows(home, "SELECT id, pictures FROM incidents"))
    assert incidents == Counter(alarms), "an incident is doubled, or counts a picture twice"
    alerts = _rows(home, "SELECT id, kind, incident, title FROM alerts WHERE incident NOT NULL")
    printed = Counter(each["id"] for each in told.find("alert"))
    assert all(printed[alert] for alert, *_ in alerts), "an alert was lost"
    opening = [incident for _, kind, incident, _ in alerts if kind == "incident"]
    summed_up = sum(
        int(re.findall(r"\d+", title)[0]) for _, kind, _, title in alerts if kind == "backlog"
    )
    assert len(set(opening)) == len(opening) == len(incidents) - summed_up, "not one alert each"
    assert told.find("health", source="agent", state="crashed"), "nobody was told of the kills"
    again = printed.total() - len(printed), len(told.find("picture")) - len(paths)
    return "{} incidents, no alert lost; told twice: {} alerts, {} pictures".format(
        len(incidents), *again
    )


def _rows(home: Path, sql: str) -> list[tuple]:
    with closing(sqlite3.connect(home / "journal.db", timeout=30)) as database:
        return database.execute(sql).fetchall()


def _is_running(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
