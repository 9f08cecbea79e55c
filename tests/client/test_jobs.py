"""Which real processes are ended with a job, and which never are."""

import os
import signal
import subprocess
from contextlib import ExitStack

import pytest

from apps.client.running import jobs
from apps.client.running.jobs import CommandJob, end_abandoned_jobs, guarded_job
from apps.client.running.process_table import process_with


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts a script, and returns once it has printed a line."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with ExitStack() as stack:

        def start_one(script="echo; exec sleep 600", **options):
            process = stack.enter_context(
                subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE, **options)
            )
            stack.callback(process.kill)
            process.stdout.readline()
            return process

        yield start_one


@pytest.fixture
def abandoned(tmp_path):
    path = tmp_path / f"benchhub/jobs/{os.getsid(0)}-mark.job"
    path.parent.mkdir(parents=True)
    path.touch()
    return path


def test_a_process_that_ignores_the_request_is_killed_and_a_server_is_spared(start, monkeypatch):
    monkeypatch.setattr(jobs, "END_WITHIN_S", 0.1)
    with guarded_job() as job:
        deaf = start("trap '' TERM; echo; exec sleep 600", env=job.environment)
        server, stranger = start(env=job.environment, start_new_session=True), start()
        job.end()
    assert (deaf.wait(), server.poll(), stranger.poll()) == (-signal.SIGKILL, None, None)


def test_neither_a_job_in_progress_nor_what_a_finished_one_left_is_abandoned(start):
    with guarded_job() as finished:
        left = start(env=finished.environment)
    with guarded_job() as job:
        running = start(env=job.environment)
        assert end_abandoned_jobs(pytest.fail) == []
    assert (left.poll(), running.poll()) == (None, None)


def test_a_noted_process_is_ended_but_not_another_that_has_its_id(start, abandoned):
    own, heir = start(), start()
    CommandJob(abandoned).note([process_with(own.pid)])
    boot, pid, start_ticks = process_with(heir.pid).identity.split("/")
    with abandoned.open("a") as file:
        file.write(f"{boot}/{pid}/{int(start_ticks) - 1}\nearlier-boot/{pid}/{start_ticks}\n")
    assert end_abandoned_jobs(print) == []
    assert (own.wait(), heir.poll(), abandoned.exists()) == (-signal.SIGTERM, None, False)
