"""Bulk pages are converted one at a time. What is large, or read in another process, does not hold them up."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from fetchyard_worker import bulk_lock
from fetchyard_worker.bulk_lock import BulkLock
from tests.extract import pdfs
from tests.support.servers import until
from tests.support.site import page


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(bulk_lock, "_LONGEST_WAIT_SECONDS", 120)


@pytest.fixture
def site(make_site):
    pdf = pdfs.drawn(pdfs.text(72, 72, "Otters hold hands."))
    large = page("Otters", head=f"<!--{' ' * 2_100_000}-->")
    return make_site({"/page": page("Otters"), "/large": large, "/pdf": (200, {}, pdf)})


def test_a_bulk_page_waits_for_the_lock_and_then_gives_way(fetcher, site):
    lock, gave_way = BulkLock(), []
    with ThreadPoolExecutor(1) as threads:
        with lock.held():
            lock.give_way = lambda: gave_way.append(1)
            bulk = threads.submit(fetcher.text, f"{site.url}/page", request={"bulk_lock": lock})
            until(lambda: "/page" in site.requests)
            assert "Otters" in fetcher.text(f"{site.url}/page")
            assert not bulk.done() and not gave_way
        assert "Otters" in bulk.result(60) and gave_way == [1]


@pytest.mark.parametrize("path", ["/large", "/pdf"])
def test_a_large_page_and_a_document_do_without_the_lock(fetcher, site, path):
    lock = BulkLock()
    with ThreadPoolExecutor(1) as threads, lock.held():
        assert "Otters" in threads.submit(fetcher.text, site.url + path, request={"bulk_lock": lock}).result(60)


def test_others_go_on_behind_a_page_that_is_slow_to_convert(fetcher, site, monkeypatch):
    monkeypatch.setattr(bulk_lock, "_LONGEST_WAIT_SECONDS", 0.01)
    lock = BulkLock()
    with lock.held():
        assert "Otters" in fetcher.text(f"{site.url}/page", request={"bulk_lock": lock})
