import json
import subprocess
import sys

import pytest
from jinja2 import Template

from emberwatch.alerts.drill import send_test_alert
from emberwatch.settings import MqttSettings, Settings
from tests.journal.sightings import SMOKE, frame
from tests.support.cameras import program
from tests.support.desktop import eventually

AGENT = """
import sys
from emberwatch.alerts.dispatch import Dispatcher
from emberwatch.journal.journal import Journal
from emberwatch.settings import MqttSettings, Settings
mqtt = MqttSettings(host="127.0.0.1", port=int(sys.argv[1]), name="hut")
Dispatcher(Journal(), Settings(mqtt=mqtt)).start()
input()
"""


def settings(broker, name="hut", **more):
    return Settings(mqtt=MqttSettings(host="127.0.0.1", port=broker.port, name=name, **more))


def channel(journal):
    return next(each for each in journal.outbox.channels() if each.name == "mqtt")


def entities(broker):
    """What Home Assistant would show, by each entity's own template and topic."""
    latest = dict(broker.messages)
    return {
        entity["unique_id"]: Template(entity["value_template"]).render(
            value_json=json.loads(latest[entity["state_topic"]])
        )
        for entity in broker.records("/config")
        if latest.get(entity["availability_topic"]) == "online" and entity["state_topic"] in latest
    }


def test_home_assistant_follows_incidents_and_health(mosquitto, journal, dispatching):
    mosquitto.start()
    dispatching(settings(mosquitto))
    calm = {"fire": "OFF", "smoke": "OFF", "problem": "OFF", "unacknowledged": "0"}

    def shows(**changes):
        expected = {f"emberwatch_hut_{key}": value for key, value in (calm | changes).items()}
        eventually(lambda: entities(mosquitto) == expected)

    shows()
    incident = journal.record(frame(SMOKE)).incident
    shows(smoke="ON", unacknowledged="1")
    journal.record(frame())
    journal.actions.acknowledge(incident)
    shows(fire="ON")
    journal.actions.end(incident)
    journal.health.report("gate", "black", kind="camera")
    shows(problem="ON")


def test_state_is_retained_and_alerts_are_not(mosquitto, journal, dispatching):
    mosquitto.start()
    dispatching(settings(mosquitto))
    alert = journal.record(frame()).alert
    eventually(lambda: entities(mosquitto))
    [sent] = eventually(lambda: mosquitto.records("emberwatch/hut/alert"))
    assert (sent["id"], sent["verdict"], sent["computer"]) == (alert.id, "fire", "hut")
    late = []
    mosquitto.subscriber(late)
    mosquitto.publish("end", "end")
    eventually(lambda: ("end", "end") in late)
    assert {topic.split("/")[-1] for topic, _ in late} == {"config", "state", "availability", "end"}


@pytest.mark.parametrize(
    "cue", [("homeassistant/status", "online"), ("emberwatch/hut/availability", "offline")]
)
def test_it_introduces_itself_again_when_needed(mosquitto, dispatching, cue):
    mosquitto.start()
    dispatching(settings(mosquitto))
    before = eventually(lambda: entities(mosquitto))
    mosquitto.messages.clear()
    mosquitto.publish(*cue)
    assert eventually(lambda: entities(mosquitto)) == before


def test_a_killed_broker_loses_no_alert(mosquitto, journal, dispatching, monkeypatch):
    mosquitto.start()
    dispatcher = dispatching(settings(mosquitto))
    alerts = [journal.record(frame(source="before")).alert]
    eventually(lambda: mosquitto.texts("/alert") and not channel(journal).waiting)
    mosquitto.kill()
    alerts += [journal.record(frame(source=f"during {n}")).alert for n in range(3)]
    eventually(lambda: "cannot be reached" in (channel(journal).error or ""))
    # Held back, or it could deliver before the test's own listener is there to hear it.
    with monkeypatch.context() as held:
        held.setattr(journal.outbox, "next_for", lambda _: None)
        mosquitto.start()
    eventually(lambda: len(mosquitto.texts("/alert")) == 4)
    assert [sent["id"] for sent in mosquitto.records("/alert")] == [alert.id for alert in alerts]
    eventually(lambda: entities(mosquitto).get("emberwatch_hut_unacknowledged") == "4")
    dispatcher.stop()
    eventually(lambda: mosquitto.texts("/availability")[-1] == "offline")


def test_the_last_will_tells_of_a_killed_agent(mosquitto):
    mosquitto.start()
    command = [sys.executable, "-c", AGENT, str(mosquitto.port)]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as agent:
        eventually(lambda: mosquitto.texts("/availability") == ["online"])
        agent.kill()
    eventually(lambda: mosquitto.texts("/availability") == ["online", "offline"])


def test_a_test_alert_leaves_availability_alone_and_any_name_makes_a_topic(mosquitto):
    mosquitto.start()
    assert send_test_alert(settings(mosquitto, "Hütte #1/+"), ["mqtt"]) == {"mqtt": None}
    [(topic, text)] = eventually(lambda: mosquitto.messages)
    assert topic == "emberwatch/h_C3_BCtte__231_2F_2B/alert"
    assert json.loads(text)["kind"] == "test"


def test_a_wrong_password_or_a_forbidden_topic_is_a_failure(mosquitto, tmp_path):
    login, passwords, rules = ("kiosk", "right-horse"), tmp_path / "passwords", tmp_path / "acl"
    subprocess.run([program("mosquitto_passwd"), "-b", "-c", passwords, *login], check=True)
    rules.write_text("user kiosk\ntopic readwrite emberwatch/hut/#\n")
    mosquitto.start(f"password_file {passwords}", f"acl_file {rules}", login=login)

    def error(name="hut", **password):
        return send_test_alert(settings(mosquitto, name, user="kiosk", **password), ["mqtt"])[
            "mqtt"
        ]

    assert error(password="right-horse") is None
    assert error(password="wrong-horse") == "the broker refused the connection: Not authorized"
    assert error("other", password="right-horse") == "the broker refused a message: Not authorized"
    assert "NOT_SET_ANYWHERE" in error(password_env="NOT_SET_ANYWHERE")
