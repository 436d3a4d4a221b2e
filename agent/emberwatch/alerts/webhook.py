"""Each alert as JSON, posted to the user's address."""

from emberwatch.alerts.channel import Channel, payload_of
from emberwatch.alerts.posting import post_json
from emberwatch.journal.records import Alert
from emberwatch.settings import WebhookSettings


class Webhook(Channel):
    name = "webhook"

    def __init__(self, settings: WebhookSettings) -> None:
        self._settings = settings

    def send(self, alert: Alert) -> None:
        post_json(self._settings, payload_of(alert), {"Idempotency-Key": alert.id})
