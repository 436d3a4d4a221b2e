"""The frozen app, beside the Python package. Build it first with packaging/build.py.

EMBERWATCH_APP names its program, if that is not in the checkout's build folder.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from benchmarks.photos import SIZES, write_photos
from benchmarks.timing import Figure, median_ms
from emberwatch.paths import user_home
from emberwatch.watch import presence

BUILT = Path(__file__).parents[1] / "build" / "frozen" / "emberwatch" / "emberwatch"
PHOTOS, REPEATS = 200, 5


def measure(scratch: Path) -> Iterator[Figure]:
    app = shutil.which(os.environ.get("EMBERWATCH_APP", BUILT))
    if not app:
        raise SystemExit("there is no frozen app: run packaging/build.py, or set EMBERWATCH_APP")
    [photo] = write_photos(scratch / "one", SIZES["1080p"], 1)
    write_photos(scratch / "many", SIZES["640x480"], PHOTOS)
    for form, command in (("app", [app]), ("package", [sys.executable, "-m", "emberwatch"])):
        yield from _commands(form, command, photo, scratch / "many")
        yield from _supervised(form, command)


def _commands(form: str, command: list[str], photo: Path, many: Path) -> Iterator[Figure]:
    def timed(*arguments: object) -> float:
        return median_ms(lambda: _run(command, *arguments), REPEATS)

    # The package's own targets are in bench_scan.
    limit = 2000 if form == "app" else None
    yield Figure(f"{form}: `--help`", timed("--help"), "ms")
    yield Figure(f"{form}: `scan`, start to verdict", timed("scan", photo), "ms", at_most=limit)
    first = statistics.median(_first_verdict_ms(command, photo.parent) for _ in range(REPEATS))
    yield Figure(f"{form}: `watch` in a new home, start to first verdict", first, "ms", limit)
    rate = PHOTOS / timed("scan", many) * 1000
    yield Figure(f"{form}: `scan` of {PHOTOS} photos at 640x480, with start-up", rate, "per s")
    yield Figure(f"{form}: `doctor`", _once_ms(lambda: _run(command, "doctor")), "ms")
    yield Figure(f"{form}: `autostart status`", timed("autostart", "status"), "ms")


def _first_verdict_ms(command: list[str], folder: Path) -> float:
    shutil.rmtree(user_home(), ignore_errors=True)
    start = time.perf_counter()
    with subprocess.Popen(
        [*command, "watch", "--json", folder], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as agent:
        next(line for line in agent.stdout or () if json.loads(line)["event"] == "picture")
        elapsed = time.perf_counter() - start
        agent.terminate()
    return 1000 * elapsed


def _supervised(form: str, command: list[str]) -> Iterator[Figure]:
    try:
        started = _once_ms(lambda: _run(command, "start", "--json"))
        yield Figure(f"{form}: `start`, until the console answers", started, "ms")
        again = median_ms(lambda: _run(command, "start", "--json"), REPEATS)
        yield Figure(f"{form}: `start` beside a running agent", again, "ms")
        agent = psutil.Process(presence.agent_pid(user_home()))
        yield from _idle_cost(form, psutil.Process(agent.ppid()))
        yield Figure(f"{form}: a killed agent is back", _once_ms(lambda: _replace(agent)), "ms")
    finally:
        _run(command, "stop")


def _idle_cost(form: str, supervisor: psutil.Process) -> Iterator[Figure]:
    yield Figure(f"{form}: the supervisor, idle", supervisor.cpu_percent(10), "% of a core")
    yield Figure(f"{form}: the supervisor's memory", supervisor.memory_info().rss / 1e6, "MB")


def _replace(agent: psutil.Process) -> None:
    agent.kill()
    deadline = time.monotonic() + 60
    while presence.agent_pid(user_home()) in (None, agent.pid):
        assert time.monotonic() < deadline, "the agent did not come back"
        time.sleep(0.02)


def _run(command: list[str], *arguments: object) -> None:
    done = subprocess.run([*command, *map(str, arguments)], capture_output=True)
    assert done.stdout, done.stderr


def _once_ms(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)
