"""The address guard and the domain rules, as pure functions."""

import json

import pytest

from fetchyard import domain_rules
from fetchyard.domain_patterns import matches
from fetchyard.domain_rules import rules_for
from fetchyard.failures import FetchyardError
from fetchyard.policy import Policy
from fetchyard.settings import Settings, load_settings


def refusal(url, private_hosts=(), **settings):
    try:
        Policy(Settings(**{"only_hosts": (), **settings}), private_hosts=private_hosts).check_url(url)
    except FetchyardError as error:
        return error.code
    return None


@pytest.mark.parametrize(
    "host",
    [
        *("127.0.0.1", "127.1", "2130706433", "0x7f.1", "0177.0.0.1", "127.0.0.1.", "①②⑦.0.0.1", "0", "0.0.0.0"),
        *("localhost", "LOCALHOST.", "app.localhost", "10.1.2.3", "172.16.0.1", "192.168.1.1:8080", "100.64.0.1"),
        *("169.254.169.254", "168.63.129.16", "192.0.0.192", "198.18.0.1", "224.0.0.1", "255.255.255.255"),
        *(
            "[::1]",
            "[::]",
            "[::ffff:127.0.0.1]",
            "[::ffff:a00:1]",
            "[::10.0.0.1]",
            "[64:ff9b::a00:1]",
            "[2002:a00:1::]",
        ),
        *("[fd00:ec2::254]", "[fe80::1]", "[fec0::1]", "[ff02::1]", "[2001::1]", "[64:ff9b:1::1]", "[2001:db8::1]"),
    ],
)
def test_private_addresses_are_refused_in_every_spelling(host):
    assert refusal(f"http://{host}/") == "blocked_address"


@pytest.mark.parametrize(
    "host", ["example.org", "93.184.216.34", "[2606:4700::1]", "[64:ff9b::5db8:d822]", "bücher.de"]
)
def test_public_hosts_pass(host):
    assert refusal(f"https://{host}/page") is None


@pytest.mark.parametrize("url", ["file:///etc/hosts", "ftp://example.org/", "data:text/html,x", "javascript:1"])
def test_only_http_and_https_pass(url):
    assert refusal(url) == "blocked_address"


def test_a_long_url_is_refused():
    assert refusal("http://example.org/" + "a" * 8192) == "invalid_request"


def test_allow_private_opens_only_what_it_names():
    allowed = {"allow_private": "10.0.0.0/24,wiki.lan,*.corp.example"}
    assert refusal("http://10.0.0.7/", **allowed) is None
    assert refusal("http://10.0.1.7/", **allowed) == "blocked_address"
    policy = Policy(Settings(**allowed), private_hosts=("nas.lan",))
    for host in ("wiki.lan", "git.corp.example", "nas.lan"):
        policy.check_address(host, "192.168.0.2")
    for host in ("notwiki.lan", "evilcorp.example", "sub.nas.lan"):
        with pytest.raises(FetchyardError, match="FETCHYARD_ALLOW_PRIVATE"):
            policy.check_address(host, "192.168.0.2")


def test_only_hosts_refuses_all_others():
    only = {"only_hosts": "Example.org,93.184.216.0/24"}
    assert refusal("https://example.org/", **only) is refusal("http://93.184.216.34/", **only) is None
    assert refusal("https://www.example.org/", **only) == "blocked_domain"
    assert refusal("http://93.184.217.1/", **only) == "blocked_address"


@pytest.mark.parametrize(
    ("name", "value"),
    [("FETCHYARD_ALLOW_PRIVATE", "10.0.0.0/99"), ("FETCHYARD_ONLY_HOSTS", "a.org:80"), ("FETCHYARD_TIERS", "http,curl"),
     ("FIRECRAWL_API_VERSION", "v9"), ("KIWIX_URL", "kiwix"), ("ADBLOCK_FILTERS_URL", "list.txt")],
)  # fmt: skip
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(FetchyardError, match=name):
        load_settings()


@pytest.mark.parametrize(
    ("pattern", "url", "expected"),
    [
        ("example.org", "https://docs.example.org/a", True),
        ("example.org", "https://notexample.org/", False),
        ("www.example.org", "https://EXAMPLE.org./", True),
        ("example.org/docs", "https://example.org/docs", True),
        ("example.org/docs/", "https://example.org//x/../%64ocs/a?b", True),
        ("example.org/docs", "https://example.org/docs-old/", False),
        ("example.org:8080", "http://example.org:9090/", False),
        ("bücher.de", "https://xn--bcher-kva.de/", True),
        ("example.org/cafe\u0301", "https://example.org/caf%C3%A9/menu", True),
        ("not a domain", "https://example.org/", False),
    ],
)
def test_patterns(pattern, url, expected):
    assert matches(pattern, url) is expected


def test_the_domains_file_is_reloaded_and_survives_a_broken_edit(tmp_path, monkeypatch):
    monkeypatch.setattr(domain_rules, "_SECONDS_BETWEEN_LOOKS", -1)
    file = tmp_path / "domains.json"
    file.write_text(json.dumps({"block": ["a.org"], "profiles": {"work": {"block": ["b.org"], "boost": ["c.org"]}}}))
    settings = Settings(domains_file=file, only_hosts=())
    assert refusal("http://a.org/", domains_file=file) == "blocked_domain"
    assert not rules_for(settings).blocks("http://b.org/")
    work = rules_for(settings, "work")
    assert work.blocks("http://a.org/") and work.blocks("http://b.org/") and work.boosts("http://c.org/")
    assert rules_for(settings, "dev").boosts("https://stackoverflow.com/q/1")
    with pytest.raises(FetchyardError, match="dev, homelab, work"):
        Policy(settings, domain_profile="play")
    file.write_text('{"tier_skip": {"d.org": ["tier3"]}}')
    assert not rules_for(settings).blocks("http://a.org/")
    file.write_text("{")
    assert rules_for(settings).skips_tier("http", "http://d.org/")


@pytest.mark.parametrize("content", [None, "{", '{"block": "a.org"}', '{"tier_skip": {"a.org": ["curl"]}}'])
def test_a_bad_domains_file_is_named(tmp_path, content):
    if content:
        (tmp_path / "domains.json").write_text(content)
    with pytest.raises(FetchyardError, match="FETCHYARD_DOMAINS_FILE"):
        Policy(Settings(domains_file=tmp_path / "domains.json"))
