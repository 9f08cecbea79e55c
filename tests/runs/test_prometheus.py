import time
from datetime import UTC, datetime

import pytest
from django.utils import timezone

from apps.collectors.model import PollFailed
from apps.collectors.prometheus import history
from apps.collectors.registry import open_probe, read_history
from apps.hosts.models import Host
from apps.runs.models import HistoryFetch
from apps.runs.tasks import sweep
from apps.telemetry.addresses import Address
from apps.telemetry.sources import add_source, change_source
from tests.collectors.polling import answering, failure_of
from tests.support.logs import rates, sysbench_log
from tests.support.prometheus import prometheus_server

NOW_S = round(time.time())
START_S = NOW_S - 900
LOG = sysbench_log(rates(1000, stalls=[(30, 34)]))
ODD_NAME = 'a"}|.*'


def exporter(instance, seconds, job="any", **metrics):
    """A name's labels follow it after two underscores each: `name__label__value`."""
    series = {}
    for key, value_at in {"up": lambda t: 1, **metrics}.items():
        name, *pairs = key.split("__")
        labels = dict(
            zip(pairs[::2], pairs[1::2], strict=True), job=job, instance=instance.replace('"', '\\"')
        )
        written = ",".join(f'{label}="{value}"' for label, value in labels.items())
        series[f"{name}{{{written}}}"] = [
            (START_S + t, value_at(t)) for t in seconds if value_at(t) is not None
        ]
    return series


def node(instance, seconds):
    return exporter(
        instance,
        seconds,
        node_memory_MemTotal_bytes=lambda t: 2**33,
        node_memory_Dirty_bytes=lambda t: 10_000 + t,
        node_cpu_seconds_total__cpu__0__mode__user=lambda t: 1000 + 0.75 * t,
        node_cpu_seconds_total__cpu__0__mode__idle=lambda t: 1000 + 0.25 * t,
        node_disk_written_bytes_total__device__sda=lambda t: 1e9 + 4e6 * t,
    )


def as_pmm_scrapes():
    """One exporter under three jobs, each with a part of its metrics. Only `up` and `mysql_up` are in all."""

    def job(name, every_s, **metrics):
        return exporter("pmm", range(-119, 4500, every_s), name, mysql_up=lambda t: 1, **metrics)

    commits = {"mysql_global_status_commands_total__command__commit": lambda t: 1e6 + 1000 * t}
    replica = {
        f"mysql_slave_status_{column}": lambda t, value=value: value
        for column, value in {
            "slave_io_running": 1,
            "slave_sql_running": 1,
            "seconds_behind_master": 7,
        }.items()
    }
    return (
        job("hr", 5, mysql_global_status_uptime=lambda t: 500 + t, **commits)
        | job("mr", 10, **replica)
        | job("lr", 60, mysql_binlog_size_bytes=lambda t: 1e9 + 300 * t)
    )


@pytest.fixture(scope="module")
def prometheus():
    """db1 has a gap at 40 s, and a database that refuses at 32 s. `live` is scraped all through the tests."""
    seconds = [t for t in range(-100, 200, 2) if not 40 < t < 50]
    database = exporter(
        "db1:9104",
        seconds,
        mysql_up=lambda t: int(t not in (32, 34)),
        scrape_duration_seconds=lambda t: 0.25,
        mysql_global_status_uptime=lambda t: None if t in (32, 34) else 500 + t,
        mysql_global_status_commands_total__command__commit=lambda t: (
            None if t in (32, 34) else 1e6 + 1000 * t
        ),
    )
    others = node("live:9100", range(600, 4500, 15)) | node("db10:9100", seconds) | node(ODD_NAME, seconds)
    with prometheus_server(node("db1:9100", seconds) | database | others | as_pmm_scrapes()) as server:
        yield server


def add_prometheus(url):
    return add_source(Host.objects.get_or_create(name="db1")[0], Address(url))


def add_run(api):
    return api.add_run(LOG, host="db1", started_at=datetime.fromtimestamp(START_S, UTC).isoformat())


def line(api, run, metric):
    (found,) = api.get(f"runs/{run['id']}/telemetry/series/", metric=metric, start_s=0, end_s=60).json()[
        "lines"
    ]
    return dict(zip(found["t_s"], found["values"], strict=True))


