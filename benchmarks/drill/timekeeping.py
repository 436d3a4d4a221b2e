"""The clock is set, and the laptop sleeps."""

import time

from benchmarks.drill.stage import Stage

# The machine's own clock is left alone: the agent's is offset by the number in a file.
_SETTABLE_CLOCK = """
import pathlib, time
offset, real = pathlib.Path({path!r}), time.time
time.time = lambda: real() + float(offset.read_text())
time.time_ns = lambda: int(time.time() * 1e9)
"""
_YEAR = 365 * 86400


def clock_jumps(stage: Stage) -> str:
    offset = stage.scratch / "offset"
    offset.write_text("0")
    agent = stage.start(prelude=_SETTABLE_CLOCK.format(path=str(offset)))
    jumps = [stage.chance.uniform(0, _YEAR) * (-1) ** n for n in range(stage.size(2, 10))]
    for jump in jumps:
        (stage.scratch / "next").write_text(str(jump))
        (stage.scratch / "next").replace(offset)
        stage.prove_watching(agent)
        # Long enough for every timer to see the new time.
        time.sleep(stage.size(1, 3))
    assert len(agent.find("alert")) == len(jumps), "a jump was taken for time passing"
    assert [each["state"] for each in agent.find("health")] == ["ok"]
    return f"{len(jumps)} jumps of up to two years raised no alert and lost none"


def laptop_sleep(stage: Stage) -> str:
    agent = stage.start(prelude="machine.GAP_SECONDS = 3.5" * stage.short)
    stage.prove_watching(agent)
    family, seconds = agent.family(), stage.size(4, 45)
    for process in family:
        process.suspend()
    fire = stage.drop_fire()
    time.sleep(seconds)
    for process in family:
        process.resume()
    agent.wait_for("health", source="agent", state="asleep")
    agent.wait_for("health", source="agent", state="ok")
    agent.wait_for("alert", detail=fire.name)
    assert len(agent.find("health", source=stage.inbox)) == 1, "the folder was blamed"
    return f"a gap of {seconds} s was reported, and the picture from it judged"
