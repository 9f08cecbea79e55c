"""The recipes of docs/ci.md, run as a CI job runs them, on real pgbench and PostgreSQL."""

import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import psycopg
import pytest

from tests.support.installation import BENCHHUB, Installation
from tests.support.programs import PATIENCE_S, ROOT, program

_, SCRIPT, CURL_ENDING = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
# Without its index the query is hundreds of times slower. No crowded machine makes or hides a loss of 90%.
THRESHOLD = "0.9"
BENCH = """#!/bin/sh
case $1 in no-index) column=plain count=3 ;; *) column=indexed count=300 ;; esac
echo "SELECT 1 FROM orders WHERE $column = 7" > query.sql
exec {pgbench} -n -f query.sql -c "$2" -t $count '{url}'
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, postgres):
    url = postgres.new_database()
    with psycopg.connect(url) as connection:
        connection.execute(
            "CREATE TABLE orders AS SELECT n indexed, n::numeric plain FROM generate_series(1, 500000) n"
        )
        connection.execute("CREATE INDEX ON orders (indexed)")
    site = Installation(tmp_path_factory.mktemp("ci"), REPEATS="6", THREADS="1", THRESHOLD=THRESHOLD)
    site.environment["PATH"] = os.pathsep.join([str(Path(BENCHHUB).parent), os.environ["PATH"]])
    (site.folder / "ci").mkdir()
    scripts = {
        "bench.sh": BENCH.format(pgbench=program("pgbench"), url=url),
        "gate.sh": SCRIPT,
        "curl.sh": "".join(SCRIPT.splitlines(keepends=True)[:-3]) + CURL_ENDING,
    }
    for name, text in scripts.items():
        (site.folder / "ci" / name).write_text(text)
        (site.folder / "ci" / name).chmod(0o755)
    with site.serving():
        site.environment["BENCHHUB_TOKEN"] = site.token("uploader")
        yield site


def job(site, script, head, number, *options):
    command = [site.folder / "ci" / script, "indexed", head, f"job-{number}", str(number), *options]
    return subprocess.run(
        command, cwd=site.folder, env=site.environment, capture_output=True, text=True, timeout=PATIENCE_S
    )


def test_a_job_fails_on_a_real_slowdown_and_the_next_passes_without_one(site):
    options = ("--threshold", THRESHOLD, "--junit", "gate.xml", "--markdown", "gate.md")
    slow = job(site, "gate.sh", "no-index", 1, *options)
    assert slow.returncode == 1, slow.stdout + slow.stderr
    assert re.search(r"Failed: pr is [\d.]+% slower", slow.stdout)
    assert "Baseline base: 6 runs of commit indexed in batch job-1, paired with the contender" in slow.stdout
    assert "Contender pr: 6 runs of commit no-index in batch job-1" in slow.stdout
    assert ElementTree.parse(site.folder / "gate.xml").getroot().get("failures") == "1"
    assert "**Failed.**" in (site.folder / "gate.md").read_text()

    same = job(site, "gate.sh", "harmless", 2, *options)
    assert same.returncode == 0, same.stdout + same.stderr
    assert "Contender pr: 6 runs of commit harmless in batch job-2" in same.stdout
    assert ElementTree.parse(site.folder / "gate.xml").getroot().get("failures") == "0"


def test_curl_alone_fails_the_job(site):
    program("curl")
    slow = job(site, "curl.sh", "no-index", 3)
    assert slow.returncode == 22, slow.stdout + slow.stderr
    assert slow.stdout.startswith("Failed: pr is")