def test_a_poll_gives_the_newest_scrape_under_the_usual_names(prometheus):
    probe = open_probe(prometheus.url, {"target": "live", "timeout_s": "60"})
    metrics = probe.poll().metrics
    probe.close()

    assert (metrics["cpu.busy_pct"], metrics["disk.written_bytes_per_s"], metrics["mem.MemTotal"]) == (
        75,
        4e6,
        2**33,
    )


def test_an_exporter_that_several_jobs_scrape_gives_what_each_of_them_has(prometheus):
    probe = open_probe(prometheus.url, {"target": "pmm", "timeout_s": "60"})
    newest = probe.poll().metrics
    probe.close()
    (past,) = read_history(prometheus.url, {"target": "pmm"}, START_S, START_S + 100)

    wanted = {
        "mysql.commits_per_s": 1000,
        "mysql.binlog.written_bytes_per_s": 300,
        "mysql.replication.lag_s": 7,
    }
    assert [t_s - START_S for t_s, _ in past.samples] == list(range(1, 100, 5))
    for metrics in (newest, *(metrics for _, metrics in past.samples[1:])):
        assert {name: metrics.get(name) for name in wanted} == wanted


def test_a_target_that_is_not_scraped_now_is_a_failure(prometheus):
    failure = failure_of(open_probe(prometheus.url, {"target": "db1", "timeout_s": "60"}))

    assert "no recent metrics" in failure.detail


def test_a_run_gets_its_span_with_the_gaps_and_the_refusals(api, prometheus):
    add_prometheus(f"{prometheus.url}?target=db1")

    run = add_run(api)

    assert [one["instance"] for one in run["telemetry"]["recordings"]] == ["", "db1:9104"]
    dirty = line(api, run, "mem.Dirty")
    assert (dirty[40], dirty[48], dirty[50]) == (10_040, None, 10_050)
    assert set(line(api, run, "mysql.commits_per_s").values()) == {1000, None}
    assert api.get(f"runs/{run['id']}/telemetry/").json()["recordings"][1]["unanswered"] == [[32, 34.25]]
    assert run["measures"]["cpu_per_transaction"]["value"] == pytest.approx(0.81, abs=0.02)


def test_a_failure_is_shown_and_mending_the_source_fetches_for_older_runs(api, prometheus):
    run = add_run(api)
    source = add_prometheus(prometheus.url)
    sweep()
    assert "has several machines" in api.page(run["url"]).text
    assert HistoryFetch.objects.get().due_at > timezone.now()

    change_source(source, Address(prometheus.url, {"target": "db1:9100"}))
    sweep()

    assert line(api, run, "mem.Dirty")[10] == 10_010
    assert not HistoryFetch.objects.exists()


def test_pieces_join_up_and_a_span_too_large_is_read_in_steps(prometheus, monkeypatch):
    def read():
        (found,) = read_history(prometheus.url, {"target": ODD_NAME}, START_S + 60, START_S + 180)
        return found

    whole = read()
    monkeypatch.setattr(history, "SAMPLES_A_REPLY", 100)
    assert read() == whole
    assert len(whole.samples) == 61

    monkeypatch.setattr(history, "MAX_SAMPLES", 100)
    stepped = read()
    assert (stepped.step_s, len(stepped.samples)) == (8, 16)
    assert {metrics["cpu.busy_pct"] for _, metrics in stepped.samples[1:]} == {75}


@pytest.mark.parametrize(
    ("head", "body", "said"),
    [
        ("401 No", b"", "rejected the user or password"),
        ("302 Found\r\nLocation: /elsewhere", b"", "redirects"),
        ("422 No", b"private", "refused the query"),
        ("200 OK", b"<html>private</html>", "not as Prometheus does"),
        ("200 OK", b'{"data": {"result": ["private"]}}', "cannot be read"),
    ],
)
def test_an_unusable_reply_is_explained_and_not_quoted(head, body, said):
    with answering(head, body) as port, pytest.raises(PollFailed, match=said) as failure:
        read_history(f"prometheus+http://me:hunter2@127.0.0.1:{port}", {}, START_S, NOW_S)

    assert "private" not in str(failure.value)


def test_the_address_is_checked_before_it_is_called(prometheus, monkeypatch):
    def refuse(address):
        raise PollFailed("forbidden", address)

    monkeypatch.setattr("apps.collectors.web_page.check_address", refuse)
    with pytest.raises(PollFailed, match=r"127\.0\.0\.1"):
        read_history(prometheus.url, {"target": "db1"}, START_S, NOW_S)
