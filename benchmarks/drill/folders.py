"""Folders that vanish, hang, lose their permissions, or are rearranged without pause."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from benchmarks.drill.stage import Stage, in_namespace_of, own_mounts
from emberwatch.journal.journal import Journal
from tests.support.agent import NO_EVENTS, RunningAgent
from tests.watch.photos import photo

# A file system whose server never answers, until its standard input is closed.
_DEAD_MOUNT = """
import ctypes, os, sys
libc, place, device = ctypes.CDLL(None), os.fsencode(sys.argv[1]), os.open("/dev/fuse", os.O_RDWR)
options = b"fd=%d,rootmode=40000,user_id=0,group_id=0" % device
print(libc.mount(b"dead", place, b"fuse", 0, options), flush=True)
sys.stdin.read()
libc.umount2(place, 2)
"""


def unmounted_share(stage: Stage) -> str:
    """It is offline when the agent starts, too, as after a reboot."""
    share, inner = stage.folder("share"), stage.folder("inbox/inner")
    mount, mount_inner = (f"mount -t tmpfs none {shlex.quote(str(at))}" for at in (share, inner))
    with stage.start(stage.inbox, share, wrapper=own_mounts(f"{mount} && {mount_inner}")) as agent:
        agent.wait_for("health", source=share, state="ok")
        subprocess.run(in_namespace_of(agent, "umount", "--lazy", share, inner), check=True)
        assert "not mounted" in agent.wait_for("health", state="unreadable")["detail"]
        assert "not mounted" in agent.wait_for("health", source=share, state="missing")["detail"]
    agent = stage.start(stage.inbox, share, wrapper=own_mounts())
    agent.wait_for("health", source=share, state="missing")
    subprocess.run(in_namespace_of(agent, "sh", "-c", mount), check=True)
    agent.wait_for("health", source=share, state="ok")
    return "an empty mount point was reported, across a restart, until it was mounted"


def hung_share(stage: Stage) -> str:
    share = stage.folder("share")
    agent = stage.start(stage.inbox, share, wrapper=own_mounts())
    agent.wait_for("health", source=share, state="ok")
    command = in_namespace_of(agent, sys.executable, "-c", _DEAD_MOUNT, share)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        if server.stdout.readline() != b"0\n":
            pytest.skip("needs FUSE")
        hung_at, since = time.monotonic(), len(agent.events)
        waiting = stage.drop_fire(share)
        agent.wait_for("health", source=share, state="stalled")
        delay = time.monotonic() - hung_at
        stage.prove_watching(agent)
    agent.wait_for("health", source=share, state="ok", after=since)
    agent.wait_for("picture", path=waiting, verdict="fire")
    return f"reported after {delay:.0f} s, while the other folder went on"


def lost_permissions(stage: Stage) -> str:
    agent = stage.start(wrapper=_bound_by_permissions())
    for path in (stage.inbox, stage.folder("inbox/sub")):
        since, fire = len(agent.events), stage.drop_fire(stage.folder(f"for-{path.name}"))
        # Written to, but not listed.
        path.chmod(0o300)
        fire = fire.rename(path / fire.name)
        agent.wait_for("health", source=stage.inbox, state="unreadable", after=since)
        path.chmod(0o700)
        agent.wait_for("health", source=stage.inbox, state="ok", after=since)
        agent.wait_for("picture", path=fire, verdict="fire")
    secret = stage.drop_fire(stage.scratch)
    secret.chmod(0)
    secret = secret.rename(stage.inbox / secret.name)
    assert "denied" in agent.wait_for("picture", path=secret, verdict="unreadable")["error"]
    secret.chmod(0o600)
    agent.wait_for("alert", detail=secret.name)
    return "the folder, a subfolder and a file were each reported, then judged"


def _bound_by_permissions() -> list[str]:
    if os.geteuid():
        return []
    if not shutil.which("setpriv"):
        pytest.skip("needs setpriv, as root may read anything")
    return ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"]


def churn_and_link_loops(stage: Stage) -> str:
    """Whatever is done to the tree, with events or without, what is left ends up judged."""
    steps = stage.size(150, 1500)
    for prelude in ("", NO_EVENTS)[: stage.size(1, 2)]:
        with stage.start(prelude=prelude) as agent:
            for step in range(steps):
                with suppress(OSError):
                    _disturb(stage, step)
                time.sleep(stage.chance.expovariate(100))
            stage.inbox.mkdir(exist_ok=True)
            stage.prove_watching(agent)
            _wait_until_all_judged(stage, agent)
            assert not agent.find("health", state="crashed")
        shutil.rmtree(stage.inbox)
        stage.inbox.mkdir()
    return f"{steps:,} random changes left no picture unjudged"


def _disturb(stage: Stage, step: int) -> None:
    chance = stage.chance
    one, other = (stage.inbox.joinpath(*chance.choices("abc", k=chance.randrange(3))) for _ in "12")
    name, another = (f"{chance.randrange(5)}.jpg" for _ in "12")
    if any(each.is_symlink() for place in (one, other) for each in (place, *place.parents)):
        return
    one.mkdir(parents=True, exist_ok=True)
    match chance.choices(
        ["write", "rename", "delete", "move", "link", "wipe"], [50, 15, 8, 10, 5, 2]
    ):
        case ["write"]:
            (one / name).write_bytes(photo("plain", step % 4) + b"step %d" % step)
        case ["rename"]:
            (one / name).replace(other / another)
        case ["delete"]:
            (one / name).unlink()
        case ["move"]:
            one.rename(other / chance.choice("abc"))
        case ["link"]:
            (one / f"loop-{step}").symlink_to(chance.choice([other, "..", f"loop-{step}"]))
        case ["wipe"]:
            shutil.rmtree(one)


def _wait_until_all_judged(stage: Stage, agent: RunningAgent) -> None:
    files = [Path(top, name) for top, _, names in os.walk(stage.inbox) for name in names]
    with Journal(stage.home) as journal:

        def is_judged(path: Path) -> bool:
            picture, facts = journal.files.entry(str(stage.inbox), str(path)), path.stat()
            return bool(picture and not picture.error and picture.mtime_ns == facts.st_mtime_ns)

        for path in (path for path in files if path.suffix == ".jpg"):
            agent.wait_until(lambda path=path: is_judged(path), what=f"verdict on {path}")
