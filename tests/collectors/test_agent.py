import json
import signal
import socket
import time

import psutil
import pytest

from apps.client.agent_sender import SampleSender
from apps.client.agent_spool import MAX_BATCH_SAMPLES, SampleSpool, SpoolError, locked_spool
from apps.client.api import Api
from tests.collectors.polling import listener
from tests.support.installation import BENCHHUB
from tests.support.programs import eventually, running


def sample(t):
    return {"t": t, "metrics": {"load.1m": 1}}


def drained(spool):
    batches = []
    while batch := spool.oldest():
        batches.append([each["t"] for each in batch.samples])
        spool.remove(batch)
    return batches


def spooled_times(folder):
    lines = [line for path in folder.glob("*.jsonl") for line in path.read_text().splitlines(keepends=True)]
    return [json.loads(line)[1]["t"] for line in lines if line.endswith("\n")]


def test_the_spool_gives_samples_back_in_order_after_a_restart(tmp_path):
    spool = SampleSpool(tmp_path, 2**20)
    for t in range(MAX_BATCH_SAMPLES + 1):
        spool.add(1, sample(t))
    restarted = SampleSpool(tmp_path, 2**20)
    restarted.add(1, sample(999))
    assert drained(restarted) == [[*range(MAX_BATCH_SAMPLES)], [MAX_BATCH_SAMPLES], [999]]
    assert list(tmp_path.iterdir()) == []


def test_a_sample_added_during_a_delivery_is_kept(tmp_path):
    spool = SampleSpool(tmp_path, 2**20)
    spool.add(1, sample(1))
    batch = spool.oldest()
    spool.add(1, sample(2))
    spool.remove(batch)
    assert drained(spool) == [[2]]


def test_a_full_spool_drops_the_oldest_and_says_so_once(tmp_path, caplog):
    spool = SampleSpool(tmp_path, 20_000)
    for t in range(2000):
        spool.add(1, sample(t))
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 20_000
    assert [t for batch in drained(spool) for t in batch] == [*range(1600, 2000)]
    assert len(caplog.records) == 1


def test_a_line_cut_short_loses_only_itself(tmp_path):
    SampleSpool(tmp_path, 2**20).add(1, sample(1))
    (path,) = tmp_path.iterdir()
    path.write_text(path.read_text() + '[1,{"t":2,"met')
    assert drained(SampleSpool(tmp_path, 2**20)) == [[1]]


def test_two_agents_do_not_share_a_spool(tmp_path):
    with (
        locked_spool(tmp_path, 1),
        pytest.raises(SpoolError, match="Another agent"),
        locked_spool(tmp_path, 1),
    ):
        pytest.fail("It was let in")


def test_a_sample_on_its_way_to_a_hanging_server_survives_a_stop(tmp_path, caplog):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        api = Api(f"http://127.0.0.1:{silent.getsockname()[1]}", "token")
        with SampleSender(api, "db1", 1, SampleSpool(tmp_path, 2**20)) as courier:
            time.sleep(0.05)
            courier.submit(1, sample(1))
            connection, _ = silent.accept()
            courier.submit(1, sample(2))
        assert sorted(spooled_times(tmp_path)) == [1, 2]
        connection.close()
    # The thread outlives the stop, and would otherwise write this into the next test's log.
    eventually(lambda: "Keeping samples for later" in caplog.text)
    assert sorted(spooled_times(tmp_path)) == [1, 2]


def test_samples_that_can_never_be_accepted_do_not_hold_up_the_rest(tmp_path, caplog):
    def refuse(connection):
        while not connection.recv(65536).endswith(b"}]}"):
            pass
        connection.sendall(b'HTTP/1.1 400 No\r\nContent-Length: 20\r\n\r\n{"detail": "Ahead."}')

    spool = SampleSpool(tmp_path, 2**20)
    spool.add(1, sample(1))
    with listener(refuse) as port, SampleSender(Api(f"http://127.0.0.1:{port}", "token"), "db1", 1, spool):
        eventually(lambda: not any(tmp_path.iterdir()))
    assert caplog.messages == ["Dropping samples that the server refuses. Ahead."]


def test_without_a_token_it_says_what_to_set(installation):
    done = installation.command("agent", "--host", "db1", BENCHHUB_TOKEN="")
    assert (done.returncode, "Set BENCHHUB_TOKEN" in done.stderr) == (2, True)


@pytest.mark.slow
def test_what_it_read_during_an_outage_reaches_the_server_after_its_own_restart(installation, tmp_path):
    def agent():
        command = [BENCHHUB, "agent", "--host", "db1", "--interval", "1", "--spool", spool]
        return running(command, log, env=installation.environment | {"BENCHHUB_TOKEN": token})

    def stored():
        return api.get("hosts/db1/series/", params={"metric": ["mem.MemTotal", "cpu.busy_pct"]}).json()

    spool, log, token = tmp_path / "spool", tmp_path / "agent.log", installation.token()
    with agent() as process:
        eventually(lambda: len(spooled_times(spool)) >= 2, "samples in the spool")
        process.send_signal(signal.SIGKILL)
    waiting = spooled_times(spool)
    with installation.serving(), installation.api(token) as api:
        assert api.post("hosts/", json={"name": "db1"}).status_code == 201
        with agent() as process:
            eventually(
                lambda: (
                    len(stored()["t"]) >= len(waiting) + 2
                    and stored()["series"]["cpu.busy_pct"][-1] is not None
                )
            )
        series = stored()
    assert process.returncode == 0
    totals = dict(zip(series["t"], series["series"]["mem.MemTotal"], strict=True))
    assert [totals[t] for t in waiting] == [psutil.virtual_memory().total] * len(waiting)
    assert not set(waiting) & set(spooled_times(spool))
    assert "Keeping samples for later" in log.read_text()
    assert token not in log.read_text()
