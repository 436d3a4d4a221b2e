import base64
import logging
import subprocess
import sys

import pytest

from emberwatch.alerts.drill import NoSuchChannel, send_test_alert
from emberwatch.journal.wording import spoken_time
from emberwatch.settings import NtfySettings, Settings, WebhookSettings
from emberwatch.verdicts import Place
from tests.journal.sightings import START, frame, photo
from tests.support.cameras import free_port
from tests.support.desktop import eventually

DYING_AGENT = """
import os, sys
from emberwatch.alerts.dispatch import Dispatcher
from emberwatch.journal.journal import Journal
from emberwatch.settings import Settings
from tests.journal.sightings import frame
journal = Journal()
Dispatcher(journal, Settings(), announce=lambda a: (print(a.id, flush=True), os._exit(9))).start()
journal.record(frame())
input()
"""


def hook(url, **more):
    return Settings(webhook=WebhookSettings(url, **more))


def webhook(journal):
    return next(each for each in journal.outbox.channels() if each.name == "webhook")


def test_a_computer_with_no_desktop_can_do_without(receiver, journal, dispatching):
    dispatching(Settings(desktop_alerts=False, webhook=WebhookSettings(receiver.url)))
    journal.record(photo())
    eventually(lambda: receiver.posts)
    assert [channel.name for channel in journal.outbox.channels()] == ["webhook"]


def test_the_webhook_gets_the_alert_as_json(receiver, journal, dispatching):
    dispatching(hook(f"{receiver.url}/hook?key=1", token="sesame"))
    recorded = journal.record(photo(name="é\udcff.jpg", place=Place(1.5, -2.5)))
    [post] = eventually(lambda: receiver.posts)
    assert (post.path, post.headers["Authorization"]) == ("/hook?key=1", "Bearer sesame")
    assert post.headers["Content-Type"] == "application/json"
    assert post.headers["Idempotency-Key"] == post.body["id"] == recorded.alert.id
    expected = {"kind": "incident", "incident": recorded.incident, "detail": "é\ufffd.jpg"}
    expected |= {"verdict": "fire", "place": {"latitude": 1.5, "longitude": -2.5}, "version": 1}
    assert {key: post.body[key] for key in expected} == expected


def test_a_login_in_the_address_is_used(receiver):
    send_test_alert(hook(receiver.url.replace("//", "//me:p%40ss@")), ["webhook"])
    assert (
        receiver.posts[0].headers["Authorization"]
        == f"Basic {base64.b64encode(b'me:p@ss').decode()}"
    )


def test_ntfy_gets_json_with_a_priority_to_suit(receiver, journal, dispatching):
    dispatching(Settings(ntfy=NtfySettings(f"{receiver.url}/crew-7/", topic="crew-7")))
    journal.record(frame(source="Tür 北"))
    journal.health.report("gate", "frozen", kind="camera")
    journal.health.report("gate", "ok", kind="camera")
    eventually(lambda: len(receiver.posts) == 3)
    assert [message["priority"] for message in receiver.accepted()] == [5, 4, 3]
    first = receiver.accepted()[0]
    assert receiver.posts[0].path == "/"
    assert (first["topic"], first["title"]) == ("crew-7", "FIRE: Tür 北")


def test_after_hours_offline_and_a_restart_fire_comes_first_with_one_reminder(
    receiver, journal, clock, dispatching
):
    receiver.answer = lambda body: 503
    settings = Settings(ntfy=NtfySettings(receiver.url, topic="crew"))
    dispatcher = dispatching(settings)
    journal.health.report("gate", "frozen", kind="camera")
    journal.record(photo())
    eventually(lambda: len(receiver.posts) > 1)
    dispatcher.stop()
    for _ in range(50):
        clock.wait(301)
        journal.tick()
    receiver.answer = lambda body: 200
    dispatching(settings)
    eventually(lambda: len(receiver.accepted()) == 3)
    titles = ["FIRE: north", "FIRE not acknowledged: north", "Not watching gate: frozen"]
    assert [message["title"] for message in receiver.accepted()] == titles
    assert spoken_time(START) in receiver.accepted()[0]["message"]


def test_a_hanging_channel_delays_no_other(desktop, receiver, journal, dispatching):
    receiver.awake.clear()
    dispatching(hook(receiver.url))
    for name in ("first", "second"):
        journal.record(frame(source=name))
        desktop.wait_for(name)
    assert (webhook(journal).waiting, webhook(journal).error) == (2, None)
    receiver.awake.set()
    eventually(lambda: len(receiver.accepted()) == 2)


def test_a_refused_alert_is_kept_and_blocks_no_other(receiver, journal, dispatching):
    receiver.answer = lambda body: 400 if body["source"] == "odd" else 200
    dispatching(hook(receiver.url))
    journal.record(frame(source="odd"))
    journal.record(frame(source="plain"))
    assert eventually(receiver.accepted)[0]["source"] == "plain"
    eventually(lambda: (webhook(journal).waiting, bool(webhook(journal).error)) == (1, True))


def test_a_corrected_address_gets_what_waited(receiver, journal, dispatching):
    dispatcher = dispatching(hook(f"http://127.0.0.1:{free_port()}/"))
    journal.record(frame())
    assert eventually(lambda: webhook(journal).error) == "the server cannot be reached"
    dispatcher.configure(hook(receiver.url))
    eventually(lambda: (webhook(journal).waiting, webhook(journal).error) == (0, None))
    assert len(receiver.posts) == 1
    dispatcher.configure(Settings())
    assert [channel.name for channel in journal.outbox.channels()] == ["desktop"]
    assert dispatcher.alive


def test_an_alert_outlives_a_crash_under_its_id_and_is_then_not_repeated(journal, dispatching):
    with subprocess.Popen(
        [sys.executable, "-c", DYING_AGENT],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as agent:
        stored = agent.stdout.read().strip()
    heard = []
    for _ in range(2):
        dispatching(announce=heard.append).stop()
    assert [alert.id for alert in heard if alert.kind == "incident"] == [stored]


def test_a_channel_with_a_bug_is_reported_and_retried(journal, dispatching):
    heard, troubles = [], {}

    def announce(alert):
        heard.append(alert)
        assert len(heard) > 1

    dispatching(announce=announce, on_trouble=lambda c, e: troubles.setdefault(c, []).append(e))
    journal.record(frame())
    eventually(lambda: len(troubles.get("events", ())) == 2)
    assert troubles["events"] == ["an internal error (AssertionError); see the log", None]


@pytest.mark.parametrize(
    ("address", "token", "status", "cause"),
    [
        ("{url}/SECRET", None, 302, "HTTP status 302"),
        ("{url}/SECRET", None, 500, "HTTP status 500"),
        ("{url}/", "SECRET\n", 200, "not valid"),
        ("{url}/", "SECRET北", 200, "not valid"),
        ("{url}:SECRET/", None, 200, "not valid"),
        ("https://{host}/SECRET", None, 200, "TLS"),
    ],
)
def test_failures_name_the_cause_and_no_secret(receiver, caplog, address, token, status, cause):
    caplog.set_level(logging.DEBUG)
    receiver.answer = lambda body: status
    url = address.format(url=receiver.url, host=receiver.url.removeprefix("http://"))
    error = send_test_alert(hook(url, token=token), ["webhook"])["webhook"]
    assert cause in error
    assert "SECRET" not in error + caplog.text
    assert len(receiver.posts) <= 1


def test_testing_a_channel_that_is_not_set_up_says_so():
    with pytest.raises(NoSuchChannel, match="'ntfy' is not set up"):
        send_test_alert(Settings(), ["ntfy"])
