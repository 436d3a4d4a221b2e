"""The user's optional settings.toml: see docs/settings.md."""

from emberwatch.settings.file import (
    load_settings,
    settings_from,
    settings_path,
)
from emberwatch.settings.saving import save_settings
from emberwatch.settings.schema import (
    CameraSettings,
    ConsoleSettings,
    FolderMode,
    FolderSettings,
    MqttSettings,
    NtfySettings,
    Settings,
    SettingsError,
    WebhookSettings,
)

__all__ = [
    "CameraSettings",
    "ConsoleSettings",
    "FolderMode",
    "FolderSettings",
    "MqttSettings",
    "NtfySettings",
    "Settings",
    "SettingsError",
    "WebhookSettings",
    "load_settings",
    "save_settings",
    "settings_from",
    "settings_path",
]
