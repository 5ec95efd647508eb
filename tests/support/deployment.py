"""The real product, as real processes, on a data folder of its own."""

import contextlib
import itertools
import os
import subprocess
import sys
from pathlib import Path

import psutil

from tests.support.servers import until

LOOPBACK_ONLY = {
    "FETCHYARD_ONLY_HOSTS": "127.0.0.0/8,localhost",
    "FETCHYARD_ALLOW_PRIVATE": "127.0.0.0/8",
    "FETCHYARD_TIERS": "http",
}
COMMAND = str(Path(sys.executable).with_name("fetchyard"))
CELERY = (sys.executable, "-m", "celery", "-A", "fetchyard_worker")


class Deployment:
    """Keyword arguments are environment variables. Nothing runs until `start`; `close` ends all that was started."""

    def __init__(self, home, **variables):
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        defaults = {"FETCHYARD_HOME": self.home, "FETCHYARD_AUTOSTART": "false", "FETCHYARD_RETRY_SECONDS": 0.05}
        defaults["FETCHYARD_EMBEDDER_MODEL"] = "off"  # Indexing would take the cores from the tests that follow.
        self.variables = {name: str(value) for name, value in {**LOOPBACK_ONLY, **defaults, **variables}.items()}
        self.processes, self._client = [], None

    @property
    def environment(self):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("FETCHYARD_")}
        return {**inherited, **self.variables}

    @property
    def settings(self):
        from fetchyard.settings import Settings, variable_name

        names = {variable_name(field): field for field in Settings.model_fields}
        return Settings(
            _env_file=None, **{names[name]: value for name, value in self.variables.items() if value and name in names}
        )

    @property
    def client(self):
        from fetchyard import Client

        self._client = self._client or Client(self.settings)
        return self._client

    @property
    def log(self):
        return (self.home / "processes.log").read_text()

    def spawn(self, *command):
        with (self.home / "processes.log").open("a") as log:
            process = subprocess.Popen(
                command, env=self.environment, cwd=self.home, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self.processes.append(process)
        return process

    def start(self, *arguments):
        """Start `fetchyard worker`, or another command that runs workers, and wait until they are up."""
        roles = {role for flag, role in itertools.pairwise(arguments) if flag == "--role"}
        return self._start((COMMAND, *(arguments or ("worker",))), roles)

    def start_celery(self, role=None):
        """Start one worker with Celery's own command, and wait until it is up."""
        queues = ("-Q", f"fetchyard.{role},fetchyard.{role}_bulk") if role else ()
        return self._start((*CELERY, "worker", *queues), {role} if role else set())

    def _start(self, command, roles):
        known = {worker.id for worker in self.client.workers()}
        process = self.spawn(*command)

        def is_up():
            assert process.poll() is None, self.log
            up = {role for worker in self.client.workers() if worker.id not in known for role in worker.roles}
            return up == (roles or {"fetch", "research"})

        until(is_up, what="the workers")
        return process

    def run(self, *arguments, **options):
        """Run a `fetchyard` command to its end."""
        command = [COMMAND, *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment, cwd=self.home, capture_output=True, encoding="utf-8", timeout=200, **options
        )

    def kill(self):
        """SIGKILL all that was started here, and its descendants."""
        for process in self.processes:
            if process.poll() is None:
                root = psutil.Process(process.pid)
                root.suspend()
                for member in (*root.children(recursive=True), root):
                    with contextlib.suppress(psutil.NoSuchProcess):
                        member.kill()
                process.wait()
        self.processes.clear()

    def close(self):
        self.kill()
        if self.variables["FETCHYARD_AUTOSTART"] != "false":
            self.run("stop")
        if self._client:
            self._client.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
