"""Generated requests, valid and not, get no 5xx and no reply outside the description."""

import subprocess
import sys
from pathlib import Path

from tests.support.site import page

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_schemathesis_finds_nothing(door, make_site, tmp_path):
    site = make_site({"/": page("Home", "/gone", "http://127.0.0.2/")})
    crawl = door.run("crawl", url=site.url)["id"]
    snapshot = door.get(f"/v1/jobs/{crawl}/items").json()["items"][0]["snapshot_id"]
    real = f'job_id = "{crawl}"\nsnapshot_id = "{snapshot}"\nhost = "127.0.0.1"\n'
    # Reads get ids that exist, so that real replies are checked too. Nothing waits.
    (tmp_path / "schemathesis.toml").write_text(
        f'[parameters]\nwait = 0\n[[operations]]\ninclude-method = "GET"\n[operations.parameters]\nwait = 0\n{real}'
    )
    before = {job["id"] for job in door.get("/v1/jobs?limit=1000").json()["items"]}
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{door.url}/openapi.json", "--seed", "1"]
    options = ["--checks", CHECKS, "--phases", "fuzzing", "--max-examples", "25", "--generation-database", "none"]
    try:
        run = subprocess.run(
            [*command, *options, "--suppress-health-check", "all"], cwd=tmp_path, capture_output=True, text=True
        )
    finally:
        for job in door.get("/v1/jobs?limit=1000").json()["items"]:
            if job["id"] not in before:
                door.post(f"/v1/jobs/{job['id']}/cancel")
    assert run.returncode == 0, run.stdout
    assert f"Tested: {sum(map(len, door.get('/openapi.json').json()['paths'].values()))}" in run.stdout
