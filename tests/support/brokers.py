"""Real brokers of our own, on loopback: RabbitMQ, and Redis behind Sentinel. Both have passwords and speak TLS."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import psutil
import redis
import trustme

from tests.support.servers import Redis, free_port, is_listening, until

PASSWORD = "broker/secret#1;@"
SENTINEL_PASSWORD = "sentinel&secret"
IN_URL = quote(PASSWORD, safe="")


class Certificates:
    """A new CA, and its certificate for 127.0.0.1, which is not one for localhost."""

    def __init__(self, folder):
        self.ca, self.server = Path(folder, "ca.pem"), Path(folder, "server.pem")
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(self.server)

    def redis_options(self, port):
        files = ["--tls-cert-file", self.server, "--tls-key-file", self.server, "--tls-ca-cert-file", self.ca]
        return [*map(str, files), "--tls-port", str(port), "--tls-auth-clients", "no"]


def rabbitmq_program():
    # Debian's command on the PATH is a wrapper, which switches to the user and the folders of the system's service.
    return shutil.which("rabbitmq-server", path=f"/usr/lib/rabbitmq/bin:{os.environ['PATH']}")


class RabbitMQ:
    """It takes seconds to start, so tests share one, and each takes a virtual host from `new_url`."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="fetchyard-rabbitmq-"))
        self.port, self.tls_port, self._epmd_port, self._erlang_port = (free_port() for _ in range(4))
        self.certificates = Certificates(self.folder)
        self._unused = [f"host{number}" for number in range(8)]
        self._configure()
        # Erlang would start its port mapper as a daemon, on every interface, and leave it running.
        command = ["epmd", "-address", "127.0.0.1", "-port", str(self._epmd_port)]
        self._epmd = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        until(lambda: is_listening(self._epmd_port), what="epmd")
        self.start()

    def new_url(self):
        return f"amqp://fetchyard:{IN_URL}@127.0.0.1:{self.port}/{self._unused.pop()}"

    def start(self):
        environment = {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "HOME": self.folder,
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": self._epmd_port,
            # One scheduler that does not spin leaves the cores to the test.
            "ERL_AFLAGS": "+S 1 +sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}",
            "RABBITMQ_NODENAME": "rabbit@localhost",
            "RABBITMQ_DIST_PORT": self._erlang_port,
            "RABBITMQ_CONF_ENV_FILE": self.folder / "absent",
            "RABBITMQ_CONFIG_FILE": self.folder / "rabbitmq.conf",
            "RABBITMQ_ENABLED_PLUGINS_FILE": self.folder / "plugins",
            "RABBITMQ_MNESIA_BASE": self.folder / "data",
            "RABBITMQ_LOG_BASE": self.folder,
        }
        with (self.folder / "output").open("w") as output:
            self.process = subprocess.Popen(
                [rabbitmq_program()],
                env={name: str(value) for name, value in environment.items()},
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

        def is_up():
            assert self.process.poll() is None, (self.folder / "output").read_text()
            return is_listening(self.port) and is_listening(self.tls_port)

        until(is_up, 180, "RabbitMQ")

    def stop(self):
        family = psutil.Process(self.process.pid).children(recursive=True)
        for member in (self.process, *family):
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
        self.process.wait()
        until(lambda: not is_listening(self.port), what="RabbitMQ to end")

    def flush(self):
        """Come back with no queues and no messages."""
        self.stop()
        shutil.rmtree(self.folder / "data")
        self.start()

    def close(self):
        if self.process.poll() is None:
            self.stop()
        self._epmd.kill()
        self._epmd.wait()
        shutil.rmtree(self.folder)

    def addresses(self):
        """Every address that it listens on."""
        roots = [psutil.Process(process.pid) for process in (self.process, self._epmd)]
        family = [member for root in roots for member in (root, *root.children(recursive=True))]
        sockets = [each for member in family for each in member.net_connections()]
        return {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}

    def _configure(self):
        everything = {"user": "fetchyard", "configure": ".*", "read": ".*", "write": ".*"}
        definitions = {
            "users": [{"name": "fetchyard", "password": PASSWORD, "tags": ""}],
            "vhosts": [{"name": name} for name in self._unused],
            "permissions": [{"vhost": name, **everything} for name in self._unused],
        }
        (self.folder / "definitions.json").write_text(json.dumps(definitions))
        (self.folder / "plugins").write_text("[].")
        options = {
            "listeners.tcp.1": f"127.0.0.1:{self.port}",
            "listeners.ssl.1": f"127.0.0.1:{self.tls_port}",
            "ssl_options.cacertfile": self.certificates.ca,
            "ssl_options.certfile": self.certificates.server,
            "ssl_options.keyfile": self.certificates.server,
            "load_definitions": self.folder / "definitions.json",
        }
        (self.folder / "rabbitmq.conf").write_text("".join(f"{name} = {value}\n" for name, value in options.items()))


class Sentinel:
    """A master, its replica and one sentinel. The URL first names another sentinel, which is down."""

    def __init__(self, *, tls=False):
        self._stack = contextlib.ExitStack()
        folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="fetchyard-sentinel-")))
        certificates = Certificates(folder)
        self._servers = {}
        master_port = self._start_redis(folder / "first", certificates if tls else None)
        self._start_redis(folder / "second", certificates if tls else None, "--replicaof", "127.0.0.1", master_port)

        self._port, tls_port = free_port(), free_port()
        (folder / "sentinel.conf").write_text(
            f'port {self._port}\nbind 127.0.0.1\nrequirepass "{SENTINEL_PASSWORD}"\n'
            f'sentinel monitor yard 127.0.0.1 {master_port} 1\nsentinel auth-pass yard "{PASSWORD}"\n'
            "sentinel down-after-milliseconds yard 2000\nsentinel failover-timeout yard 5000\n"
        )
        options = [*certificates.redis_options(tls_port), "--tls-replication", "yes"] if tls else []
        process = subprocess.Popen(["redis-sentinel", folder / "sentinel.conf", *options], stdout=subprocess.DEVNULL)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        until(lambda: is_listening(self._port), what="Sentinel")
        query = f"master_name=yard&sentinel_password={quote(SENTINEL_PASSWORD)}"
        if tls:
            query += f"&ssl_ca_certs={certificates.ca}"
        live = f"127.0.0.1:{tls_port if tls else self._port}"
        self.url = f"sentinel://:{IN_URL}@127.0.0.1:{free_port()};sentinel://{live}/1?{query}"

    def fail_over(self):
        """Kill the master, and wait until its replica has taken its place."""
        with redis.Redis("127.0.0.1", self._port, password=SENTINEL_PASSWORD) as sentinel:
            until(lambda: any(each["master-link-status"] == "ok" for each in sentinel.sentinel_slaves("yard")))
            old = sentinel.sentinel_master("yard")["port"]
            self._servers[old].stop()
            until(lambda: sentinel.sentinel_master("yard")["port"] != old, 120, "the failover")

    def close(self):
        self._stack.close()

    def _start_redis(self, folder, certificates, *options):
        folder.mkdir()
        options += ("--dir", folder, "--requirepass", PASSWORD, "--masterauth", PASSWORD)
        tls_port = free_port()
        if certificates:
            options += (*certificates.redis_options(tls_port), "--tls-replication", "yes")
        server = self._stack.enter_context(contextlib.closing(Redis(*options, "--repl-diskless-sync-delay", 0)))
        with redis.Redis("127.0.0.1", server.port, password=PASSWORD) as client:
            # A sentinel looks for new replicas only every ten seconds, so this one must be there before it starts.
            until(lambda: client.info("replication").get("master_link_status", "up") == "up", what="the replica")
        port = tls_port if certificates else server.port
        self._servers[port] = server
        return port
