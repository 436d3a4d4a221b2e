"""Each source: as the running agent finds it, or else tried here. Named by number alone."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from emberwatch.doctor.finding import Finding, failed, passed
from emberwatch.errors import EmberwatchError
from emberwatch.settings import CameraSettings, FolderMode, FolderSettings, Settings
from emberwatch.sources.cameras.address import address_of
from emberwatch.sources.cameras.capture import Capture
from emberwatch.sources.cameras.frames import CaptureError
from emberwatch.sources.cameras.health import blankness
from emberwatch.sources.folders.root import Root
from emberwatch.sources.source import Health, State
from emberwatch.watch.plan import plan_sources
from emberwatch.watch.status import AgentState, Status

CAMERA_SECONDS = 15
NO_ANSWER_FIX = "Check the network, and that the server, drive or camera is switched on."
_FIXES = {
    State.MISSING: "Connect or mount it, or correct its path in the console's settings.",
    State.UNREADABLE: "Give your user the right to read it, and check that it is intact.",
    State.STALLED: NO_ANSWER_FIX,
    State.UNREACHABLE: "Check its power, network, address and password, and close other viewers.",
    State.FROZEN: "Restart the camera.",
    State.BLACK: "Uncover the lens, or light the scene.",
    State.COVERED: "Uncover or clean the lens.",
    State.MISCONFIGURED: "Correct it in the console's settings, or in settings.toml.",
}
_OTHER_FIX = "Run `emberwatch stop` and `emberwatch start`; logs/agent.log has the details."


def source_checks(
    home: Path, settings: Settings, status: Status
) -> Iterator[tuple[str, Callable[[], Finding]]]:
    """In the order of the settings; then those that the agent was given on its command line."""
    probes = {
        name: (planned.kind, partial(_probe, planned.settings, home))
        for name, planned in plan_sources([], settings, home).items()
    }
    if status.agent is AgentState.RUNNING:
        # Not tried again: many cameras allow only one viewer.
        probes |= {
            each.name: (each.kind, partial(Health, State(each.state), each.detail))
            for each in status.sources
            if each.kind != "system"
        }
    numbers: Counter[str] = Counter()
    for kind, probe in probes.values():
        numbers[kind] += 1
        check = f"{kind} {numbers[kind]}"
        yield check, partial(_finding, check, probe)


def _finding(check: str, probe: Callable[[], Health]) -> Finding:
    health = probe()
    if not health.state.is_fault:
        return passed(check, "it can be read" if health.state is State.OK else health.state)
    return failed(check, f"{health.state}: {health.detail}", _FIXES.get(health.state, _OTHER_FIX))


def _probe(source: FolderSettings | CameraSettings, home: Path) -> Health:
    try:
        return _folder(source, home) if isinstance(source, FolderSettings) else _camera(source)
    except CaptureError as error:
        return Health(error.state, str(error))
    except EmberwatchError as error:
        return Health(State.MISCONFIGURED, str(error))


def _folder(folder: FolderSettings, home: Path) -> Health:
    if folder.mode is FolderMode.LEAVES and folder.leaf_model:
        from emberwatch.leaves.identifier import LeafIdentifier

        LeafIdentifier(Path(folder.leaf_model))
    return Root(folder.path, home / "mounts").fault(had_files=False) or Health(State.OK)


def _camera(camera: CameraSettings) -> Health:
    deadline = time.monotonic() + CAMERA_SECONDS
    health = Health(State.UNREACHABLE, "it sends no picture")
    with closing(Capture(address_of(camera), live=True)) as capture:
        # A webcam's first frames are dark.
        while health.state is not State.OK and time.monotonic() < deadline:
            if frame := capture.next_frame():
                health = blankness(frame.preview)
    return health
