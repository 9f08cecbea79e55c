"""POST uploads/: what is accepted, and what each reply means."""

import gzip
import io
import random

import pytest

from apps.runs.api import waiting
from apps.runs.importing.importer import import_upload
from apps.runs.models import Experiment, IncomingChunk, KeptFile, Run, Upload
from apps.runs.storage import incoming, kept
from tests.support.logs import REAL_PGBENCH, rates, sysbench_log

LOG = sysbench_log(rates(1000, stalls=[(20, 25)]), threads=16)


def post_raw(api, body, query="", content_type="application/x-www-form-urlencoded", **options):
    return api.client.generic("POST", f"/api/v1/uploads/?{query}", body, content_type, **options)


def test_an_upload_replies_with_its_analysed_run(api):
    fields = {
        "variant": "O_DIRECT",
        "workload": "oltp",
        "label": ["nodes=4", "url=a=b"],
        "host": ["db2", "db1"],
    }
    run = api.add_run(LOG, **fields, batch="job-7", started_at="2026-03-01T23:00:00+01:00")

    expected = {
        "url": f"http://testserver/runs/{run['id']}/",
        "experiment": "study",
        "variant": "O_DIRECT",
        "workload": "oltp",
        "tool": "sysbench",
        "concurrency": 16,
        "labels": {"nodes": "4", "url": "a=b"},
        "hosts": ["db1", "db2"],
        "batch": "job-7",
        "started_at": "2026-03-01T22:00:00Z",
        "complete": True,
        "throughput_unit": "tps",
        "intervals": 60,
        "warnings": [],
    }
    assert {name: run[name] for name in expected} == expected
    assert f"({run['throughput']:.2f} per sec.)" in LOG
    assert [(f["kind"], f["start_s"], f["end_s"], f["depth"]) for f in run["findings"]] == [
        ("stall", 20, 25, 1)
    ]
    assert api.get(f"runs/{run['id']}/").json() == run


@pytest.mark.parametrize(
    "content_type", ["application/x-www-form-urlencoded", "text/plain", "application/json", ""]
)
def test_the_raw_body_is_the_file_whatever_its_content_type(api, content_type):
    reply = post_raw(api, LOG, "filename=galera_16.txt", content_type)
    assert reply.status_code == 201
    assert [(run["experiment"], run["variant"]) for run in reply.json()["runs"]] == [("unsorted", "galera")]


def test_fields_may_come_in_the_form(api):
    reply = api.client.post(
        "/api/v1/uploads/?label=a=1", {"file": io.BytesIO(LOG.encode()), "variant": "v", "label": "b=2"}
    )
    assert [(run["variant"], run["labels"]) for run in reply.json()["runs"]] == [("v", {"a": "1", "b": "2"})]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (random.Random(0).randbytes(4000), "binary"),
        (b"Dear diary,\nnothing.\n", "not recognised"),
    ],
    ids=["empty", "binary", "prose"],
)
def test_an_unreadable_file_gets_422_with_its_name_and_the_cause(api, content, cause):
    reply = api.upload({"night/oops.txt": content}, experiment="study")
    assert reply.status_code == 422
    assert reply.json()["detail"].startswith("night/oops.txt ")
    assert cause in reply.json()["detail"]
    assert (Run.objects.count(), Experiment.objects.count(), IncomingChunk.objects.count()) == (0, 0, 0)


def test_one_unreadable_file_does_not_lose_the_others(api):
    reply = api.upload({"a_16.txt": LOG, "b_16.txt": LOG.partition("\n\n")[0], "go.sh": "true\n"})
    assert (reply.status_code, len(reply.json()["runs"])) == (201, 1)
    assert [error["path"] for error in reply.json()["errors"]] == ["b_16.txt"]
    assert [kind["detail"] for kind in reply.json()["skipped"]] == ["1 shell script skipped: go.sh."]


def test_a_body_past_the_limit_is_refused_unread(api, settings):
    settings.BENCHHUB_MAX_UPLOAD_MB = 1
    reply = post_raw(api, b"x" * (2**20 + 1))
    assert (reply.status_code, Upload.objects.count()) == (413, 0)
    assert "1 MiB" in reply.json()["detail"]
    assert len(reply.wsgi_request.environ["wsgi.input"]) == 2**20 + 1


