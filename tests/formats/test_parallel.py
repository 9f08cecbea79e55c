"""Work that is spread over processes gives what a plain loop gives, and leaves no process behind."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path

import psutil
import pytest

from apps.formats import parallel
from apps.formats.files.documents import Document
from apps.formats.options import ReadOptions
from apps.formats.parallel import SERIAL, ForkPool
from apps.recordings.files import read_with_telemetry
from tests.recordings.reading import LOG, sample, written
from tests.support.programs import eventually

FIXTURES = Path(__file__).parents[1] / "fixtures"
PARENT = os.getpid()


@pytest.fixture(autouse=True)
def forking_at_once(monkeypatch):
    monkeypatch.setattr(parallel, "FORK_AFTER_S", 0)
    before = psutil.Process().children()
    yield
    assert psutil.Process().children() == before


def test_results_come_in_order_from_other_processes():
    done = []
    results = ForkPool(2).map(lambda item: (item, os.getpid()), range(200), lambda item, _: done.append(item))
    items, pids = zip(*results, strict=True)
    assert list(items) == sorted(done) == list(range(200))
    assert len(set(pids) - {PARENT}) == 2


def test_an_error_is_raised_as_in_a_plain_loop():
    with pytest.raises(ZeroDivisionError):
        ForkPool(2).map(lambda item: 1 / (item - 3), range(6))


@pytest.mark.parametrize(
    "mishap", [lambda: os.kill(os.getpid(), signal.SIGKILL), lambda: lambda: "no pickle"]
)
def test_what_a_process_fails_to_deliver_is_done_again(mishap):
    def work(item):
        return mishap() if item % 2 and os.getpid() != PARENT else item

    assert ForkPool(2).map(work, range(9)) == list(range(9))


def test_without_room_for_a_process_the_work_is_still_done(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert ForkPool(2).map(str, range(3)) == ["0", "1", "2"]


def test_work_is_done_beside_this_process_and_again_here_if_it_fails():
    here = []
    assert ForkPool(2).beside(os.getpid, lambda: here.append(os.getpid())) != PARENT
    assert here == [PARENT]
    assert SERIAL.beside(os.getpid, list) == PARENT
    with pytest.raises(ZeroDivisionError):
        ForkPool(2).beside(lambda: 1 / 0, list)


def test_stopping_ends_processes_that_are_still_at_work():
    def stop():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ForkPool(2, on_wait=stop).map(time.sleep, [3600] * 3)


def test_the_processes_end_when_their_parent_is_killed():
    script = "import time, apps.formats.parallel as p; p.ForkPool(2).map(time.sleep, [0.1, 3600, 3600])"
    with subprocess.Popen([sys.executable, "-c", script]) as parent:
        try:
            eventually(lambda: len(psutil.Process(parent.pid).children()) == 2, "two processes")
            children = psutil.Process(parent.pid).children()
        finally:
            parent.kill()

    def has_ended(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(lambda: all(map(has_ended, children)), "their end")


def test_every_kind_of_file_reads_the_same_in_a_pool(tmp_path):
    monitors = {f"{name}.txt": sample(name) for name in ("vmstat", "iostat-t", "meminfo")}
    snapshot = "".join(sample("vmstat").splitlines(keepends=True)[:3])
    documents = written(tmp_path, {"run.txt": LOG, "once.txt": snapshot, **monitors}) + [
        Document(f"tools/{path.relative_to(FIXTURES)}", path)
        for folder in FIXTURES.iterdir()
        if folder.name not in ("installations", "upgrades", "tables")
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    ]

    def read(pool):
        reading, telemetry = read_with_telemetry(documents, ReadOptions(), pool=pool)
        assert len(reading.runs) > 20
        assert "monitor-snapshot" in [kind.kind for kind in reading.skipped]
        recordings = [asdict(one) for one in telemetry.of_run(0)]
        return repr(([vars(run) for run in reading.runs], reading.problems, reading.skipped, recordings))

    assert read(ForkPool(2)) == read(SERIAL)
