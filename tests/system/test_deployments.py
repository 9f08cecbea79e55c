"""Imports through real workers: on SQLite with the folder queue, and on PostgreSQL with Redis."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support.installation import Installation
from tests.support.logs import REAL_PGBENCH, REAL_SYSBENCH, rates, sysbench_log
from tests.support.programs import eventually, free_port, program
from tests.support.servers import redis_server


@pytest.fixture(scope="module", params=["embedded", "postgresql-and-redis"])
def site(request, tmp_path_factory):
    with ExitStack() as stack:
        # A bare DATABASE_URL names some other database, and must be ignored.
        variables = {
            "BENCHHUB_MAX_UPLOAD_MB": "2",
            "DATABASE_URL": f"postgresql://127.0.0.1:{free_port()}/other",
        }
        if request.param != "embedded":
            variables["BENCHHUB_DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
            variables["BENCHHUB_REDIS_URL"] = stack.enter_context(redis_server())
        installation = Installation(tmp_path_factory.mktemp("site"), **variables)
        stack.enter_context(installation.serving())
        installation.environment["BENCHHUB_TOKEN"] = installation.token("uploader")
        yield installation
        embedded = [(installation.folder / "home" / name).exists() for name in ("benchhub.sqlite3", "queue")]
        assert embedded == [request.param == "embedded"] * 2


@pytest.fixture
def client(site):
    return site.api(site.environment["BENCHHUB_TOKEN"])


def curl(site, query, *options, stdin=None):
    command = [
        program("curl"),
        "-sS",
        "-w",
        "\n%{http_code}",
        "-H",
        f"Authorization: Bearer {site.environment['BENCHHUB_TOKEN']}",
    ]
    done = subprocess.run(
        [*command, *options, f"{site.url}/api/v1/uploads/?wait=60&{query}"], input=stdin, capture_output=True
    )
    body, _, status = done.stdout.rpartition(b"\n")
    return int(status), json.loads(body)


def test_one_curl_imports_real_output_and_a_second_adds_nothing(site):
    files = ["-F", f"file=@{REAL_SYSBENCH}/every-commit_16.txt", "-F", f"file=@{REAL_PGBENCH}/blocking_8.txt"]
    status, reply = curl(site, "experiment=curl", *files)
    assert status == 201
    assert [(run["tool"], run["variant"], run["concurrency"]) for run in reply["runs"]] == [
        *[("sysbench", "every-commit", 16)] * 3,
        *[("pgbench", "blocking", 8)] * 3,
    ]
    assert all(
        any(f["kind"] == "stall" and f["start_s"] == 12 for f in run["findings"]) for run in reply["runs"][3:]
    )
    status, again = curl(site, "experiment=curl", *files)
    assert (status, again["runs"]) == (200, reply["runs"])


@pytest.mark.parametrize("headers", [[], ["-H", "Transfer-Encoding: chunked"]], ids=["sized", "chunked"])
@pytest.mark.parametrize(
    "body", [["--data-binary", "@-"], ["-F", "file=@-;filename=x.txt"]], ids=["raw", "form"]
)
def test_a_piped_body_is_read_whole_or_refused_as_too_large(site, headers, body):
    log = sysbench_log(rates(100, seconds=6000, seed=str([headers, body])))
    status, reply = curl(site, "experiment=piped", *headers, *body, stdin=log.encode())
    assert (status, reply["runs"][0]["intervals"]) == (201, 6000)
    status, reply = curl(site, "experiment=piped", *headers, *body, stdin=log.encode() * 40)
    assert (status, "limit of 2 MiB" in reply["detail"]) == (413, True)


def test_the_same_upload_from_many_jobs_at_once_is_stored_once(client):
    def upload(_):
        reply = client.post(
            "uploads/", params={"experiment": "race", "wait": 60}, content=sysbench_log(rates(100))
        )
        return reply.status_code

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(upload, range(6))) == [200] * 5 + [201]
    assert len(client.get("runs/", params={"experiment": "race"}).json()["results"]) == 1


def test_twenty_jobs_uploading_at_once_all_get_their_run(client):
    def upload(job):
        log = sysbench_log(rates(100, seconds=600, seed=f"job {job}"))
        reply = client.post("uploads/", params={"experiment": "crowd", "variant": job}, content=log)
        assert reply.status_code in (201, 202), reply.text
        return eventually(lambda: client.get(reply.headers["Location"], params={"wait": 5}).json()["runs"])

    with ThreadPoolExecutor(20) as pool:
        runs = list(pool.map(upload, range(20)))
    assert [[run["variant"] for run in own] for own in runs] == [[str(job)] for job in range(20)]
    assert client.get("experiments/crowd/").json()["run_count"] == 20


def test_the_upload_command_previews_and_then_imports_a_folder(site, client):
    shutil.copytree(REAL_PGBENCH, site.folder / "results")
    (site.folder / "results/concurrently_32.txt").write_text("variant,threads,tps\n")

    preview = site.command("upload", "results", "--experiment", "cli", "--dry-run")
    assert ["concurrently", "tpcb-like", "32", "missing"] in [
        line.split() for line in preview.stdout.splitlines()
    ]
    assert "15 runs would be added" in preview.stdout
    assert client.get("experiments/cli/").status_code == 404

    done = site.command("upload", "results", "--experiment", "cli", "--label", "disk=ssd")
    cause = "is a table with no row of numbers under its header"
    assert (done.returncode, done.stderr) == (2, f"results/concurrently_32.txt {cause}.\n")
    assert done.stdout.endswith(f"15 runs added to cli.\n{site.url}/experiments/cli/\n")
    assert client.get("experiments/cli/").json()["variants"] == ["blocking", "concurrently"]
    assert "Runs updated: 15, added: 0." in site.command("reimport", "--experiment", "cli").stdout


def test_inspect_and_the_server_agree_on_every_figure(site):
    path = REAL_PGBENCH / "blocking_2.txt"
    inspected = json.loads(site.command("inspect", path, "--json").stdout)["runs"]
    stored = json.loads(site.command("upload", path, "--json").stdout)["runs"]
    for local, remote in zip(inspected, stored, strict=True):
        assert local == {name: remote[name] for name in local} | {"id": None, "url": None, "experiment": None}


def test_the_upload_command_names_a_wrong_token_or_address(site):
    path = REAL_PGBENCH / "blocking_2.txt"
    assert "revoked" in site.command("upload", path, BENCHHUB_TOKEN="bh_wrong").stderr
    away = site.command("upload", path, BENCHHUB_URL=f"http://127.0.0.1:{free_port()}")
    assert (away.returncode, "Cannot reach BenchHub" in away.stderr) == (2, True)