def test_a_body_that_is_cut_short_is_not_taken_for_a_shorter_log(api):
    reply = post_raw(api, LOG, **{"wsgi.input": io.BytesIO(LOG[:2000].encode())})
    assert (reply.status_code, Upload.objects.count()) == (400, 0)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("varient", "x"),
        ("experiment", "../x"),
        ("concurrency", "0"),
        ("label", "no-equals"),
        ("label", ["a=1", "a=2"]),
        ("started_at", "2026-03-01T22:00:00"),
        ("wait", "61"),
        ("wait", "nan"),
        ("pattern", "{unclosed"),
        ("variant", "a\0b"),
        ("variant", "x" * 201),
        ("variant", ["one", "two"]),
    ],
)
def test_a_bad_field_gets_400_that_names_it(api, field, value):
    reply = api.upload({"a.txt": LOG}, **{field: value})
    assert reply.status_code == 400
    assert reply.json()["detail"].startswith(f"{field}: ")
    assert not Upload.objects.exists()


def test_a_dry_run_counts_cells_and_holes_and_stores_nothing(api):
    files = {
        f"{variant}/oltp_{threads}.{repeat}.txt": sysbench_log(rates(100, seed=f"{variant}{repeat}"), threads)
        for variant, threads, repeat in [("a", 8, 1), ("a", 8, 2), ("a", 16, 1), ("b", 8, 1)]
    }
    reply = api.upload(files, pattern="{variant}/{workload}_{concurrency}.{repeat}.txt", dry_run="true")
    coverage = reply.json()["coverage"]
    assert (reply.status_code, reply.json()["added"]) == (200, 4)
    assert [(c["variant"], c["concurrency"], c["runs"]) for c in coverage["cells"]] == [
        ("a", 8, 2),
        ("a", 16, 1),
        ("b", 8, 1),
    ]
    assert coverage["holes"] == [{"variant": "b", "workload": "oltp", "concurrency": 16}]
    assert (Run.objects.count(), Experiment.objects.count(), KeptFile.objects.count()) == (0, 0, 0)


def test_an_ambiguous_table_names_the_field_that_settles_it(api):
    table = {"results.csv": "variant,threads,score\na,8,10\nb,8,12\n"}
    refused = api.upload(table).json()
    assert refused["errors"][0]["field"] in ("measure", "better")
    assert refused["tables"][0]["columns"] == ["variant", "threads", "score"]
    runs = api.add_runs(table, measure="score", better="lower", unit="points")
    assert runs[1]["measures"] == {"score": {"value": 12, "unit": "points", "lower_is_better": True}}


def test_a_waiting_upload_is_encrypted_and_can_be_followed(api, no_worker):
    secret_log = sysbench_log(rates(100), command="sysbench --mysql-password=hunter2 oltp_read_only run")
    reply = api.upload({"a.txt": secret_log}, wait=0)
    assert (reply.status_code, reply.json()["status"]) == (202, "queued")
    assert not bytes(IncomingChunk.objects.get().data).startswith(b"\x28\xb5\x2f\xfd")  # zstd's magic number

    import_upload(reply.json()["id"])
    (run,) = api.client.get(reply["Location"]).json()["runs"]
    raw = b"".join(api.page(f"/runs/{run['id']}/files/{KeptFile.objects.get().pk}/").streaming_content)
    assert raw.decode() == secret_log.replace("hunter2", "***")
    assert "hunter2" not in str(run) + api.page(run["url"]).text
    assert not IncomingChunk.objects.exists()


def test_with_half_the_threads_waiting_the_reply_comes_at_once(api, no_worker, monkeypatch):
    monkeypatch.setattr(waiting, "waiting_slots", waiting.threading.BoundedSemaphore(0))
    monkeypatch.setattr(waiting.time, "sleep", lambda _: pytest.fail("The request waited"))
    assert api.upload({"a.txt": LOG}, wait=60).status_code == 202


def test_a_file_of_many_chunks_comes_back_whole(api, monkeypatch):
    monkeypatch.setattr(incoming, "CHUNK_BYTES", 1000)
    monkeypatch.setattr("apps.runs.api.upload_body._ToRows.chunk_size", 256)
    monkeypatch.setattr(kept, "CHUNK_BYTES", 1000)
    content = (REAL_PGBENCH / "blocking_8.txt").read_bytes()
    assert len(api.add_runs({"first_16.txt": gzip.compress(LOG.encode()), "blocking_8.txt": content})) == 4
    file = KeptFile.objects.get(path="blocking_8.txt")
    assert file.chunks.count() > 1
    assert b"".join(kept.blocks_of(file)) == content


def test_a_configuration_file_belongs_to_the_runs_beside_and_below_it(api):
    files = {
        "s/my.cnf": "[mysqld]\nsync_binlog = 1\nport = 3306\n",
        "s/fast/my.cnf": "[mysqld]\nsync_binlog = 0\n",
        "s/fast/a_16.txt": LOG,
        "s/b_8.txt": sysbench_log(rates(100)),
    }
    settings = [api.get(f"runs/{run['id']}/configuration/").json() for run in api.add_runs(files)]
    assert settings == [{"port": "3306", "sync_binlog": "0"}, {"port": "3306", "sync_binlog": "1"}]
