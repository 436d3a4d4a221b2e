"""Whether an agent runs now, reaches its channels, and will be back after a restart."""

from collections.abc import Iterator
from pathlib import Path

from emberwatch.autostart import control
from emberwatch.doctor.finding import Finding, failed, passed, warned
from emberwatch.launcher.supervisor import ROLE
from emberwatch.watch import presence
from emberwatch.watch.status import AgentState, Status

_RESTART = "Run `emberwatch stop`, then `emberwatch start`."


def check_agent(home: Path, status: Status) -> Finding:
    if status.agent is AgentState.STOPPED:
        return warned("agent", "not running: nothing is watched", "Run `emberwatch start`.")
    if status.agent is AgentState.HUNG:
        return failed("agent", "it has hung", _RESTART)
    faults = [f"{s.name}: {s.detail or s.state}" for s in status.sources if s.kind == "system"]
    if trouble := status.journal_error or "; ".join(faults):
        return failed("agent", trouble, f"Fix the other failures first. {_RESTART}")
    if not presence.is_running(home, ROLE):
        return warned("agent", "running, but nothing would restart it after a crash", _RESTART)
    return passed("agent", "running under its supervisor")


def check_autostart(home: Path) -> Finding:
    current = control.status(home)
    if current.enabled:
        return passed("autostart", f"on ({current.kind})")
    detail = current.problem or "off: after a restart, nothing is watched"
    return warned("autostart", detail, "Run `emberwatch autostart on`.")


def channel_findings(status: Status) -> Iterator[Finding]:
    """From the agent's own deliveries: a check sends nothing."""
    for channel in status.channels:
        if channel.error and status.agent is AgentState.RUNNING:
            fix = "Check the channel's settings and its server, then run `emberwatch test-alert`."
            yield failed(f"{channel.name} alerts", channel.error, fix)
