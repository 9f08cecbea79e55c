"""Known passwords go into sources, logs and configuration files, and are looked for everywhere."""

import base64
import json
import re
import subprocess
import zipfile
from contextlib import suppress

import zstandard

from tests.support.crawling import api_paths, pages
from tests.support.furnishing import EXPERIMENT, PLANTED, furnish
from tests.support.installation import Installation
from tests.support.programs import eventually, program, running
from tests.support.servers import redis_server

ZSTD = b"\x28\xb5\x2f\xfd"


def unwrapped(data):
    """The bytes, and whatever they hold in hexadecimal, base64 or zstd."""
    inner = [bytes.fromhex(found.decode()) for found in re.findall(rb"\\x((?:[0-9a-f]{2}){8,})", data)]
    for found in re.findall(rb"[A-Za-z0-9+/]{16,}={0,2}", data):
        with suppress(ValueError):
            inner.append(base64.b64decode(found))
    for blob in list(inner):
        for frame in re.finditer(re.escape(ZSTD), blob):
            with suppress(zstandard.ZstdError):
                inner.append(zstandard.ZstdDecompressor().decompressobj().decompress(blob[frame.start() :]))
    return b"\n".join([data, *inner])


def test_no_planted_password_is_in_any_reply_export_log_message_or_dump(tmp_path, postgres):
    database, messages, replies = postgres.new_database(), tmp_path / "messages", []
    with redis_server() as queue, running([program("redis-cli"), "-u", queue, "monitor"], messages):
        installation = Installation(tmp_path, BENCHHUB_DATABASE_URL=database, BENCHHUB_REDIS_URL=queue)
        eventually(messages.read_text, "the monitor")
        with installation.serving(), installation.api() as api:
            api.event_hooks["response"] = [
                lambda reply: replies.append(reply.read() + str(reply.headers).encode())
            ]
            furnish(installation, api)
            for path in api_paths(api):
                api.get(path)
            seen = pages(api, "/", "/metrics", "/status/", "/audit/", "/users/")
            backup = tmp_path / "backup.zip"
            installation.command("backup", backup).check_returncode()
    assert {f"/experiments/{EXPERIMENT}/", "/runs/1/", "/sources/1/", "/downtime/"} <= seen.keys()

    with zipfile.ZipFile(backup) as archive:
        saved = b"".join(map(archive.read, archive.namelist()))
        assert json.loads(archive.read("manifest.json"))["secret_key"] is None
    dump = subprocess.run([program("pg_dump"), database], capture_output=True, check=True).stdout
    # Each place with something that only a thorough search of it finds.
    places = {
        "replies": (b"".join(replies), b"--mysql-password=***"),
        "log": (installation.log.read_bytes(), b"BenchHub is at"),
        "messages": (messages.read_bytes(), b'[["imports"], {}'),
        "dump": (dump, b"[client]\npassword=***"),
        "backup": (saved, b"[client]\npassword=***"),
    }
    for name, (data, witness) in places.items():
        text = unwrapped(data)
        assert (name, witness in text) == (name, True)
        assert (name, [place for place, secret in PLANTED.items() if secret.encode() in text]) == (name, [])
