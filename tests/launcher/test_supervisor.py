import os
import threading
from contextlib import contextmanager

import psutil

from emberwatch.launcher import background, supervisor
from emberwatch.launcher.supervisor import Supervisor
from emberwatch.watch import presence
from tests.support.desktop import eventually


@contextmanager
def supervising(home, tick_seconds=0.5):
    """Yields the events so far. Its ticks are shorter than the real one's."""
    events, stopping = [], threading.Event()
    running = Supervisor(home, lambda *event: events.append(event), tick_seconds)
    thread = threading.Thread(target=running.run, args=[stopping])
    thread.start()
    try:
        yield events
    finally:
        stopping.set()
        thread.join()


def agent_after(home, earlier=None):
    def newcomer():
        pid = presence.agent_pid(home)
        return pid and (not earlier or pid != earlier.pid) and psutil.Process(pid)

    return eventually(newcomer, 120)


def test_a_crashed_agent_is_restarted_and_a_stop_ends_both(home):
    with supervising(home) as events:
        first = agent_after(home)
        first.kill()
        agent_after(home, first)
        assert background.stop(home)
        assert [name for name, _ in events] == ["started", "ended", "started", "stopped"]
    assert not background.stop(home)
    assert "exit status" in (home / "logs" / "supervisor.log").read_text()


def test_a_hung_agent_is_replaced_even_if_another_started_it(home, start_agent):
    start_agent()
    hung = agent_after(home)
    hung.suspend()
    with supervising(home, 0.1) as events:
        agent_after(home, hung)
        assert [name for name, _ in events[:2]] == ["hung", "started"]


def test_a_heartbeat_from_a_wrong_clock_is_no_hang(home):
    lock = presence.claim(home)
    presence.beat(home)
    watching = Supervisor(home, lambda *event: events.append(event))
    events = []
    for tick in range(3 * supervisor.HUNG_TICKS):
        if tick % 30 == 0:
            os.utime(home / "heartbeat", (0, 1e9 - tick))
        watching._tick()
    lock.release()
    assert events == []


def test_an_agent_that_cannot_start_is_told_of_until_it_can(home, desktop):
    (home / "settings.toml").write_text("sensitivty = 'high'")
    with supervising(home):
        assert "did you mean `sensitivity`" in desktop.wait_for("NOT watching", 120).body
        (home / "settings.toml").unlink()
        agent_after(home)
        eventually(lambda: not desktop.on_screen())
    assert len(desktop.shown) == 1


def test_an_agent_with_no_source_is_told_of_until_it_has_one(home, desktop, monkeypatch, tmp_path):
    monkeypatch.setattr(supervisor, "_WELL_BEATS", 1)
    monkeypatch.setattr(supervisor, "_BEATS_WITHOUT_SOURCE", 2)
    with supervising(home):
        assert "No folder or camera" in desktop.wait_for("NOT watching", 120).body
        eventually(desktop.on_screen)
        (home / "settings.toml").write_text(f"folders = ['{tmp_path}']")
        eventually(lambda: not desktop.on_screen())


def test_a_second_supervisor_leaves_at_once(home, emberwatch):
    lock = presence.claim(home, supervisor.ROLE)
    second = emberwatch("supervise", timeout=120)
    lock.release()
    assert second.returncode == 0
    assert "another supervisor" in second.stdout
    assert not presence.is_running(home)
