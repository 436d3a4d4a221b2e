"""Setting up the channels that carry alerts away from this screen, and testing them all."""

from typing import NamedTuple

from starlette.responses import Response

from emberwatch.console.editing import editing, fill
from emberwatch.console.visit import BadRequest, Lane, Visit, change, show
from emberwatch.settings import load_settings


class Field(NamedTuple):
    """A secret's value is never sent to the page."""

    name: str
    label: str
    hint: str = ""
    kind: str = "text"
    required: bool = False
    secret: bool = False


class Channel(NamedTuple):
    title: str
    purpose: str
    fields: tuple[Field, ...]


TOKEN = Field("token", "Access token", "If the server asks for one.", "password", secret=True)
CHANNELS = {
    "ntfy": Channel(
        "ntfy",
        "Push notifications to phones",
        (
            Field("url", "Server", "Such as https://ntfy.example.org", required=True),
            Field("topic", "Topic", "Whoever knows it can read the alerts.", "text", True, True),
            TOKEN,
        ),
    ),
    "mqtt": Channel(
        "MQTT",
        "Home Assistant, or many kiosks in one place",
        (
            Field("host", "Broker", "Its name or IP address.", required=True),
            Field("port", "Port", "1883 if left empty, or 8883 with TLS.", "number"),
            Field("user", "User name"),
            Field("password", "Password", kind="password", secret=True),
            Field("name", "This computer's name", "Its host name if left empty."),
            Field("tls", "Encrypt with TLS", kind="switch"),
        ),
    ),
    "webhook": Channel(
        "Webhook",
        "Each alert as JSON, to an address of yours",
        (Field("url", "Address", "Starts with https:// or http://", "text", True, True), TOKEN),
    ),
}


def _name(visit: Visit) -> str:
    if visit.values["channel"] not in CHANNELS:
        raise BadRequest("there is no such channel")
    return str(visit.values["channel"])


def channel_form(visit: Visit) -> Response:
    name = _name(visit)
    saved = getattr(load_settings(visit.agent.home), name)
    return visit.page("parts/channel_form.html", name=name, channel=CHANNELS[name], saved=saved)


def save_channel(visit: Visit) -> Response:
    channel = CHANNELS[_name(visit)]
    shown = tuple(field.name for field in channel.fields if not field.secret)
    secret = tuple(field.name for field in channel.fields if field.secret)
    with editing(visit) as settings:
        fill(settings.setdefault(_name(visit), {}), visit.values, shown, secret)
    return visit.done(f"{channel.title} is saved. Send a test alert to try it.")


def remove_channel(visit: Visit) -> Response:
    with editing(visit) as settings:
        settings.pop(_name(visit), None)
    return visit.done(f"{CHANNELS[_name(visit)].title} is off.")


def test_alert(visit: Visit) -> Response:
    from emberwatch.alerts.drill import send_test_alert

    errors = send_test_alert(visit.agent.settings)
    results = visit.html("parts/test_results.html", errors=errors, channels=CHANNELS)
    failed = any(errors.values())
    message = (
        "The test alert did not reach every channel." if failed else "The test alert was sent."
    )
    return visit.done(message, parts=results)


ROUTES = [
    show("/settings/channels/{channel}", channel_form),
    change("/settings/channels/{channel}", save_channel, Lane.SLOW),
    change("/settings/channels/{channel}/remove", remove_channel, Lane.SLOW),
    change("/settings/test-alert", test_alert, Lane.SLOW),
]
