"""Each kind of broker URL, against a real server."""

import contextlib
import shutil

import pytest

from fetchyard import FetchyardError
from fetchyard.broker import Broker
from fetchyard.broker_check import broker_problem
from fetchyard.broker_urls import display_name
from fetchyard.settings import Settings, load_settings
from fetchyard_cli.doctor import _diagnose_engine
from tests.support.brokers import IN_URL, PASSWORD, SENTINEL_PASSWORD, Certificates, Sentinel
from tests.support.deployment import CELERY, COMMAND, Deployment
from tests.support.programs import require
from tests.support.proxy import SilentProxy
from tests.support.servers import Redis, free_port, until
from tests.support.site import page

ONE_WORKER = ("worker", "--role", "fetch", "--processes", "1")


@pytest.fixture(scope="module", params=["Redis", "RabbitMQ"])
def server(request, tmp_path_factory):
    """A broker's name, its URL, its URL over TLS, and the option that names its CA."""
    if request.param == "RabbitMQ":
        rabbitmq = request.getfixturevalue("rabbitmq")
        url = rabbitmq.new_url()
        tls = url.replace("amqp:", "amqps:").replace(f":{rabbitmq.port}", f":{rabbitmq.tls_port}")
        yield "RabbitMQ", url, tls, f"ssl_ca_certs={rabbitmq.certificates.ca}"
        return
    require(shutil.which("redis-server"), "redis-server")
    certificates, tls_port = Certificates(tmp_path_factory.mktemp("tls")), free_port()
    with contextlib.closing(Redis("--requirepass", PASSWORD, *certificates.redis_options(tls_port))) as redis:
        login = f":{IN_URL}@127.0.0.1"
        yield (
            "Redis",
            f"redis://{login}:{redis.port}",
            f"rediss://{login}:{tls_port}",
            f"ssl_ca_certs={certificates.ca}",
        )


@pytest.fixture
def make_sentinel():
    require(shutil.which("redis-sentinel"), "redis-sentinel")
    with contextlib.ExitStack() as stack:
        yield lambda **options: stack.enter_context(contextlib.closing(Sentinel(**options)))


def problem(url):
    """What is said of this broker, once the publisher has been seen to agree."""
    settings = Settings(broker_url=url)
    found = broker_problem(settings)
    with contextlib.closing(Broker(settings)) as broker:
        assert broker.reachable() == (found is None)
    if found:
        assert "FETCHYARD_BROKER_URL" in found.message
        assert not any(hidden in found.message for hidden in ("\n", "secret"))
    return found.message if found else ""


def assert_crawls(deployment, make_site):
    site = make_site({"/": page("Home", "/1", "/2"), "*": lambda request: page(request.path)})
    job = deployment.client.wait(deployment.client.submit({"kind": "crawl", "url": site.url}).id, 120)
    assert (job.state, job.progress.done) == ("succeeded", 3), deployment.log


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("sqs://key:secret@", "expected a redis://, rediss://, sentinel://, amqp:// or amqps:// address"),
        ("localhost:6379", "such as redis://host:6379/0"),
        ("redis://:secret", "expected scheme://user:password@host:port/path"),
        ("redis://:a/secret@host", "write / as %2F"),
        ("amqp://me:12/secret@host", "write / as %2F"),
        ("amqp://me:12#secret@host", "# as %23"),
        ("redis://:a;secret@host", "; as %3B"),
        ("redis://host/secret", "the number of a Redis database"),
        ("redis://one;amqp://other", "the same scheme"),
        ("amqps://one;amqps://other", "takes one address"),
        ("sentinel://host:26379", "master_name=mymaster"),
        ("rediss://host?ssl_ca_cert=secret", "Redis takes ssl_ca_certs"),
        ("rediss://host?ssl_cert_reqs=false", "required or none"),
        ("amqps://host?ssl_check_hostname=0", "true or false"),
        ("amqps://host?ssl_ca_certs=/absent/secret.pem", "no file at that path"),
    ],
)
def test_a_url_that_cannot_work_is_refused_with_its_cure(url, said, monkeypatch):
    monkeypatch.setenv("FETCHYARD_BROKER_URL", url)
    with pytest.raises(FetchyardError, match="Bad value for FETCHYARD_BROKER_URL") as refused:
        load_settings()
    assert said in refused.value.message
    assert "secret" not in refused.value.message


