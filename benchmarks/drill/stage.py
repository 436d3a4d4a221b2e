"""What each drill is given: a home, a watched folder, seeded chance, and agents to start."""

import random
import shutil
import subprocess
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any

import pytest

from tests.support.agent import RunningAgent
from tests.watch.photos import put

# A short drill does not wait out the product's time limits.
_IMPATIENT = """
from emberwatch.alerts import dispatch
from emberwatch.journal import journal
from emberwatch.sources.folders import failure, folder, patience, surveyor
from emberwatch.watch import machine, upkeep
upkeep.BOOKKEEPING_SECONDS = dispatch.TICK_S = surveyor.SHORTEST_REST = 0.3
journal.BRIEF_TROUBLE_S = journal.RETRY_FILE_S = folder.GRACE_SECONDS = 0
failure.UNFINISHED_SECONDS = failure.BROKEN_SECONDS = 0.5
patience.SECONDS[patience.NO_ANSWER] = 3
"""


class Stage(ExitStack):
    def __init__(self, scratch: Path, seed: int, short: bool) -> None:
        super().__init__()
        self.scratch, self.short = scratch, short
        self.chance = random.Random(seed)
        self.home, self.inbox = self.folder("home"), self.folder("inbox")
        self._fires = count()

    def size(self, short: int, full: int) -> int:
        return short if self.short else full

    def folder(self, name: str) -> Path:
        (self.scratch / name).mkdir()
        return self.scratch / name

    def launch(self, *sources: object, prelude: str = "", **options: Any) -> RunningAgent:
        prelude = _IMPATIENT * self.short + prelude
        agent = RunningAgent(*sources or [self.inbox], home=self.home, prelude=prelude, **options)
        return self.enter_context(agent)

    def start(self, *sources: object, **options: Any) -> RunningAgent:
        """An agent that has found the inbox well."""
        agent = self.launch(*sources, **options)
        agent.wait_for("health", source=self.inbox, state="ok")
        return agent

    def drop_fire(self, folder: Path | None = None) -> Path:
        """A photo of a fire that has not been seen before."""
        number = next(self._fires)
        return put((folder or self.inbox) / f"fire-{number}.jpg", "fire", number)

    def prove_watching(self, agent: RunningAgent, folder: Path | None = None) -> str:
        """A new fire alerts. Returns the alert's id."""
        return str(agent.wait_for("alert", detail=self.drop_fire(folder).name)["id"])


def own_mounts(script: str = "true") -> list[str]:
    """A command prefix for a mount namespace of its own, in which `script` runs first."""
    prefix = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("nsenter") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("needs unshare and nsenter, and user namespaces")
    return [*prefix, "sh", "-c", f'{script} && exec "$@"', "sh"]


def in_namespace_of(agent: RunningAgent, *command: object) -> list[str]:
    target = ["--target", str(agent.process.pid), "--user", "--mount", "--preserve-credentials"]
    return ["nsenter", *target, *map(str, command)]


def as_seen_by(agent: RunningAgent, path: Path) -> Path:
    return Path(f"/proc/{agent.process.pid}/root") / path.relative_to("/")
