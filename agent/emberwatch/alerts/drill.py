"""A test alert, sent straight through each channel. It is not stored and not retried."""

import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from emberwatch.alerts.channels import ChannelSettings, open_channel, wanted_channels
from emberwatch.errors import EmberwatchError
from emberwatch.journal.outbox import new_id
from emberwatch.journal.records import Alert, AlertKind
from emberwatch.settings import Settings


class NoSuchChannel(EmberwatchError):
    """It is not set up in the settings."""


def send_test_alert(
    settings: Settings, channels: Collection[str] | None = None
) -> dict[str, str | None]:
    """By channel, why it failed, or None if it took the alert. By default, all are tried."""
    wanted = wanted_channels(settings)
    if unknown := [name for name in channels or () if name not in wanted]:
        raise NoSuchChannel(f"{unknown[0]!r} is not set up; the channels are {', '.join(wanted)}")
    detail = "This is only a test. No fire was found."
    alert = Alert(new_id(), AlertKind.TEST, time.time(), "Emberwatch", "TEST alert", detail)
    with ThreadPoolExecutor(len(wanted)) as pool:
        tries = {name: pool.submit(_try, wanted[name], alert) for name in channels or wanted}
    return {name: outcome.result() for name, outcome in tries.items()}


def _try(settings: ChannelSettings, alert: Alert) -> str | None:
    try:
        with closing(open_channel(settings)) as channel:
            channel.send(alert)
    except EmberwatchError as error:
        return str(error)
    return None
