"""The client of `fetchyard doctor`, which needs the reason for a degraded health."""

from fetchyard.client.sync import Client
from fetchyard.store.db.database import disk_full


class DoctorClient(Client):
    def disk_problem(self) -> str | None:
        return disk_full().message if self._dispatcher.disk_is_full() else None
