"""From a file dropped in a folder to the desktop and back, through the real command."""

import sys
from urllib.parse import urlsplit

import psutil
import pytest
import urllib3

from emberwatch.cases.user import UserCases
from emberwatch.journal.journal import Journal
from tests.support.agent import RunningAgent
from tests.support.desktop import eventually
from tests.support.scenes import fire_picture, plain_picture


def test_a_fire_notifies_a_click_opens_it_and_a_false_alarm_is_learnt(desktop, tmp_path):
    with RunningAgent(tmp_path, environment=desktop.environment) as agent:
        console = urlsplit(agent.console)
        plain_picture(1).save(tmp_path / "plain.jpg")
        agent.wait_for("picture", verdict="clear")
        fire_picture(1).save(tmp_path / "one.jpg")
        assert desktop.wait_for().body.startswith("one.jpg")
        desktop.click()
        [link] = eventually(desktop.opened)
        assert urlsplit(link).path == f"/incidents/{agent.wait_for('alert')['incident']}"
        assert console.query.removeprefix("token=") not in link
        assert b"one.jpg" in urllib3.request("GET", link).data

        fire_picture(2).save(tmp_path / "two.jpg")
        desktop.press("False alarm")
        eventually(lambda: len(UserCases()))
        fire_picture(2).save(tmp_path / "again.jpg", quality=60)
        assert agent.wait_for("picture", path=tmp_path / "again.jpg")["verdict"] == "clear"
        assert len(desktop.shown) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's file size")
def test_a_fire_is_shown_while_no_file_can_grow_and_is_saved_later(desktop, tmp_path):
    with RunningAgent(tmp_path, environment=desktop.environment) as agent:
        agent.wait_for("health", state="ok")
        process = psutil.Process(agent.process.pid)
        usual = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))
        fire_picture(1).save(tmp_path / "one.jpg")
        desktop.wait_for("FIRE")
        incident = agent.wait_for("alert")["incident"]
        with Journal() as journal:
            assert journal.incidents.find() == []
            process.rlimit(psutil.RLIMIT_FSIZE, usual)
            assert eventually(journal.incidents.find)[0].id == incident
        assert sum("FIRE" in shown.title for shown in desktop.shown) == 1
