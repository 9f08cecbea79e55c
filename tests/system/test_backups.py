"""Stored installations of every release open, move to PostgreSQL, and survive a new secret key."""

import json
import zipfile

import pytest
import zstandard

from tests.support.crawling import api_paths, api_replies, differences
from tests.support.furnishing import PLANTED
from tests.support.installation import Installation
from tests.support.store_installation import FOLDER

STORED = sorted(FOLDER.glob("*.zip"))
READ_CREDENTIALS = """
from benchhub.cli.installation import open_installation
open_installation()
from apps.accounts.encryption import decrypt
from apps.downtime.models import OpsviewServer
print(decrypt(bytes(OpsviewServer.objects.get().sealed_password)).decode())
"""


def succeed(installation, *arguments, **variables):
    done = installation.command(*arguments, **variables)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def refusal(installation, *arguments, **variables):
    done = installation.command(*arguments, **variables)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    return done.stderr


def expected_of(stored):
    return json.loads(zstandard.decompress(stored.with_suffix(".json.zst").read_bytes()))


def altered(source, target, change):
    with zipfile.ZipFile(source) as original, zipfile.ZipFile(target, "w") as copy:
        for name in original.namelist():
            copy.writestr(name, change(name, original.read(name)))
    return target


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.stem)
def test_a_stored_installation_opens_whole(stored, installation):
    expected = expected_of(stored)
    succeed(installation, "restore", stored)
    # Without workers, so that nothing expires and no stored address is called.
    with installation.serving(command="web"), installation.api(expected["token"]) as api:
        assert differences(expected["replies"], api_replies(api, expected["replies"])) == []


@pytest.mark.slow
@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.stem)
def test_a_stored_installation_answers_the_same_on_postgresql(stored, tmp_path, postgres):
    expected = expected_of(stored)
    embedded, backup = Installation(tmp_path), tmp_path / "backup.zip"
    succeed(embedded, "restore", stored)
    with embedded.serving(command="web"), embedded.api(expected["token"]) as api:
        before = api_replies(api, api_paths(api))
        assert "secret key is not in it" in succeed(embedded, "backup", backup)
    assert backup.stat().st_mode & 0o777 == 0o600

    key = (tmp_path / "home/secret-key").read_text()
    moved = Installation(
        tmp_path, BENCHHUB_HOME=str(tmp_path / "new"), BENCHHUB_DATABASE_URL=postgres.new_database()
    )
    assert "BENCHHUB_OLD_SECRET_KEY" in refusal(moved, "restore", backup)
    succeed(moved, "restore", backup, BENCHHUB_SECRET_KEY=key)
    moved.environment["BENCHHUB_SECRET_KEY"] = key
    with moved.serving(command="web"), moved.api(expected["token"]) as api:
        assert api_replies(api, api_paths(api)) == before
        assert api.post("hosts/", json={"name": "next"}).status_code == 201


@pytest.mark.slow
def test_a_damaged_backup_restores_nothing_a_good_one_follows_and_the_key_rotates(installation, tmp_path):
    def cut(name, data):
        return data.partition(b"\n")[2] if name.endswith("runs_storedseries.jsonl") else data

    def newer(name, data):
        return data.replace(b'"0001_initial"', b'"9999_later"', 1) if name == "manifest.json" else data

    assert "no installation" in refusal(installation, "backup", tmp_path / "empty.zip")
    assert "not a BenchHub backup" in refusal(installation, "restore", __file__)
    assert "newer BenchHub" in refusal(
        installation, "restore", altered(STORED[-1], tmp_path / "a.zip", newer)
    )
    assert "lacks rows" in refusal(installation, "restore", altered(STORED[-1], tmp_path / "b.zip", cut))
    succeed(installation, "restore", STORED[-1])
    assert "in use already" in refusal(installation, "restore", STORED[-1])

    key = tmp_path / "home/secret-key"
    old = key.read_text()
    succeed(installation, "rotate-secret")
    assert (key.read_text() != old, key.with_suffix(".old").exists()) == (True, False)
    assert "not the one" in refusal(installation, "token", "list", BENCHHUB_SECRET_KEY=old)
    assert installation.python(READ_CREDENTIALS) == PLANTED["opsview"] + "\n"
