"""Settings, domains files and requests that are not quite right: understood, refused or warned of."""

import json

import pytest

from fetchyard import Client, FetchyardError, domain_rules
from fetchyard.domain_rules import read_rules
from fetchyard.settings import Settings, input_warnings, load_settings
from tests.mcp.clients import connect, stdio
from tests.support.deployment import CELERY, COMMAND, Deployment
from tests.support.site import page


@pytest.fixture
def dotenv(tmp_path, monkeypatch):
    monkeypatch.delenv("FETCHYARD_ONLY_HOSTS")
    monkeypatch.setitem(Settings.model_config, "env_file", tmp_path / ".env")
    return tmp_path / ".env"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "domains.json").write_text(text, encoding)
        return read_rules(tmp_path / "domains.json")

    return read


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("FETCHYARD_ONLY_HOST=a.test", "Did you mean FETCHYARD_ONLY_HOSTS"),
        ("fetchyrd_only_hosts=a.test", "Did you mean FETCHYARD_ONLY_HOSTS"),
        ("FETCHYARD_DOMAIN_FILE=d.json", "Did you mean FETCHYARD_DOMAINS_FILE"),
        ("FETCHYARD_ONLY_HOSTS: a.test", "Line 3 of .* FETCHYARD_ONLY_HOSTS cannot be read"),
        ("FETCHYARD_ONLY_HOSTS:a.test", "Line 3"),
        ("set FETCHYARD_ONLY_HOSTS=a.test", "Line 3"),
        ('LLM_API_KEY="hunter2', "Line 3"),
        ("FETCHYARD_ONLY_HOSTS=,", "names no host"),
    ],
)
def test_a_slip_that_would_leave_a_guard_off_is_refused(dotenv, line, said):
    dotenv.write_text(f"OTHER=1\n\n{line}\n")
    with pytest.raises(FetchyardError, match=said) as raised:
        load_settings()
    assert "hunter2" not in raised.value.message


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("FETCHYARD_MAX_ATEMPTS=1", "Did you mean FETCHYARD_MAX_ATTEMPTS?"),
        ("SEARXNG_ULR=http://a.test", "Did you mean SEARXNG_URL?"),
        ("ONLY_HOSTS=a.test", "Did you mean FETCHYARD_ONLY_HOSTS?"),
        ("FETCHYARD_SERVICE_HOST=a.test", "FETCHYARD_SERVICE_HOST in .env is not a setting"),
        ("FETCHYARD_ONLY_HOST=a.test\nFETCHYARD_ONLY_HOSTS=a.test", "FETCHYARD_ONLY_HOST in .env is not a setting"),
        ("FETCHYARD_TIERS=http\nFETCHYARD_TIERS=browser", "Line 2 replaces"),
        ("some words here", "Line 1"),
    ],
)
def test_other_slips_get_a_warning(dotenv, text, said):
    dotenv.write_text(text)
    load_settings()
    (warning,) = input_warnings()
    assert said in warning


def test_other_programs_variables_and_our_other_spellings_pass_in_silence(dotenv):
    dotenv.write_text("# A note\nDATABASE_URL=x\nAPI_TOKEN=y\nexport FETCHYARD_NO_PROXY=a.test\nfetchyard_tiers=http\n")
    assert input_warnings() == []
    assert load_settings().tiers == ("http",)


@pytest.mark.parametrize("command", [(COMMAND, "jobs", "list"), (COMMAND, "mcp"), (*CELERY, "report")])
def test_each_process_shows_the_warning_once(tmp_path, command):
    with Deployment(tmp_path, FETCHYARD_MAX_ATEMPTS=1) as deployment:
        assert deployment.spawn(*command).wait() == 0
        assert deployment.log.count("Did you mean FETCHYARD_MAX_ATTEMPTS?") == 1


def test_the_bridge_tells_its_client_once(tmp_path):
    with Deployment(tmp_path) as folder, connect(stdio(folder, FETCHYARD_ALOW_PRIVATE="wiki.lan")) as caller:
        texts = [caller.client.instructions, *(caller.call("list_jobs").text for _ in range(2))]
    assert ["FETCHYARD_ALOW_PRIVATE" in text for text in texts] == [True, True, False]


