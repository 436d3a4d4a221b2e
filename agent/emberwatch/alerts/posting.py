"""Posting JSON for the webhook and ntfy. Their addresses are secrets, so errors omit them."""

import logging
from collections.abc import Mapping
from urllib.parse import unquote

import urllib3
from urllib3 import exceptions

from emberwatch import __version__
from emberwatch.alerts.channel import TIMEOUT_S, AlertRefused, DeliveryFailed
from emberwatch.settings import NtfySettings, WebhookSettings

# It logs the address of every request, and of every odd answer.
logging.getLogger("urllib3").setLevel(logging.CRITICAL)

_CAUSES: dict[type[Exception], str] = {
    exceptions.NameResolutionError: "the server's name is not known: is the network down?",
    exceptions.NewConnectionError: "the server cannot be reached",
    exceptions.TimeoutError: f"the server gave no answer in {TIMEOUT_S} seconds",
    exceptions.SSLError: "the server's TLS certificate or handshake is not valid",
    ValueError: "its `url` or `token` is not valid",
}
# Answers that every alert would get, so there is no point in letting the next one pass.
_TRY_LATER = (401, 403, 404, 408, 429, 502, 503, 504)


def post_json(
    settings: WebhookSettings | NtfySettings, body: object, headers: Mapping[str, str] | None = None
) -> None:
    """Redirects are not followed: alerts go only where the user said."""
    try:
        with urllib3.PoolManager(timeout=TIMEOUT_S, retries=False) as pool:
            sent = {**_headers(settings), **(headers or {})}
            answer = pool.request(
                "POST", settings.url, json=body, headers=sent, preload_content=False
            )
            answer.close()
    except (exceptions.HTTPError, OSError, ValueError) as error:
        causes = (cause for kind, cause in _CAUSES.items() if isinstance(error, kind))
        raise DeliveryFailed(next(causes, "the connection to the server broke")) from None
    if not 200 <= answer.status < 300:
        failure = DeliveryFailed if answer.status in _TRY_LATER else AlertRefused
        raise failure(f"the server answered with HTTP status {answer.status}")


def _headers(settings: WebhookSettings | NtfySettings) -> dict[str, str]:
    login = urllib3.util.parse_url(settings.url).auth
    headers = urllib3.make_headers(
        user_agent=f"Emberwatch/{__version__}",
        basic_auth=login and unquote(login),
        basic_auth_encoding="utf-8",
    )
    return headers | ({"authorization": f"Bearer {settings.token}"} if settings.token else {})
