"""Which channels the settings ask for. A channel's library is imported only when it is used."""

from collections.abc import Callable

from emberwatch.alerts.channel import Channel
from emberwatch.journal.journal import Journal
from emberwatch.journal.outbox import DESKTOP
from emberwatch.settings import MqttSettings, NtfySettings, Settings, WebhookSettings

# None is the desktop, which has no settings.
ChannelSettings = MqttSettings | WebhookSettings | NtfySettings | None


def wanted_channels(settings: Settings) -> dict[str, ChannelSettings]:
    optional = {"mqtt": settings.mqtt, "webhook": settings.webhook, "ntfy": settings.ntfy}
    desktop: dict[str, ChannelSettings] = {DESKTOP: None} if settings.desktop_alerts else {}
    return desktop | {name: each for name, each in optional.items() if each}


def open_channel(
    settings: ChannelSettings,
    journal: Journal | None = None,
    incident_url: Callable[[str], str | None] | None = None,
) -> Channel:
    match settings:
        case MqttSettings():
            from emberwatch.alerts.mqtt import Mqtt

            return Mqtt(settings, journal)
        case WebhookSettings():
            from emberwatch.alerts.webhook import Webhook

            return Webhook(settings)
        case NtfySettings():
            from emberwatch.alerts.ntfy import Ntfy

            return Ntfy(settings)
        case None:
            from emberwatch.alerts.desktop import Desktop

            return Desktop(journal, incident_url)
