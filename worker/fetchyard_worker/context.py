"""What a handler works with. One context serves all threads of a worker process."""

import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from fetchyard.settings import Settings
from fetchyard.store.db.database import Database
from fetchyard.store.engine import commits
from fetchyard.store.engine.commits import Committed, Finished
from fetchyard.telemetry.recorder import Recorder
from fetchyard_worker.crawling.known_links import KnownLinks

if TYPE_CHECKING:
    from fetchyard_worker.fetching.cascade import Cascade
    from fetchyard_worker.research.researcher import Researcher

_Part = TypeVar("_Part")


class Context:
    """Parts are made when first used, so a fetch worker never loads a model."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings = settings
        self.database = database
        self.recorder = Recorder(database)
        self.known_links = KnownLinks()
        self._parts: dict[object, Any] = {}
        self._making = threading.Lock()

    @property
    def cascade(self) -> "Cascade":
        from fetchyard_worker.fetching.cascade import Cascade

        return self._part(Cascade)

    @property
    def researcher(self) -> "Researcher":
        from fetchyard_worker.research.researcher import Researcher

        return self._part(Researcher)

    def commit(self, finished: Sequence[Finished]) -> Committed:
        committed = commits.commit(self.database, finished)
        self.recorder.committed(committed)
        self.known_links.learn(committed.accepted)
        return committed

    def close(self) -> None:
        self.recorder.close()
        for part in self._parts.values():
            part.close()

    def _part(self, make: Callable[[Settings, Database], _Part]) -> _Part:
        with self._making:
            if make not in self._parts:
                self._parts[make] = make(self.settings, self.database)
            part: _Part = self._parts[make]
            return part
