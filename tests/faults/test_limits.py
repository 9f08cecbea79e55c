"""Each limit at its real size, against a real server: the refusal names it, within caps on memory and CPU."""

import gzip
import io
import re
import time
import zipfile
from pathlib import Path

import psutil
import pytest
import zstandard

from tests.support.installation import Installation
from tests.support.logs import rates, sysbench_log

MIB = 2**20
MAX_MEMORY_MB = 600
MAX_CPU_S = 60  # a compressed stream shows its size only by being unpacked, up to the limit
LOG = sysbench_log(rates(100)).encode()


def zipped(members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return packed.getvalue()


def nested(depth):
    return zipped([("inner.zip", nested(depth - 1))]) if depth else LOG


def upload(content, **fields):
    def send(api):
        reply = api.post("uploads/", params={"wait": 60, **fields}, content=content())
        if reply.status_code == 202:  # on a crowded machine
            reply = api.get(reply.headers["Location"], params={"wait": 60})
            reply.status_code = 422 if reply.json()["status"] == "failed" else reply.status_code
        return reply

    return send


def push(samples, metrics):
    def send(api):
        api.post("hosts/", json={"name": "db1"})
        values = {f"m{number}": 1 for number in range(metrics)}
        body = [{"t": time.time() - ago, "metrics": values} for ago in range(samples)]
        return api.post("hosts/db1/samples/", json={"interval_s": 1, "samples": body})

    return send


def sign_in_often(api):
    address = api.base_url.join("/sign-in/")
    api.get(address)
    form = {"username": "a", "password": "b", "csrfmiddlewaretoken": api.cookies["benchhub_csrf"]}
    return [api.post(address, data=form) for _ in range(11)][-1]


def too_many_runs():
    rows = (f"v{number},8,100\n" for number in range(50_001))
    return "variant,threads,tps\n" + "".join(rows)


def five_gibibytes():
    """Logs that shrink 100 times, so that it is their size and not their ratio that is refused."""
    block = sysbench_log(rates(100, seconds=300)).encode()
    frame = zstandard.compress(block * (MIB // len(block)), 1)
    return frame * 5300


CASES = {
    "size": (upload(lambda: (bytes(MIB) for _ in range(600))), 413, "512 MiB"),
    "expansion": (upload(lambda: gzip.compress(b"0\n" * MIB) * 2500), 422, "500 times"),
    "unpacked size": (upload(five_gibibytes), 422, "4 GiB"),
    "line length": (upload(lambda: b"a" * 100 * MIB), 422, "16 MiB"),
    "files": (upload(lambda: zipped((f"{number}.txt", "a") for number in range(200_000))), 422, "20,000"),
    "nesting": (upload(lambda: nested(50)), 422, "3"),
    "runs": (upload(too_many_runs), 422, "50,000"),
    "columns": (upload(lambda: "threads" + ",tps" * 20_000 + ("\n8" + ",100" * 20_000) * 50), 422, "2,000"),
    "labels": (upload(lambda: LOG, label=[f"k{number}=v" for number in range(65)]), 400, "64"),
    "points": (lambda api: api.get("hosts/db1/series/?metric=a&points=999999999"), 400, "20000"),
    "metrics": (push(1, 20_000), 400, "2,?000"),
    "samples": (push(5000, 1), 400, "500"),
    "body": (lambda api: api.post("hosts/", json={"name": "a" * 50 * MIB}), 413, "2.5 MB"),
    "sign-in rate": (sign_in_often, 429, "Too many"),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("limits"))
    with installation.serving() as serve, installation.api() as api:
        api.post("hosts/", json={"name": "db1"})
        assert upload(lambda: LOG)(api).status_code == 201
        yield psutil.Process(serve.pid).children(recursive=True), api


def peak_mb(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


@pytest.mark.parametrize("name", CASES)
def test_past_the_limit(server, name):
    (processes, api), (send, status, named) = server, CASES[name]
    for process in processes:
        Path(f"/proc/{process.pid}/clear_refs").write_text("5")  # starts the peak afresh
    before_s = sum(sum(process.cpu_times()[:2]) for process in processes)
    reply = send(api)
    cpu_s = sum(sum(process.cpu_times()[:2]) for process in processes) - before_s
    memory_mb = max(map(peak_mb, processes))
    print(f"{name}: {cpu_s:.1f} s of CPU, {memory_mb:.0f} MB")
    assert (reply.status_code, bool(re.search(named, reply.text))) == (status, True), reply.text
    assert cpu_s < MAX_CPU_S
    assert memory_mb < MAX_MEMORY_MB