@pytest.mark.parametrize(
    ("url", "name"),
    [
        (" REDIS://:secret@cache:6379/0 ", "Redis at cache:6379"),
        ("rediss://me:secret@[::1]:6380", "Redis at [::1]:6380, over TLS"),
        ("rediss://cache?ssl_cert_reqs=CERT_NONE", "Redis at cache, over unverified TLS"),
        ("amqps://me:se@cret@mq/yard?ssl_check_hostname=false", "RabbitMQ at mq, over unverified TLS"),
        ("sentinel://:secret@a; sentinel://b?master_name=m&sentinel_password=secret", "Redis Sentinel at a, b"),
    ],
)
def test_a_broker_is_named_without_its_secrets(url, name):
    assert display_name(url) == name


def test_certificate_and_host_name_are_verified_unless_the_url_says_otherwise(server):
    name, _, url, ca = server
    by_another_name = url.replace("127.0.0.1", "localhost")
    assert f"The certificate of {name} at 127.0.0.1" in problem(url)
    assert "is not trusted" in problem(f"{url}?ssl_check_hostname=false")
    assert "not valid for 'localhost'" in problem(f"{by_another_name}?{ca}")
    assert "not in PEM form" in problem(f"{url}?ssl_ca_certs={__file__}")
    assert not problem(f"{url}?{ca}")
    assert not problem(f"{by_another_name}?{ca}&ssl_check_hostname=false")
    assert not problem(f"{by_another_name}?ssl_cert_reqs=none")


def test_a_client_certificate_is_shown_to_a_broker_that_asks(tmp_path):
    certificates, port = Certificates(tmp_path), free_port()
    with contextlib.closing(Redis(*certificates.redis_options(port), "--tls-auth-clients", "yes")):
        url = f"rediss://127.0.0.1:{port}?ssl_ca_certs={certificates.ca}"
        assert problem(url).startswith("Cannot reach Redis")
        assert not problem(f"{url}&ssl_certfile={certificates.server}&ssl_keyfile={certificates.server}")


def test_a_wrong_password_and_an_absent_broker_are_told_apart(server):
    name, url, tls, _ = server
    scheme = url.partition(":")[0]
    absent = f"{scheme}://127.0.0.1:{free_port()}"
    assert not problem(url)
    assert "refused the user name or password" in problem(url.replace(IN_URL, "wrong-secret"))
    assert problem(absent).startswith(f"Cannot reach {name} at {absent.partition('//')[2]} (connection refused)")
    assert "without TLS" in problem(tls.replace(f"{scheme}s:", f"{scheme}:"))
    assert not problem(f"{absent};{url}")


def test_rabbitmq_names_a_missing_virtual_host(rabbitmq):
    assert "no such virtual host" in problem(f"amqp://fetchyard:{IN_URL}@127.0.0.1:{rabbitmq.port}/absent")
    assert rabbitmq.addresses() <= {"127.0.0.1", "::1"}


def test_a_worker_runs_jobs_over_tls(server, tmp_path, make_site):
    name, _, url, ca = server
    with Deployment(tmp_path, FETCHYARD_BROKER_URL=f"{url}?{ca}") as deployment:
        deployment.start(*ONE_WORKER)
        assert_crawls(deployment, make_site)
        broker = _diagnose_engine(deployment.settings)[1]
        assert (broker.state, broker.detail.split()[0], broker.detail.endswith(", over TLS")) == ("on", name, True)
        assert "secret" not in deployment.log


