"""Schemathesis against the OpenAPI document, in this process. No generated address is ever called."""

import os
import re
import socket
import time
import zlib

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection, transaction
from drf_spectacular.generators import SchemaGenerator
from hypothesis import HealthCheck, seed, settings
from schemathesis.checks import not_a_server_error

from apps.accounts.models import Token, User
from apps.accounts.tokens import digest_of
from apps.runs import tasks as run_tasks
from benchhub.celery import app
from tests.support.logs import rates, sysbench_log

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "60"))
SECRET = "bh_fuzzing"
NAMES = {"slug": "study", "name": "db1"}
EXPORTS = ("report.html", "summary.md", "runs.csv", "intervals.csv", "verdict.json", "numbers.xml")

schema = schemathesis.openapi.from_dict(SchemaGenerator().get_schema(public=True))
schema.app = WSGIHandler()


@pytest.fixture(autouse=True)
def furnished(api, monkeypatch):
    def refuse(*arguments):
        raise AssertionError(f"The web server called out: {arguments}")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    # Only imports run. Polls and calls to Opsview stay in a queue that nothing reads, and nobody waits.
    monkeypatch.setitem(app.conf, "task_always_eager", False)
    monkeypatch.setattr(run_tasks.import_upload, "delay", run_tasks.import_upload)
    monkeypatch.setattr("apps.telemetry.api.waiting.START_WAIT_S", 0)
    monkeypatch.setattr("apps.downtime.api.waiting.MAX_WAIT_S", 0)

    Token.objects.create(name="fuzzing", role="admin", digest=digest_of(SECRET))
    User.objects.create(username="dba")
    for variant in ("a", "b"):
        for number in range(2):
            api.add_run(
                sysbench_log(rates(100, stalls=[(20, 24)], seed=f"{variant}{number}")), variant=variant
            )
    for path, body in {
        "hosts/": {"name": "db1"},
        "hosts/db1/samples/": {"interval_s": 1, "samples": [{"t": time.time(), "metrics": {"a": 1}}]},
        "sources/": {"host": "db1", "url": "proc://"},
        "downtimes/": {"hosts": ["db1"], "comment": "a", "repeat": "daily", "time_zone": "UTC"},
        "opsview-servers/": {"name": "a", "url": "http://127.0.0.1:1", "username": "a", "password": "a"},
        "alert-channels/": {"name": "a", "url": "json://127.0.0.1:1"},
        "alert-rules/": {"name": "a", "kind": "unreachable"},
        "live-runs/": {"key": "0" * 32, "sent_s": time.time(), "command_line": "a"},
    }.items():
        assert api.post(path, body).status_code == 201, path
    # The test's transaction must outlive each request.
    monkeypatch.setattr(connection, "close_if_unusable_or_obsolete", lambda: None)


def with_things_that_exist(case, api):
    found = {}
    for name in re.findall(r"{(\w+)}", case.path):
        if name == "file":
            found[name] = EXPORTS[zlib.crc32(repr(case.query).encode()) % len(EXPORTS)]
            continue
        collection = case.path.removeprefix("/api/v1/").partition(f"{{{name}}}")[0].format(**found)
        listed = api.get(collection).json().get("results") or [{}]
        found[name] = NAMES.get(name) or listed[-1].get(name, case.path_parameters[name])
    return found


@schema.parametrize()
@seed(int(os.environ.get("FUZZ_SEED", "0")))
@settings(max_examples=EXAMPLES, deadline=None, database=None, suppress_health_check=list(HealthCheck))
def test_no_request_is_answered_with_a_server_error(case, api):
    for path_parameters in (case.path_parameters, *filter(None, [with_things_that_exist(case, api)])):
        case.path_parameters = path_parameters
        with transaction.atomic():
            reply = case.call(headers={"Authorization": f"Bearer {SECRET}"})
            transaction.set_rollback(True)
        assert reply.status_code != 401
        case.validate_response(reply, checks=[not_a_server_error])
