"""A process's counts, on their way to the database. They go in a transaction of their own, which no job waits for."""

import atexit
import logging
import threading
from bisect import bisect_left
from collections import defaultdict
from weakref import WeakSet

from fetchyard.failures import FetchyardError
from fetchyard.store.db.database import Database
from fetchyard.store.stats import metrics
from fetchyard.telemetry.catalog import BUCKETS, SUM, Labels, Metric, Series

BOUNDS = (*map(str, BUCKETS), "+Inf")
_GATHER_SECONDS = 1
_every: "WeakSet[Totals]" = WeakSet()
_log = logging.getLogger(__name__)


class Totals:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._amounts: defaultdict[Series, float] = defaultdict(float)
        self._timer: threading.Timer | None = None
        self._adding, self._writing = threading.Lock(), threading.Lock()
        _every.add(self)

    def add(self, metric: Metric, labels: Labels, value: float) -> None:
        with self._adding:
            if metric.kind == "histogram":
                self._amounts[metric.name, labels, BOUNDS[bisect_left(BUCKETS, value)]] += 1
                self._amounts[metric.name, labels, SUM] += value
            else:
                self._amounts[metric.name, labels, ""] += value
            if self._timer is None:
                self._write_soon()

    def close(self) -> None:
        self._write(last=True)

    def _write_soon(self) -> None:
        self._timer = threading.Timer(_GATHER_SECONDS, self._write)
        self._timer.daemon = True
        self._timer.start()

    def _write(self, *, last: bool = False) -> None:
        with self._writing:
            with self._adding:
                amounts, self._amounts = self._amounts, defaultdict(float)
            try:
                if amounts:
                    self._database.transact(lambda connection: metrics.add(connection, amounts), durable=False)
                    amounts.clear()
            except FetchyardError as error:
                _log.debug("The metrics wait for the database. %s", error.message)
            finally:
                with self._adding:
                    for series, value in amounts.items():
                        self._amounts[series] += value
                    if self._timer:
                        self._timer.cancel()
                    if self._amounts and self._timer and not last:
                        self._write_soon()
                    else:
                        self._timer = None


@atexit.register
def _write_the_rest() -> None:
    """For a program that never closes its client."""
    for totals in list(_every):
        totals.close()
