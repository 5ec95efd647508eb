"""A crawl on a disk that fills up, and then has room again: `python -m benchmarks.full_disk`.

The disk is a small tmpfs that only this run sees. That needs Linux, and the right to make a mount namespace.
"""

import contextlib
import errno
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import sites
from benchmarks.deployments import KINDS, deployed
from fetchyard import FetchyardError
from tests.support.servers import until

PAGES, FULL_SECONDS, LEASE_SECONDS = 3000, 10, 2


def fill(filler):
    """Take every free byte. A database gives some back now and then, so this is repeated."""
    with filler.open("ab", buffering=0) as file:
        try:
            while True:
                file.write(bytes(65536))
        except OSError as error:
            assert error.errno == errno.ENOSPC, error


def put_the_log_elsewhere(postgres, folder):
    """Postgres itself stops when its write-ahead log has no room. That is an outage, which the soak covers."""
    postgres.stop("fast")
    subprocess.run(["mv", postgres.folder / "data/pg_wal", folder], check=True)
    (postgres.folder / "data/pg_wal").symlink_to(folder / "pg_wal")
    postgres.start()


def crawl_through_a_full_disk(kind, disk, roomy):
    with (
        sites.serve(pages=PAGES) as (url, requests),
        deployed(kind, FETCHYARD_LEASE_SECONDS=LEASE_SECONDS) as deployment,
    ):
        if deployment.postgres:
            put_the_log_elsewhere(deployment.postgres, roomy)
        deployment.start()
        client, filler, said = deployment.client, disk / "filler", set()
        job = client.submit({"kind": "crawl", "url": url, "include_path": "/", "max_pages": PAGES})
        until(lambda: client.job(job.id).progress.done > PAGES / 10)
        deadline = time.monotonic() + FULL_SECONDS
        while time.monotonic() < deadline:
            fill(filler)
            with contextlib.suppress(FetchyardError):
                stalled = client.wait(job.id, 0.2)
                said.update(stalled.warnings)
        assert not stalled.finished and "is full" in stalled.warnings[-1], stalled
        filler.unlink()
        job = client.wait(job.id, 300)
        assert (job.state, job.progress.done, job.progress.total) == ("succeeded", PAGES, PAGES), job
        assert len({item.result.title for item in client.export(job.id)}) == PAGES
        print(f"{kind}: stopped at {stalled.progress.done} pages, and said: {' | '.join(sorted(said))}")
        print(f"  With room again, all {PAGES} pages were stored; {requests.value - PAGES} were fetched again.")


def main():
    if sys.argv[1:] != ["--inside"]:
        as_ourselves = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
        os.execvp("unshare", ["unshare", "--mount", *as_ourselves, sys.executable, "-m", __spec__.name, "--inside"])
    with tempfile.TemporaryDirectory() as scratch:
        roomy, disk = Path(scratch), Path(scratch, "disk")
        roomy.chmod(0o755)
        disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=300m", "tmpfs", disk], check=True)
        try:
            tempfile.tempdir = str(disk)
            for kind in KINDS:
                crawl_through_a_full_disk(kind, disk, roomy)
        finally:
            subprocess.run(["umount", "--lazy", disk], check=True)


if __name__ == "__main__":
    main()
