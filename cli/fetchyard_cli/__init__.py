"""The `fetchyard` command."""

from fetchyard.privacy import turn_off_library_telemetry

turn_off_library_telemetry()
