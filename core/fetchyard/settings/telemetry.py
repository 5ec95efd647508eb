"""Settings of logs, traces and events."""

from typing import Literal

from fetchyard.settings._fields import SettingsGroup


class TelemetrySettings(SettingsGroup):
    log_level: Literal["debug", "info", "warning", "error"] = "info"
