"""Every setting, with its default and its limits. Change one with `msgspec.structs.replace`."""

import os
from collections import Counter
from enum import StrEnum
from itertools import product
from typing import Annotated

from msgspec import Meta, Struct

from emberwatch.errors import EmberwatchError
from emberwatch.verdicts import Box, Sensitivity

FORMAT_VERSION = 1

Text = Annotated[str, Meta(min_length=1)]
Port = Annotated[int, Meta(ge=1, le=65535)]


class SettingsError(EmberwatchError):
    """Its message names the key that is wrong, and never quotes a secret."""


class Section(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A table of the settings file."""


class SecretSection(Section, frozen=True):
    """A table whose values stay out of logs and tracebacks."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}(...)"


class Login(SecretSection, frozen=True, kw_only=True):
    """A user name, with a password given in place or in an environment variable."""

    user: str | None = None
    password: str | None = None
    password_env: str | None = None

    def secret(self) -> str | None:
        """The password to use."""
        if not self.password_env:
            return self.password
        if self.password_env not in os.environ:
            raise SettingsError(f"the environment variable {self.password_env} is not set")
        return os.environ[self.password_env]


class FolderMode(StrEnum):
    """What to look for in a folder's pictures."""

    FIRE = "fire"
    LEAVES = "leaves"


class FolderSettings(Section, frozen=True):
    """Paths may start with `~`; a relative one starts from the settings file's folder."""

    path: Text
    mode: FolderMode = FolderMode.FIRE
    leaf_model: Text | None = None


class CameraSettings(Login, frozen=True):
    """`url` is `camera:0`, an rtsp:// or http(s):// address, or a video file."""

    url: Text
    # Without one, the camera goes by its address, less any secrets.
    name: Text | None = None
    # Parts of the view to ignore.
    masks: tuple[Box, ...] = ()
    # None follows the general setting.
    sensitivity: Sensitivity | None = None

    def __post_init__(self) -> None:
        if not all(0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1 for x0, y0, x1, y1 in self.masks):
            raise ValueError("each of `masks` must be [left, top, right, bottom], from 0 to 1")
        if _cover_everything(self.masks):
            raise ValueError("`masks` cover the whole view, so that no fire could be seen")


def _cover_everything(masks: tuple[Box, ...]) -> bool:
    points = [(step + 0.5) / 50 for step in range(50)]
    return all(
        any(x0 <= x <= x1 and y0 <= y <= y1 for x0, y0, x1, y1 in masks)
        for x, y in product(points, points)
    )


class MqttSettings(Login, frozen=True):
    """A broker. `name` tells this computer from others; without one, its host name does."""

    host: Text
    # None is 1883, or 8883 with TLS.
    port: Port | None = None
    tls: bool = False
    name: Text | None = None
    topic_prefix: Text = "emberwatch"
    discovery_prefix: Text = "homeassistant"

    def __post_init__(self) -> None:
        if {"#", "+"} & set(self.topic_prefix + self.discovery_prefix):
            raise ValueError("`topic_prefix` and `discovery_prefix` cannot hold # or +")


class HttpChannel(SecretSection, frozen=True):
    """An address to post alerts to, with a bearer token if it needs one."""

    url: Text
    token: str | None = None

    def __post_init__(self) -> None:
        if not self.url.lower().startswith(("http://", "https://")):
            raise ValueError("`url` must start with http:// or https://")


class WebhookSettings(HttpChannel, frozen=True):
    """Each alert is posted to `url` as JSON."""


class NtfySettings(HttpChannel, frozen=True, kw_only=True):
    """`url` is the server. It has no default, because a topic's name is its only password."""

    topic: Text


class ConsoleSettings(Section, frozen=True):
    """Without a port, a free one is chosen once and kept."""

    host: Text = "127.0.0.1"
    port: Port | None = None
    phone_upload: bool = False
    # Where the phones' upload page listens, once it is switched on.
    phone_host: Text = "0.0.0.0"


class Settings(Section, frozen=True):
    """The whole file. No setting is needed to start."""

    version: int = FORMAT_VERSION
    sensitivity: Sensitivity = Sensitivity.NORMAL
    # For evidence pictures and logs together.
    disk_budget_mb: Annotated[int, Meta(ge=50)] = 1000
    keep_awake: bool = True
    # Off for a computer with no screen, whose alerts go to other channels.
    desktop_alerts: bool = True
    folders: tuple[FolderSettings, ...] = ()
    cameras: tuple[CameraSettings, ...] = ()
    console: ConsoleSettings = ConsoleSettings()
    mqtt: MqttSettings | None = None
    webhook: WebhookSettings | None = None
    ntfy: NtfySettings | None = None

    def __post_init__(self) -> None:
        if not (self.desktop_alerts or self.mqtt or self.webhook or self.ntfy):
            raise ValueError("`desktop_alerts` is off with no other channel: nobody would be told")
        names = Counter(camera.name for camera in self.cameras if camera.name)
        if repeated := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"two cameras have the `name` {repeated[0]!r}")
