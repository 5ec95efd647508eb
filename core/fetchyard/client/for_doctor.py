"""The client of `fetchyard doctor` and `fetchyard index`, which need more than `health` says."""

from fetchyard.client.sync import Client
from fetchyard.store.db.database import disk_full
from fetchyard.store.search import index_progress
from fetchyard.store.search.index_progress import IndexProgress

__all__ = ["DoctorClient", "IndexProgress"]


class DoctorClient(Client):
    def disk_problem(self) -> str | None:
        return disk_full().message if self._dispatcher.disk_is_full() else None

    def index_progress(self) -> IndexProgress:
        with self._database.read() as connection:
            return index_progress.read(connection, self.settings)

    def start_workers(self) -> bool:
        """Start workers on demand, if that is ours to do, and say whether it was."""
        return self._dispatcher.start_workers()
