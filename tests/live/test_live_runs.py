import time
import uuid
from datetime import datetime, timedelta
from urllib.parse import urlsplit

import pytest
from django.utils import timezone

from apps.collectors.model import PollFailed
from apps.collectors.probe import Probe
from apps.collectors.statements import Counts, NotCounted, StatementTally, Statistics
from apps.hosts.models import Host
from apps.live.models import LiveRun, Piece
from apps.live.tasks import sweep
from apps.runs.importing.reimport import reimport_all
from apps.telemetry.fast_polling import fast_polled_hosts
from apps.telemetry.models import FastPolling, Source, StatementCount
from apps.telemetry.store.writing import SourceReading, add_readings
from apps.telemetry.variables import note_variables
from tests.support.api import Api
from tests.support.logs import rates, sysbench_log
from tests.telemetry.samples import database, machine

COMMAND = "sysbench oltp_read_write --mysql-password=planted --tables=4 run"
LOG = sysbench_log(rates(500, 30, stalls=[(12, 16)])).splitlines()
FIRST_REPORT = next(at for at, line in enumerate(LOG) if line.startswith("[ 1s ]"))


class Client:
    """Its clock is an hour behind. Its command began 100 s ago, and took 5 s to reach second 0."""

    def __init__(self, api, command=COMMAND, **fields):
        self.api, self.key, self.zero_s = api, str(uuid.uuid4()), time.time() - 95
        self.fields = {"experiment": "study", "variant": "a", "command_line": command, **fields}
        self.announced = self.post("live-runs/", self.fields)
        self.path = f"live-runs/{self.announced.json().get('id')}/"

    def post(self, path, body):
        return self.api.post(path, {"key": self.key, "sent_s": time.time() - 3600, **body})

    def report(self, lines=(), start=0, stop=None, first_report=FIRST_REPORT, **more):
        zero_s = self.zero_s - 3600
        pairs = [[zero_s + min(max(at - first_report + 1, -4), 31), line] for at, line in enumerate(lines)]
        body = {"began_s": zero_s - 5, "first_line": start, "lines": pairs[start:stop], **more}
        reply = self.post(f"{self.path}output/", body)
        assert reply.status_code == 200, reply.content
        return reply.json()

    def finish(self, lines, exit_code=0, ending="exited", **more):
        return self.report(lines, ending=ending, exit_code=exit_code, **more)


def sweep_when_due():
    LiveRun.objects.exclude(due_at=None).update(due_at=timezone.now() - timedelta(seconds=1))
    sweep()


def test_a_live_run_is_drawn_as_it_comes_and_ends_as_an_ordinary_run(api):
    client = Client(api, labels={"nodes": "2"}, batch="night")
    page = client.announced.json()["url"]
    assert client.report(LOG, stop=FIRST_REPORT + 3)["state"] == "running"
    assert api.get(f"{client.path}series/").json()["t_s"] == [1, 2, 3]
    assert f'<a href="{urlsplit(page).path}">' in api.page("/").text
    assert api.page(page).status_code == 200
    assert len(api.get("live-runs/", experiment="study", unfinished=True).json()["results"]) == 1

    (run,) = client.finish(LOG, start=FIRST_REPORT + 3)["runs"]
    assert (run["variant"], run["labels"], run["batch"]) == ("a", {"nodes": "2"}, "night")
    assert (run["workload"], run["options"]["tables"], run["complete"]) == ("oltp_read_write", "4", True)
    assert [finding["kind"] for finding in run["findings"]] == ["stall"]
    # The bound is the time that a request takes here, not the hour between the clocks.
    assert 0 <= datetime.fromisoformat(run["started_at"]).timestamp() + 0.002 - client.zero_s < 4
    assert api.get("live-runs/", unfinished=True).json()["results"] == []
    sweep_when_due()
    assert not Piece.objects.exists()
    assert api.page(page).headers["Location"] == f"/runs/{run['id']}/"


def test_no_password_is_stored(api):
    client = Client(api)
    client.report(["connecting to mysql://bench:planted@db1"])
    shown = [api.get(path).content for path in (client.path, f"{client.path}series/")]
    assert "planted" not in str([shown, list(LiveRun.objects.values()), list(Piece.objects.values("text"))])
    assert "--mysql-password=***" in client.finish(LOG)["runs"][0]["command_line"]


def test_repeated_requests_add_nothing_and_a_gap_is_asked_for_again(api):
    client = Client(api)
    again = client.post("live-runs/", client.fields)
    assert (client.announced.status_code, again.status_code, LiveRun.objects.count()) == (201, 200, 1)
    client.report(LOG, stop=20)
    assert client.report(LOG, start=10, stop=25)["lines"] == 25
    after_gap = client.finish(LOG, start=30)
    assert (after_gap["lines"], after_gap["state"]) == (25, "running")
    (run,) = client.finish(LOG, start=25)["runs"]
    assert (run["intervals"], run["warnings"]) == (30, [])
    assert client.finish(LOG)["runs"] == [run]


