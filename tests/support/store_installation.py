"""Adds this version's installation to the fixtures: python -m tests.support.store_installation"""

import json
import re
import tempfile
from importlib.metadata import version
from pathlib import Path

import zstandard

from tests.support.crawling import api_paths, api_replies
from tests.support.furnishing import furnish
from tests.support.installation import Installation
from tests.support.logs import rates, sysbench_log
from tests.support.programs import ROOT

FOLDER = ROOT / "tests/fixtures/installations"
EXAMPLE = ROOT / "apps/runs/examples/binlog-rotation"
# What users gave. What is worked out from it may be corrected, and is compared between databases instead.
STORED = r"[\w-]+/(?:[^/]+/)?|runs/\d+/configuration/|.*/series/.*"


def add_results(api):
    """What `furnish` leaves out, since it holds no password: operations, telemetry files and the trash."""
    examples = {
        "operations": [ROOT / "tests/fixtures/ycsb/0.17-run.txt"],
        "telemetry": sorted(EXAMPLE.iterdir()),
    }
    for slug, paths in examples.items():
        files = [("file", (path.name, path.read_bytes())) for path in paths]
        api.post("uploads/", params={"experiment": slug, "wait": 60}, files=files).raise_for_status()
    unwanted = api.post(
        "uploads/", params={"experiment": "other", "wait": 60}, content=sysbench_log(rates(50))
    )
    api.delete(f"runs/{unwanted.json()['runs'][0]['id']}/").raise_for_status()


def main():
    backup = FOLDER / f"{version('benchhub')}.zip"
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(Path(folder))
        with installation.serving():
            token = installation.token()
            furnish(installation, installation.api(token))
            add_results(installation.api(token))
        with installation.serving(command="web"):
            api = installation.api(token)
            replies = api_replies(api, [path for path in api_paths(api, 1000) if re.fullmatch(STORED, path)])
            installation.command("backup", backup, "--with-key").check_returncode()
    expected = json.dumps({"token": token, "replies": replies}).encode()
    backup.with_suffix(".json.zst").write_bytes(zstandard.compress(expected, 19))


if __name__ == "__main__":
    main()
