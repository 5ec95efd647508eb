"""The workers. `celery -A fetchyard_worker` finds their app in the module `celery`."""

from fetchyard.privacy import turn_off_library_telemetry

turn_off_library_telemetry()