def test_a_vanished_client_leaves_a_partial_run_that_it_can_still_complete(api):
    client = Client(api)
    client.report(LOG, stop=FIRST_REPORT + 10)
    sweep_when_due()
    assert api.get(client.path).json()["state"] == "running"  # it may have been the server that was away
    sweep_when_due()
    (partial,) = api.get(client.path).json()["runs"]
    assert (partial["intervals"], partial["complete"], partial["error"]) == (10, False, None)
    assert "stopped reporting" in partial["warnings"][0]
    sweep_when_due()

    (whole,) = client.finish(LOG, start=FIRST_REPORT + 10)["runs"]
    assert (whole["id"], whole["intervals"], whole["complete"]) == (partial["id"], 30, True)
    assert len(api.get("runs/").json()["results"]) == 1


@pytest.mark.parametrize(
    ("ending", "exit_code", "complete", "error"),
    [
        ("exited", 0, True, None),
        ("interrupted", 130, False, None),
        ("exited", 3, False, "The command exited with code 3."),
    ],
)
def test_only_its_exit_shows_whether_a_script_came_to_its_end(api, ending, exit_code, complete, error):
    client = Client(api, "./bench --note '[ 1s ] thds: 8 tps: 1.00'", tool_version="2.1")
    lines = ["warming up, 3 tables", "time,p95_ms,qps", "1,2.5,100", "checkpoint", "2,2.5,300", "done"]
    (run,) = client.finish(lines, exit_code, ending, first_report=2)["runs"]
    assert (run["tool"], run["tool_version"], run["complete"], run["error"]) == (
        "script",
        "2.1",
        complete,
        error,
    )
    assert (run["throughput"], run["throughput_unit"]) == (200, "qps")


def test_a_pgbench_run_that_is_cut_short_is_one_run_with_its_clients(api):
    lines = ["starting vacuum...end.", "pgbench (15.4)", "progress: 1.0 s, 50.0 tps, lat 2.3 ms stddev 1.2"]
    (run,) = Client(api, "/usr/bin/pgbench -c 8 -P 1").finish(lines, 130, "interrupted")["runs"]
    assert (run["concurrency"], run["tool_version"], run["throughput"]) == (8, "15.4", 50)


def test_a_command_without_results_says_so_and_keeps_its_output(api):
    client = Client(api, "make")
    reply = client.finish(["no rule to make target"], 2)
    assert (reply["state"], reply["runs"]) == ("failed", [])
    assert "no `time,rate` line" in reply["problem"]
    sweep_when_due()
    assert api.get(f"{client.path}series/").json()["last_lines"] == ["no rule to make target"]


def test_output_beyond_the_limit_is_dropped_and_the_run_says_so(api, settings):
    client = Client(api)
    client.report(LOG, stop=FIRST_REPORT + 10)
    settings.BENCHHUB_MAX_UPLOAD_MB = 0
    (run,) = client.finish(LOG, start=FIRST_REPORT + 10)["runs"]
    assert (run["intervals"], run["complete"]) == (10, False)
    assert "limit" in run["warnings"][0]


def read_afresh(source, **variables):
    note_variables(source.pk, timezone.now(), variables)
    Source.objects.filter(pk=source.pk).update(variables_read_at=timezone.now())
    add_readings([SourceReading(source.pk, time.time() + 0.01, 1, {"cpu.count": 8, "mem.MemTotal": 2**36})])


def counting(monkeypatch, *readings):
    """A server that gives these calls of one statement, or raises these errors, in turn."""
    left = list(readings)

    def read(_):
        if isinstance(calls := left.pop(0), Exception):
            raise calls
        counts = Counts({"1": StatementTally(calls, 2 * calls, "")})
        return Statistics(counts, "mysql", {"1": "SELECT `pin` FROM `users`"})

    monkeypatch.setattr(Probe, "read_statements", read)


@pytest.mark.parametrize(
    ("readings", "is_over", "hint"),
    [
        ([NotCounted("performance_schema is off.")], False, "performance_schema is off."),
        ([10, PollFailed("timeout", "planted")], False, "they could not be read (timeout)."),
        ([10, 30], True, "they were not read in time."),
    ],
)
def test_a_run_goes_on_without_its_statements(api, monkeypatch, readings, is_over, hint):
    counting(monkeypatch, *readings)
    read_afresh(database(Host.objects.create(name="db1"), "3306"))
    reply = Client(api, hosts=["db1"]).finish(LOG, is_over=is_over)
    assert reply["hint"] == f"Statements of db1 are not kept: {hint}"
    assert reply["runs"][0]["server_statements"] == []