def test_sentinel_says_which_part_of_the_url_is_wrong(make_sentinel):
    url = make_sentinel(tls=True).url
    assert not problem(url)
    assert "refused the user name or password" in problem(url.replace(IN_URL, "wrong-secret"))
    assert "Correct sentinel_password" in problem(url.replace("sentinel_password=", "sentinel_password=wrong"))
    assert "has no such master; it has yard" in problem(url.replace("master_name=yard", "master_name=yarn"))
    assert "is not trusted" in problem(url.partition("ssl_ca_certs")[0] + "ssl_cert_reqs=required")


def test_a_worker_and_its_client_follow_a_sentinel_failover(make_sentinel, tmp_path, make_site):
    sentinel = make_sentinel()
    with Deployment(tmp_path, FETCHYARD_BROKER_URL=sentinel.url) as deployment:
        deployment.start_celery("fetch")
        assert_crawls(deployment, make_site)
        [worker] = deployment.client.workers()
        sentinel.fail_over()
        assert_crawls(deployment, make_site)
        until(lambda: deployment.client.health().broker == "ok")
        assert [each.id for each in deployment.client.workers()] == [worker.id]
        with contextlib.closing(Broker(deployment.settings)) as broker:
            stats = until(broker.app.control.inspect([worker.id], timeout=5).stats)
        assert stats[worker.id]["broker"]["transport_options"]["master_name"] == "yard"
        assert not any(secret in f"{deployment.log} {stats}" for secret in (PASSWORD, IN_URL, SENTINEL_PASSWORD))
        assert "Deprecation" not in deployment.log


@pytest.mark.parametrize("command", [ONE_WORKER, ("serve", "--port", "0")], ids=["worker", "serve"])
def test_a_refused_login_ends_a_command_in_one_line(command, tmp_path):
    with contextlib.closing(Redis("--requirepass", PASSWORD)) as redis:
        deployment = Deployment(tmp_path, FETCHYARD_BROKER_URL=redis.url)
        ran, broker = deployment.run(*command), _diagnose_engine(deployment.settings)[1]
    said = f"Redis at 127.0.0.1:{redis.port} refused the user name or password. Correct them in FETCHYARD_BROKER_URL."
    assert (ran.returncode, ran.stderr, broker.detail) == (2, f"Error: {said}\n", said)


def test_a_refused_login_ends_the_plain_celery_command_in_one_line(tmp_path):
    with contextlib.closing(Redis("--requirepass", PASSWORD)) as redis:
        with Deployment(tmp_path, FETCHYARD_BROKER_URL=redis.url) as deployment:
            assert deployment.spawn(*CELERY, "worker").wait(120) == 1
        # Celery may first warn of running as root.
        assert "refused the user name or password" in deployment.log.splitlines()[-1]
        assert "Traceback" not in deployment.log


def test_a_worker_that_starts_before_its_broker_says_so_once_and_waits(tmp_path, make_site):
    with contextlib.closing(Redis()) as redis, Deployment(tmp_path, FETCHYARD_BROKER_URL=redis.url) as deployment:
        redis.stop()
        deployment.spawn(COMMAND, *ONE_WORKER)
        until(lambda: deployment.log)
        job = deployment.client.submit({"kind": "fetch", "url": make_site({"/": page("Patient")}).url})
        assert "Redis is unreachable. The job is safe" in deployment.client.wait(job.id, 2.5).warnings[-1]
        [line] = deployment.log.splitlines()
        assert f"Cannot reach Redis at 127.0.0.1:{redis.port} (connection refused). Start it" in line
        redis.start()
        assert deployment.client.wait(job.id, 120).result.title == "Patient"


def test_a_silent_rabbitmq_does_not_hang_a_caller(rabbitmq):
    with (
        contextlib.closing(SilentProxy(rabbitmq.new_url())) as proxy,
        contextlib.closing(Broker(Settings(broker_url=proxy.url))) as broker,
    ):
        assert broker.reachable()
        proxy.silence()
        assert not broker.reachable()
        proxy.restore()
        until(broker.reachable)
