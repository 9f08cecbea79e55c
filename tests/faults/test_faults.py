"""Each fault strikes while uploads, windows and polls are flowing. `make faults` runs them."""

import sys
import time
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.faults.site import kill
from tests.support.logs import rates, sysbench_log
from tests.support.programs import eventually, running

OUTAGE_S = 15
on_postgresql = pytest.mark.parametrize("deployment", ["postgresql"])

REPEAT_EVERY_TASK = """
import time
from benchhub.cli.installation import open_installation
open_installation()
from apps.downtime.tasks import sweep
from apps.runs.models import Upload
from apps.runs.tasks import import_upload
from apps.telemetry.tasks import compact, poll_sources
while True:
    for number in 2 * list(Upload.objects.order_by("-id").values_list("id", flat=True)[:2]):
        import_upload.delay(number)
    for task in (sweep, compact, poll_sources):
        task.delay()
    print("sent", flush=True)
    time.sleep(0.3)
"""


def health(site):
    return httpx.get(f"{site.installation.url}/healthz", timeout=60)


@pytest.mark.parametrize("victim", ["worker", "beat", "web"])
def test_a_killed_process(site, traffic, victim):
    traffic.await_an_import_under_way()
    kill(site.processes(victim))
    traffic.check_recovery()


def test_all_processes_killed_at_once(site, traffic):
    traffic.await_an_import_under_way()
    kill([site.serve, *site.processes()])
    site.running["serve"].close()
    site.start_serving()
    traffic.check_recovery()


@on_postgresql
def test_redis_restarted_empty(site, traffic):
    site.running["redis"].close()
    traffic.await_more_uploads()
    time.sleep(OUTAGE_S)
    site.start_redis()
    traffic.check_recovery()


@on_postgresql
@pytest.mark.parametrize("ending", ["stopped", "killed"])
def test_postgresql_restarted(site, traffic, ending):
    traffic.await_an_import_under_way()
    if ending == "killed":
        postmaster = psutil.Process(site.postmaster.pid)
        kill([postmaster, *postmaster.children()])
    site.running["postgres"].close()
    time.sleep(OUTAGE_S)
    assert health(site).json() == {"status": "failing", "detail": "The database does not answer."}
    site.start_postgres()
    traffic.check_recovery()


@pytest.mark.parametrize("own_disk", [True], ids=[""])
def test_a_full_disk(site, traffic):
    with site.disk_filled() as top_up:
        eventually(lambda: top_up() or traffic.refused[503] > 10, "requests to be refused")
        for _ in range(OUTAGE_S * 5):
            top_up()
            time.sleep(0.2)
    if site.postgres and site.postmaster.poll() is not None:
        site.running["postgres"].close()
        site.start_postgres()  # it ends when it cannot write its log, and its own supervisor would do this
    traffic.check_recovery()


def test_two_workers_and_two_beats_given_every_task_again(site, traffic):
    installation, log = site.installation, site.folder / "repeats.log"
    with (
        installation.process("worker"),
        installation.process("beat"),
        running([sys.executable, "-c", REPEAT_EVERY_TASK], log, env=installation.environment),
    ):
        eventually(lambda: "benchhub_pollers 2.0" in site.api.get(f"{installation.url}/metrics").text)
        sent = log.read_text().count("sent")
        eventually(lambda: log.read_text().count("sent") > sent + 50, "the repeats")
        traffic.check_recovery()
    times = traffic.read("hosts/database/series/", metric="mysql.queries_per_s")["t"]
    assert len(times) <= times[-1] - times[0] + 3


def test_a_file_that_kills_the_worker_reading_it(site, traffic):
    log = sysbench_log(rates(100, seconds=400_000))
    upload = site.api.post("uploads/", params={"wait": 0}, content=log).json()["id"]
    killed, deadline = set(), time.monotonic() + 300
    # As the kernel would end a process that runs out of memory on it.
    while (reply := traffic.read(f"uploads/{upload}/"))["status"] in ("queued", "importing"):
        assert time.monotonic() < deadline
        for _ in range(20):
            for process in site.processes("imports"):
                with suppress(psutil.Error, FileNotFoundError):
                    if any(
                        file.position > len(log) / 10 and "-import-" in file.path
                        for file in process.open_files()
                    ):
                        process.kill()
                        killed.add(process.pid)
            time.sleep(0.02)
    assert (reply["status"], len(killed), "stopped 3 times" in reply["detail"]) == ("failed", 3, True)
    traffic.check_recovery()


def test_a_worker_that_lives_but_is_stuck(site, traffic):
    eventually(lambda: set(health(site).json()["parts"].values()) == {"ok"}, "every pulse")
    pool = site.processes("imports")[1:]
    try:
        for process in pool:
            process.suspend()
        eventually(lambda: health(site).status_code == 503, "the alarm")
        assert health(site).json()["parts"] == {
            "beat": "ok",
            "imports": "stuck",
            "polls": "ok",
            "outbound": "ok",
        }
        assert (
            "The import worker has carried out no task"
            in site.api.get(f"{site.installation.url}/status/").text
        )
    finally:
        for process in pool:
            process.resume()
    traffic.check_recovery()
