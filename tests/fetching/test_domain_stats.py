"""The statistics, on both databases."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from fetchyard.failures import FetchyardError
from fetchyard.store.pages import robots_files
from fetchyard.store.stats import domains
from fetchyard.store.stats.domain_tables import domain_counts
from fetchyard.work import Sighting, Tally

DAY = 86_400


def record(database, *tallies, ago=0):
    database.transact(lambda connection: domains.record(connection, tallies, time.time() - ago), durable=False)


def test_concurrent_workers_lose_no_count(database):
    tallies = [
        Tally("a.org", "http", "ok", 0.5),
        Tally("b.org", "http", "failed"),
        Tally("a.org", "http", "failed", 1.5),
    ]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda turn: record(database, *tallies[:: (-1) ** turn]), range(60)))
    with database.read() as connection:
        http = domains.read(connection, "A.org").tiers["http"]
        assert (http.attempts, http.ok, http.fail, http.success_rate, http.mean_seconds) == (120, 60, 60, 0.5, 1)
        assert domains.totals(connection).tiers["http"].attempts == 180
        assert connection.scalar(sa.select(sa.func.count()).select_from(domain_counts)) == 2


def test_only_the_last_30_days_count_and_older_rows_are_pruned(database):
    record(database, Tally("a.org", "http", "failed"), Tally("old.org", "http", "ok"), ago=31 * DAY)
    record(database, Tally("a.org", "http", "ok"), Sighting("a.org", "llms.txt", True), ago=28 * DAY)
    record(
        database, Sighting("a.org", "llms.txt", False), Sighting("a.org", "search"), Tally("a.org", "http", "excused")
    )
    with database.write() as connection:
        stats = domains.read(connection, "https://a.org/page")
        assert (stats.llms_txt, stats.robots_txt, stats.search_appearances) == (False, None, 1)
        assert [(name, tier.ok, tier.fail, tier.excused) for name, tier in stats.tiers.items()] == [("http", 1, 0, 1)]
        assert domains.read(connection, "old.org") is None
        robots_files.save(connection, "http://old.org", "", time.time() - 31 * DAY)
        domains.prune(connection, time.time())
        assert connection.scalar(sa.select(sa.func.count()).select_from(domain_counts)) == 5
        assert robots_files.find(connection, "http://old.org") is None


def test_hosts_are_listed_in_pages_and_a_bare_name_covers_its_ports(database):
    hosts = {"a.org", "a.org:8080", "b.org", "[::1]:81", "c.org"}
    record(database, *(Tally(host, name, "ok") for host in [*hosts, "", "no host"] for name in ("http", "browser")))
    with database.read() as connection:
        listed, cursor = [], None
        for _ in range(3):
            listing = domains.read_all(connection, cursor=cursor, limit=2)
            listed, cursor = listed + [stats.host for stats in listing.items], listing.next
        assert (sorted(listed), cursor, domains.totals(connection).hosts) == (sorted(hosts), None, 5)
        assert [domains.read(connection, host).tiers["http"].ok for host in ("a.org", "a.org:8080", "::1")] == [2, 1, 1]
        with pytest.raises(FetchyardError, match="not a host"):
            domains.read(connection, "no host")
