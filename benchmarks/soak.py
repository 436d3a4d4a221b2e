"""Half an hour of photos, videos and a camera, to show that memory and handles stay flat."""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from tests.support.agent import RunningAgent
from tests.support.cameras import HttpCamera, write_clip
from tests.support.desktop import RealDesktop
from tests.support.footage import grainy
from tests.support.scenes import plain_picture
from tests.watch.photos import encoded, photo

# How far the last fifth of the run may lie above the second.
ALLOWED_GROWTH = {"MB": 5, "handles": 2, "threads": 2}
FILES_KEPT = 200


def files(scratch: Path, chance: random.Random) -> Iterator[tuple[str, bytes]]:
    clip = write_clip(scratch / "clip.mp4", [plain_picture()] * 8, 4).read_bytes()
    for number in count():
        name, data = f"{number // 100}/{number}.jpg", photo("plain", number % 8)
        match chance.choices(["plain", "fire", "large", "broken", "video"], [88, 4, 4, 3, 1]):
            case ["fire"]:
                data = photo("fire", number)
            case ["large"]:
                data = photo("plain", size=(4000, 3000))
            case ["broken"]:
                data = data[:5000]
            case ["video"]:
                yield f"{name}.mp4", clip
        yield name, data + b"number %d" % number


def usage(agent: RunningAgent) -> dict[str, float]:
    main = agent.family()[0]
    return {"MB": agent.megabytes(), "handles": main.num_fds(), "threads": main.num_threads()}


def soak(scratch: Path, minutes: float, rate: float) -> list[dict[str, float]]:
    inbox, arrivals, kept, samples = (
        scratch / "inbox",
        files(scratch, random.Random(1)),
        deque(),
        [],
    )
    inbox.mkdir()
    frames = [encoded(grainy(plain_picture(), moment / 7)) for moment in range(16)]
    with (
        RealDesktop(scratch) as desktop,
        HttpCamera(lambda: random.choice(frames)) as camera,
        RunningAgent(
            inbox, camera.url("snapshot"), home=scratch / "home", environment=desktop.environment
        ) as agent,
    ):
        end = time.monotonic() + 60 * minutes
        while time.monotonic() < end:
            name, data = next(arrivals)
            kept.append(inbox / name)
            kept[-1].parent.mkdir(exist_ok=True)
            kept[-1].write_bytes(data)
            if len(kept) > FILES_KEPT:
                kept.popleft().unlink()
            time.sleep(1 / rate)
            samples.append(usage(agent))
        faults = [each for each in agent.find("health") if each["state"] != "ok"]
        print(f"{len(agent.find('picture')):,} pictures, {len(agent.find('alert'))} alerts")
        assert not faults and agent.stop() == 0, (faults, agent.stderr)
    return samples


def is_flat(samples: list[dict[str, float]], what: str) -> bool:
    size = len(samples) // 5
    fifths = [[each[what] for each in samples[n * size : (n + 1) * size]] for n in range(5)]
    medians = [statistics.median(fifth) for fifth in fifths]
    print(f"{what}, median of each fifth:", *(f"{median:.0f}" for median in medians))
    return medians[-1] - medians[1] <= ALLOWED_GROWTH[what]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--rate", type=float, default=2, help="files a second")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        samples = soak(Path(scratch), options.minutes, options.rate)
    flat = [is_flat(samples, what) for what in ALLOWED_GROWTH]
    sys.exit(0 if all(flat) else 1)


if __name__ == "__main__":
    main()