def test_the_doctor_repeats_the_warnings(tmp_path):
    (tmp_path / "d.json").write_text('{"colour": "red"}')
    off = {"FETCHYARD_RERANKER_MODEL": "off", "FETCHYARD_ENTAILMENT_MODEL": "off"}
    with Deployment(tmp_path, FETCHYARD_MAX_ATEMPTS=1, FETCHYARD_DOMAINS_FILE="d.json", **off) as deployment:
        shown = deployment.run("doctor").stdout
    assert "Did you mean FETCHYARD_MAX_ATTEMPTS?" in shown and "the key 'colour' is ignored" in shown


@pytest.mark.parametrize(
    "text",
    [
        '{"Block": ["a.test/secret"]}',
        '{"block": ["a.test/secret/*"]}',
        '{"block": ["https://*.a.test/secret/**"]}',
        '{"block": ["*://*.a.test/secret/*"]}',
        '{"block": ["a.test:443/secret"]}',
        '{"block": ["a.test/secret"], "block": ["b.test"]}',
        '{"_comment": "x", "block": ["a.test/secret"], "llms_txt": [], "tier_skip": {}, "adblock_skip": []}',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_block_list_is_understood(read, text, encoding):
    rules = read(text, encoding)
    blocks = rules.by_profile[None].blocks
    assert blocks("https://a.test/secret/x") and not blocks("https://a.test/secrets") and not rules.warnings


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"blocked": ["a.test"]}', "no key 'blocked'; the nearest is 'block'"),
        ('{"block": [], "deny": ["a.test"]}', "the nearest is 'block'"),
        ('{"profiles": {"work": {"blok": ["a.test"]}}}', "profiles.work: there is no key 'blok'"),
        ('{"profile": {"work": {}}}', "the nearest is 'profiles'"),
        ('{"block": ["a.test/*/secret"]}', r"has a \* inside"),
        ('{"block": ["a.test/secret*"]}', r"has a \* inside"),
        ('{"block": ["10.0.0.0/8"]}', "is a network"),
        ('{"block": ["a.test/x, b.test/y"]}', "not one domain"),
        ('{"block": ["a.test/café"]}', "UTF-8"),
        ('{\n"block": ["a.test",]}', "line 2"),
        ('["a.test"]', "expected an object"),
    ],
)
def test_a_block_list_that_would_block_nothing_is_refused(read, text, said):
    with pytest.raises(FetchyardError, match=said):
        read(text, "cp1252")


def test_a_file_that_worked_still_does_and_says_what_is_ignored(read):
    rules = read('{"version": 2, "block": ["a.test/p?id=1"], "block_old": ["b.test"]}')
    assert rules.by_profile[None].blocks("http://a.test/p")
    assert [warning.split("'")[1] for warning in rules.warnings] == ["version", "block_old", "a.test/p?id=1"]


def test_results_warn_of_a_broken_edit_until_it_is_mended(running, make_site, tmp_path, monkeypatch):
    monkeypatch.setattr(domain_rules, "_SECONDS_BETWEEN_LOOKS", -1)
    file, site = tmp_path / "domains.json", make_site({"/": page("Home")})
    with Client(running.settings.model_copy(update={"domains_file": file})) as client:

        def warns_after(rules):
            file.write_text(json.dumps(rules))
            return "earlier rules hold" in str(client.fetch(site.url).warnings)

        assert [warns_after(rules) for rules in ({}, {"blocked": ["a.test"]}, {"block": []})] == [False, True, False]


def test_a_search_warns_of_what_it_dropped_or_could_not_use(running):
    fields = {"exclude_domains": "a.test, pinterest.*", "include_domains": "a.test b.test", "source": "library"}
    result = running.client.search("Why is u:hunter2@a.test/x down?", **fields)
    warnings = " ".join(result.warnings)
    assert "exclude_domains matches no page: 'pinterest.*'" in warnings and "include_domains matches no" in warnings
    assert "password were removed" in warnings and "hunter2" not in str(result)


@pytest.mark.parametrize("path", ["/private/*", "https://a.test/private"])
def test_a_crawl_warns_of_a_path_that_is_no_plain_path(running, make_site, path):
    result = running.client.crawl(make_site({"/": page("Home")}).url, exclude_path=path)
    assert "exclude_path was taken letter for letter" in str(result.warnings)
