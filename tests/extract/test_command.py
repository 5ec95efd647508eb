import json

import pytest
import typer
from typer.testing import CliRunner

from fetchyard_cli.extract import extract_files

APP = typer.Typer()
APP.command()(extract_files)


def run(*arguments, **options):
    return CliRunner().invoke(APP, list(map(str, arguments)), **options)


@pytest.fixture
def page(tmp_path):
    file = tmp_path / "page.html"
    file.write_text('<title>港</title><nav>Menu</nav><p>See <a href="b">B</a></p>', encoding="utf-8")
    return file


def test_a_failed_file_does_not_stop_the_rest(page, tmp_path):
    image = tmp_path / "image.html"
    image.write_bytes(b"\x89PNG\r\n")
    result = run("--json", tmp_path / "missing.html", image, tmp_path, page)
    *failed, read = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 1
    assert [row["error"]["code"] for row in failed] == ["invalid_request", "unsupported_type", "invalid_request"]
    assert (read["file"], read["title"]) == (str(page), "港")


def test_options(page):
    assert run(page, "--url", "https://example.org/a/").stdout == "See [B](https://example.org/a/b)\n"
    assert run(page, "--selector", "nav").stdout == "Menu\n"
    assert run(page, "--whole-page").stdout.startswith("Menu\n\nSee")
    assert run("-", input="<h1>Piped</h1>").stdout == "# Piped\n"


def test_warnings_go_to_stderr(page):
    result = run(page, "--selector", "#none")
    assert (result.exit_code, "matched nothing" in result.stderr, "matched" in result.stdout) == (0, True, False)


@pytest.mark.parametrize("option", [("--selector", "p["), ("--url", "example.org")])
def test_bad_usage(page, option):
    assert run(page, *option).exit_code == 2