def test_statements_stay_with_the_run_and_viewers_see_their_outline(api, monkeypatch):
    counting(monkeypatch, 10, 30)
    read_afresh(database(Host.objects.create(name="db1"), "3306"))
    client = Client(api, hosts=["db1"])
    client.zero_s = time.time() + 5
    (run,) = client.finish(LOG)["runs"]
    reimport_all()
    path, viewer = f"runs/{run['id']}/", Api.with_role("viewer")
    kept = {"sql": "SELECT pin FROM users", "calls": 20, "time_ms": 40}
    assert api.get(path).json()["server_statements"] == [kept]
    assert viewer.get(path).json()["server_statements"] == [kept | {"sql": "SELECT … FROM users"}]
    assert "SELECT … FROM users" in viewer.page(f"/{path}").text
    assert not StatementCount.objects.exists()


def test_it_waits_for_fresh_variables_and_records_them_with_the_hardware(api, monkeypatch):
    counting(monkeypatch, 0, 0)
    host = Host.objects.create(name="db1")
    proc, mysql = machine(host), database(host, "3306")
    read_afresh(mysql, sync_binlog="1")
    client = Client(api, hosts=["db1", "db2"])
    assert client.announced.json()["warnings"] == ["There is no host db2, so it has no telemetry."]
    read_afresh(proc, **{"cpu.model": "Xeon  E5"})
    assert not api.get(client.path).json()["ready"]
    read_afresh(mysql, sync_binlog="100")
    assert api.get(client.path).json()["ready"]
    client.report()
    read_afresh(mysql, sync_binlog="0")  # for the next run of a sweep

    (run,) = client.finish(LOG)["runs"]
    assert (run["hosts"], run["options"]["hardware"]) == (["db1", "db2"], "8 CPUs (Xeon E5), 64 GiB")
    assert api.get(f"runs/{run['id']}/configuration/").json()["sync_binlog"] == "100"


def test_hosts_are_polled_fast_only_while_the_client_reports(api):
    host = Host.objects.create(name="db1")
    client = Client(api, hosts=["db1"])
    assert host.pk in fast_polled_hosts()
    FastPolling.objects.update(until=timezone.now() - timedelta(seconds=1))
    assert not fast_polled_hosts()
    client.report()
    assert api.post("hosts/db1/samples/", {"interval_s": 10, "samples": [sample()]}).json()["hurry"]


def sample():
    return {"t": time.time(), "metrics": {"load.1m": 1}}


def test_a_run_that_is_sent_later_gets_neither_fast_polling_nor_todays_variables(api):
    mysql = database(Host.objects.create(name="db1"), "3306")
    client = Client(api, hosts=["db1"], is_over=True)
    read_afresh(mysql, sync_binlog="1")
    (run,) = client.finish(LOG, is_over=True)["runs"]
    assert "sync_binlog" not in api.get(f"runs/{run['id']}/configuration/").json()
    assert not fast_polled_hosts()


def test_only_an_uploader_with_the_key_adds_output(api):
    assert Client(Api.with_role("viewer")).announced.status_code == 403
    client = Client(Api.with_role("uploader"))
    assert client.key not in api.get(client.path).content.decode()
    client.key = str(uuid.uuid4())
    assert client.post(f"{client.path}output/", {}).status_code == 403


@pytest.mark.parametrize("lines", [[["now", "x"]], [[1e300, "x"]], [[1]], "text", [[1, "x"]] * 5001])
def test_malformed_lines_are_refused(api, lines):
    client = Client(api)
    reply = client.post(f"{client.path}output/", {"lines": lines})
    assert (reply.status_code, reply.json()["fields"]) == (400, ["lines"])


def test_odd_text_costs_no_interval(api):
    odd = ["\0\ud800", "a\nb\rc\u2028d", "x" * 20_000, "\x01\x08" * 4000, "\x1b[31mred"]
    (run,) = Client(api).finish([*LOG[:FIRST_REPORT], *odd, *LOG[FIRST_REPORT:]])["runs"]
    assert run["intervals"] == 30


def test_a_script_that_has_a_hosts_former_name_still_gets_it_polled_fast(api):
    host = Host.objects.create(name="db1")
    machine(host)
    api.patch("hosts/db1/", {"name": "primary"})
    client = Client(api, hosts=["db1"])
    assert (client.announced.json()["warnings"], list(fast_polled_hosts())) == ([], [host.pk])
