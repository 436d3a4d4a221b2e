"""Use an installed Emberwatch from outside, on any system:

python packaging/checks/smoke.py SAMPLES PATH_TO_EMBERWATCH

SAMPLES is a folder that samples.py has filled. This needs only the standard library.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

PATIENCE_SECONDS = 180
# Outside ASCII and outside any one Windows code page, as users' names are.
AWKWARD = "Φωτιά 火 & 100%"

Record = dict[str, Any]


class Installed:
    """The program, with a home of its own."""

    def __init__(self, program: Path, samples: Path, scratch: Path) -> None:
        self.program, self.samples, self.scratch = program, samples, scratch
        self.home, self.inbox = scratch / f"home {AWKWARD}", scratch / f"inbox {AWKWARD}"
        self.inbox.mkdir(exist_ok=True)
        environment = {**os.environ, "EMBERWATCH_HOME": str(self.home)}
        self.options: Record = {"cwd": scratch, "env": environment, "stdin": subprocess.DEVNULL}

    def run(self, *arguments: object) -> list[Record]:
        command = [str(self.program), *map(str, arguments), "--json"]
        done = subprocess.run(
            command, stdout=subprocess.PIPE, timeout=PATIENCE_SECONDS, **self.options
        )
        return [json.loads(line) for line in done.stdout.splitlines()]

    def agent_pid(self) -> int:
        return int((self.home / "agent.pid").read_text() or 0)


def eventually(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.5)


def doctor_finds_it_whole(app: Installed) -> None:
    findings = {finding["check"]: finding for finding in app.run("doctor")}
    for check in ("fire model", "leaf model", "pictures", "video"):
        assert findings[check]["outcome"] == "ok", findings[check]
    # There may be no desktop here, but the library has to load.
    assert "Install Emberwatch again" not in str(findings["notifications"]), findings


def scan_judges_jpeg_heic_and_video(app: Installed) -> None:
    lines = app.run("scan", app.samples)
    verdicts = {Path(line["path"]).name: line["verdict"] for line in lines}
    assert verdicts == {file.name: file.stem for file in app.samples.iterdir()}, lines


def other_commands_find_their_parts(app: Installed) -> None:
    picture = app.samples / "fire.jpg"
    for extractor in ("CS", "SC", "CL", "EH", "CT", "TB"):
        assert app.run("describe", picture, "--extractor", extractor)[0]["vector"]
    assert len(app.run("similar", picture, "-k", 3)) == 3
    assert app.run("leaf", "identify", picture)[0]["ranking"]
    assert app.run("cases", "add", app.samples / "clear.jpg", "--label", "clear")
    assert app.run("sql", "SELECT count(*) AS n FROM pictures") == [{"n": 0}]


def watch_alerts_on_a_new_fire(app: Installed) -> None:
    events = app.scratch / "events"
    with events.open("wb") as output:
        command = [str(app.program), "watch", "--json", str(app.inbox)]
        agent = subprocess.Popen(command, stdout=output, **app.options)
    try:
        eventually(lambda: '"ready"' in events.read_text() or agent.poll() is not None)
        shutil.copy(app.samples / "fire.heic", app.inbox / f"{AWKWARD}.heic")
        eventually(lambda: '"alert"' in events.read_text() or agent.poll() is not None)
        assert app.run("stop") == [{"stopped": True}]
        assert agent.wait(PATIENCE_SECONDS) == 0
    finally:
        agent.kill()
    assert len(app.run("incidents")) == 1


def start_serves_the_console(app: Installed) -> None:
    [started] = app.run("start")
    assert app.run("start") == [started]
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    page = browser.open(started["console"]).read().decode()
    files = re.findall(r'"([^"]*/static/[^"]+)"', page)
    assert "Emberwatch" in page and files, page[:1000]
    for file in files:
        assert browser.open(urljoin(started["console"], file)).read()


def a_killed_agent_comes_back(app: Installed) -> None:
    first = app.agent_pid()
    os.kill(first, getattr(signal, "SIGKILL", signal.SIGTERM))
    eventually(lambda: app.agent_pid() not in (0, first))
    assert app.run("status")[0]["agent"] == "running"
    assert app.run("stop") == [{"stopped": True}]
    assert app.run("status")[0]["agent"] == "stopped"


CHECKS = (
    doctor_finds_it_whole,
    scan_judges_jpeg_heic_and_video,
    other_commands_find_their_parts,
    watch_alerts_on_a_new_fire,
    start_serves_the_console,
    a_killed_agent_comes_back,
)


def main(samples: Path, program: Path) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        app = Installed(program, samples, Path(scratch))
        try:
            for check in CHECKS:
                check(app)
                print(f"ok: {check.__name__.replace('_', ' ')}", flush=True)
        finally:
            app.run("stop")


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
