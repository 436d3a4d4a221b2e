"""Damaged files, and a decoder that dies or hangs. Each may cost only its own file."""

import time

import psutil

from benchmarks.drill.stage import Stage
from emberwatch.pictures.worker import Caps
from tests.pictures.test_mutations import mutated, originals

_QUICK_DECODER = """
import functools, emberwatch.pictures.isolated as i
i.Caps = functools.partial(i.Caps, seconds=4)
"""


def mutated_files(stage: Stage) -> str:
    agent, count, samples = stage.start(), stage.size(60, 3000), list(originals())
    for number in range(count):
        data = mutated(stage.chance.choice(samples), stage.chance)
        (stage.inbox / f"{number}.jpg").write_bytes(data)
    stage.prove_watching(agent)
    peaks = []

    def all_told() -> bool:
        peaks.append(agent.megabytes())
        time.sleep(0.05)
        return len({each["path"] for each in agent.find("picture")}) == count + 1

    agent.wait_until(all_told, 60 + count, "event for every file")
    agent.wait_for("alert", verdict="unreadable")
    unreadable = agent.find("picture", verdict="unreadable")
    assert all(each["error"] and each["score"] is None for each in unreadable)
    assert max(peaks) < Caps().megabytes + 500
    assert not agent.find("health", state="crashed")
    stage.prove_watching(agent)
    return f"{count:,} files, {len(unreadable):,} unreadable, at most {max(peaks):,.0f} MB"


def dead_and_hung_decoder(stage: Stage) -> str:
    agent = stage.start(prelude=_QUICK_DECODER * stage.short)
    stage.prove_watching(agent)
    for harm in (psutil.Process.kill, psutil.Process.suspend):
        for decoder in agent.family()[1:]:
            harm(decoder)
        victim = stage.drop_fire()
        stage.prove_watching(agent)
        agent.wait_for("alert", detail=victim.name)
    assert not agent.find("picture", verdict="unreadable")
    return "the next picture did not wait, and the one in hand was tried again"
