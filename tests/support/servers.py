"""Real Postgres, PgBouncer and Redis servers of our own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg
import redis


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=60, what="the condition"):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what} after {seconds} s")
        time.sleep(0.02)
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def pgbouncer_program():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def postgres_programs():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


def pgvector_programs():
    """Those of the Postgres with pgvector that scripts/test installs."""
    folder = Path("/opt/fetchyard-pgvector") if os.geteuid() == 0 else Path.home() / ".cache/fetchyard-pgvector"
    return folder / "bin" if any(folder.glob("conda-meta/pgvector-*.json")) else None


class Postgres:
    def __init__(self, *, fsync=False, programs=None):
        self.programs = programs or postgres_programs()
        self.port, self.fsync = free_port(), fsync
        self.folder = Path(tempfile.mkdtemp(prefix="fetchyard-postgres-"))
        # Postgres refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "-U", "fetchyard", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        self.start()

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync={self.fsync} -c max_connections=200"
        self._run("pg_ctl", "start", "--wait", "-l", str(self.folder / "log"), "-o", options)

    def stop(self, mode="immediate"):
        self._run("pg_ctl", "stop", "--wait", "-m", mode)

    def close(self):
        if (self.folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def new_database(self, options=""):
        name, server = f"db_{uuid.uuid4().hex}", f"postgresql://fetchyard@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)


class PgBouncer:
    """In transaction mode. Clients take turns on a few sessions, so whatever one leaves there, another finds."""

    SESSIONS = 3

    def __init__(self, postgres):
        self.port, self._postgres = free_port(), postgres
        folder = postgres.folder / f"pgbouncer-{self.port}"
        folder.mkdir()
        (folder / "users").write_text('"fetchyard" ""\n')
        (folder / "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            f"auth_type = trust\nauth_file = {folder / 'users'}\n"
            f"pool_mode = transaction\ndefault_pool_size = {self.SESSIONS}\nserver_round_robin = 1\n"
        )
        self.process = subprocess.Popen([pgbouncer_program(), "--quiet", folder / "ini"], user=postgres.user)
        until(lambda: is_listening(self.port), what="PgBouncer")

    def new_database(self):
        return self._postgres.new_database().replace(f":{self._postgres.port}/", f":{self.port}/")

    def close(self):
        self.process.kill()
        self.process.wait()


class Redis:
    def __init__(self, *options):
        self.port, self.options = free_port(), list(map(str, options))
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = ["redis-server", "--port", str(self.port), "--bind", "127.0.0.1", "--save", "", *self.options]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=tempfile.gettempdir())
        until(lambda: is_listening(self.port), what="Redis")

    def stop(self):
        self.process.kill()
        self.process.wait()

    close = stop

    def flush(self):
        with redis.Redis(port=self.port, host="127.0.0.1") as client:
            client.flushall()
