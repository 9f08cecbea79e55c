from datetime import UTC, datetime

import pytest

from apps.analysis.causes.model import Cause, Explanation
from apps.collectors.culprits import CulpritSighting
from apps.collectors.model import PollFailed, PollSample
from apps.hosts.models import Host
from apps.recordings import report
from apps.runs import reanalysis
from apps.runs.models import Run
from apps.runs.tasks import sweep
from apps.telemetry import spans
from apps.telemetry.models import LateSamples
from apps.telemetry.polling.outcomes import PollOutcome
from apps.telemetry.polling.recording import record
from apps.telemetry.sightings import add_sightings
from apps.telemetry.store.periods import DAY_MS, now_ms
from apps.telemetry.store.retention import remove_expired
from apps.telemetry.store.writing import SourceReading, add_readings
from tests.support.logs import rates, sysbench_log
from tests.telemetry.samples import PAST_S, compact, database, machine

LOG = sysbench_log(rates(1000, stalls=[(30, 34)]))
START_S = PAST_S + 600
BUSY = {"cpu.busy_pct": 50, "cpu.count": 4, "cpu.context_switches_per_s": 20_000}


def moment(epoch_s):
    return datetime.fromtimestamp(epoch_s, UTC).isoformat()


def read_every_second(source, metrics, seconds=range(-100, 200)):
    add_readings([SourceReading(source.pk, START_S + t, 1, {**metrics, "second": t}) for t in seconds])


def add_run(api, **fields):
    return api.add_run(LOG, **{"host": "db1", "started_at": moment(START_S), **fields})


def samples_of(run):
    return [recording["samples"] for recording in run["telemetry"]["recordings"]]


@pytest.fixture
def host(db):
    return Host.objects.create(name="db1")


@pytest.fixture
def given(monkeypatch):
    """The readings of each search for causes. The rules themselves have tests of their own."""
    calls = []

    def explain(trace, found, readings):
        calls.append(readings)
        causes = tuple(Cause("lock-wait", "A lock", "high", ("Seen.",), r.host, "", (), ()) for r in readings)
        return [Explanation("Because.", causes) for _ in found]

    monkeypatch.setattr(report, "explain", explain)
    return calls


def test_the_sessions_that_were_seen_are_events_of_the_run(api, host):
    read_every_second(source := database(host, "3306"), {"mysql.threads_running": 4})
    blocker = CulpritSighting(
        "blocker", 7, "app", "UPDATE t SET a = ?", START_S + 30, START_S + 34, waiters=3
    )
    add_sightings(
        source.pk, [blocker, CulpritSighting("long-statement", 8, "", "", START_S + 40, START_S + 50)]
    )

    (recording,) = api.get(f"runs/{add_run(api)['id']}/telemetry/").json()["recordings"]

    assert [list(event.values())[:3] for event in recording["events"]] == [
        [30, 34, "blocker"],
        [40, 50, "long-statement"],
    ]
    assert recording["events"][0]["text"].endswith("3 sessions waited for, running “UPDATE t SET a = ?”.")


def test_an_import_explains_its_findings_with_the_stored_telemetry_of_its_hosts(api, host, given):
    read_every_second(machine(host), BUSY)
    read_every_second(machine(Host.objects.create(name="other")), BUSY)

    (stall,) = add_run(api)["findings"]

    assert [(cause["cause"], cause["host"]) for cause in stall["causes"]] == [("lock-wait", "db1")]
    assert stall["explanation"]["sentence"] == "Because."
    (readings,) = given[-1]
    assert readings.t_s.tolist() == readings.metrics["second"].tolist() == list(range(-60, 121))


def test_the_span_outlasts_retention_and_its_source(api, host, given):
    source = machine(host)
    read_every_second(source, BUSY)
    compact()
    run = add_run(api)
    remove_expired(now_ms() + 1000 * DAY_MS)

    assert samples_of(api.patch(f"runs/{run['id']}/", {"started_at": moment(START_S - 9000)}).json()) == [0]
    assert samples_of(api.patch(f"runs/{run['id']}/", {"hosts": []}).json()) == []
    source.delete()
    restored = api.patch(f"runs/{run['id']}/", {"hosts": ["db1"], "started_at": moment(START_S)}).json()

    assert samples_of(restored) == [61]
    assert restored["findings"] == run["findings"]


def test_naming_the_host_and_the_start_later_brings_the_telemetry(api, host, given):
    read_every_second(machine(host), BUSY)
    run = api.add_run(LOG)
    assert run["findings"][0]["causes"] == []

    edited = api.patch(f"runs/{run['id']}/", {"hosts": ["db1"], "started_at": moment(START_S)}).json()

    assert len(edited["findings"][0]["causes"]) == 1


def test_samples_that_arrive_late_reach_the_run(api, host, given):
    run, other = add_run(api), add_run(api, variant="later", started_at=moment(START_S + 5000))
    read_every_second(machine(host), BUSY)

    sweep()

    assert samples_of(api.get(f"runs/{run['id']}/").json()) == [61]
    assert Run.objects.get(pk=other["id"]).revision == 0
    assert not LateSamples.objects.exists()


def test_an_offset_moves_the_telemetry_even_past_what_was_kept(api, host, given):
    read_every_second(machine(host), BUSY)
    run = add_run(api)

    moved = api.patch(f"runs/{run['id']}/", {"clock_offsets": {"polled": -70}}).json()

    (readings,) = given[-1]
    assert (readings.metrics["second"] - readings.t_s == 70).all()
    assert readings.t_s[-1] == 120
    assert [(clock["offset_s"], clock["basis"]) for clock in moved["telemetry"]["clocks"]] == [(-70, "user")]


def test_polls_that_hung_or_were_refused_are_evidence_but_a_wrong_password_is_not(api, host, given):
    source = database(host, "3306")
    polls = [
        (10, 10.01, PollSample(START_S + 10.01, {"mysql.threads_running": 2})),
        (20, 20.01, PollFailed("password", "Wrong.")),
        (30, 33.5, PollSample(START_S + 33.5, {"mysql.threads_running": 9})),
        (40, 45, PollFailed("timeout", "No answer.")),
    ]
    record([PollOutcome(source, START_S + a, result, ended_s=START_S + b) for a, b, result in polls])

    add_run(api)

    (readings,) = given[-1]
    assert (readings.instance, readings.unanswered) == ("3306", ((30, 33.5), (40, 45)))


def test_newer_rules_explain_stored_runs_again(api, host, given, monkeypatch):
    add_run(api)
    for module in (reanalysis, report):
        monkeypatch.setattr(module, "CAUSES_VERSION", module.CAUSES_VERSION + 1)

    sweep()
    sweep()

    assert len(given) == 2


def test_a_fault_in_the_rules_does_not_lose_the_run(api, monkeypatch):
    monkeypatch.setattr(report, "explain", lambda *_: 1 / 0)

    assert "fault in BenchHub" in api.add_run(LOG)["findings"][0]["explanation"]["sentence"]


def test_costs_are_measures_summed_over_the_databases(api, host):
    read_every_second(machine(host), BUSY)
    for port in ("3306", "3307"):
        logs = {"mysql.redo.written_bytes_per_s": 3e6, "mysql.binlog.written_bytes_per_s": 1e6}
        read_every_second(database(host, port), logs)

    run = add_run(api)

    tps = run["steady_throughput"]
    costs = {name: run["measures"][name] for name in run["telemetry"]["costs"]}
    assert {name: cost["value"] for name, cost in costs.items()} == pytest.approx(
        {
            "cpu_per_transaction": 2000 / tps,
            "context_switches_per_transaction": 20_000 / tps,
            "log_written_per_transaction": 8e6 / tps,
        },
        rel=1e-4,
    )
    assert all(cost["lower_is_better"] for cost in costs.values())
    assert costs.keys().isdisjoint(api.patch(f"runs/{run['id']}/", {"hosts": []}).json()["measures"])


@pytest.mark.parametrize(
    ("status", "reason"),
    [
        ({"Innodb_redo_log_current_lsn": 1000, "Innodb_os_log_written": 3000, "Binlog_cache_use": 0}, None),
        ({"Innodb_redo_log_current_lsn": 1000, "Binlog_cache_use": 5}, "The binlog is on"),
        ({"Innodb_redo_log_current_lsn": 1000}, "whether a binlog"),
        ({"Innodb_os_log_written": 3000, "Binlog_cache_use": 0}, "padding"),
    ],
)
def test_the_log_costs_what_it_does_on_other_servers_or_is_absent(api, status, reason):
    per_s = {"Questions": 100, **status, "Uptime": 1}
    dumps = "".join(f"{name}\t{rate * t_s}\n" for t_s in range(5000, 5061) for name, rate in per_s.items())

    (run,) = api.add_runs({"run.txt": LOG, "status.txt": dumps})

    if reason:
        assert reason in run["telemetry"]["absent_costs"]["log_written_per_transaction"]
        assert "log_written_per_transaction" not in run["measures"]
    else:
        cost = run["measures"]["log_written_per_transaction"]["value"]
        assert cost == pytest.approx(1000 / run["steady_throughput"], rel=0.01)


def test_telemetry_of_half_the_run_gives_no_cost(api, host):
    read_every_second(machine(host), BUSY, range(30))

    assert add_run(api)["telemetry"]["costs"] == []


def test_a_span_past_the_limit_is_kept_as_means(api, host, given, monkeypatch):
    monkeypatch.setattr(spans, "MAX_VALUES", 4 * 20)
    read_every_second(machine(host), BUSY)

    (recording,) = add_run(api)["telemetry"]["recordings"]

    assert recording["warnings"] == ["These are means over 10 s."]
    (readings,) = given[-1]
    assert readings.metrics["second"][readings.t_s == 10].tolist() == [4.5]


def test_a_run_older_than_the_samples_gets_the_roll_ups(api, host, given):
    read_every_second(machine(host), BUSY, range(0, 1200, 10))
    compact()
    remove_expired(now_ms() + 30 * DAY_MS)

    run = api.add_run(sysbench_log(rates(1000, 1200)), host="db1", started_at=moment(START_S))

    assert run["telemetry"]["recordings"][0]["warnings"] == ["These are means over 5 min."]
    assert given[-1][0].t_s.tolist() == [300, 600, 900, 1200]


def test_variants_are_compared_on_a_cost(api, host):
    source = machine(host)
    for place in range(8):
        variant, busy_pct = ("lean", 40) if place % 2 else ("greedy", 60)
        read_every_second(source, BUSY | {"cpu.busy_pct": busy_pct}, range(100 * place, 100 * place + 61))
        start = moment(START_S + 100 * place)
        api.add_run(sysbench_log(rates(1000, seed=place)), variant=variant, host="db1", started_at=start)

    query = {"baseline": "lean", "contender": "greedy", "measure": "cpu_per_transaction"}
    (cell,) = api.get("experiments/study/verdict/", **query).json()["cells"]

    assert (cell["verdict"], cell["ratio"]) == ("regression", pytest.approx(1.5, rel=0.01))


def test_a_line_keeps_its_extremes_and_breaks_where_polls_are_missing(api, host):
    source = machine(host)
    read_every_second(source, {"load.1m": 9}, [7])
    read_every_second(source, {"load.1m": 1}, [*range(20), *range(30, 61)])
    path = f"runs/{add_run(api)['id']}/telemetry/series/"

    (thinned,) = api.get(path, metric=["load.1m", "absent"], points=6).json()["lines"]
    (zoomed,) = api.get(path, metric="load.1m", start_s=19, end_s=30).json()["lines"]

    assert (len(thinned["t_s"]) <= 6, max(thinned["values"])) == (True, 9)
    assert (zoomed["t_s"], zoomed["values"]) == ([19, 29, 30], [1, None, 1])
    assert api.get(path).status_code == 400


@pytest.mark.parametrize("started_at", ["0001-01-02T00:00:00Z", "9999-12-31T23:59:00Z"])
def test_an_absurd_start_or_length_costs_only_the_telemetry(api, host, started_at):
    read_every_second(machine(host), BUSY, [0])
    files = {"run.txt": LOG, "endless.csv": "variant,tps,duration_s\na,5,1e25\n"}

    runs = api.add_runs(files, host="db1", started_at=started_at)
    sweep()

    assert [api.page(run["url"]).status_code for run in runs] == [200, 200]


def test_a_run_that_has_a_hosts_former_name_gets_its_samples_early_and_late(api, host):
    source = machine(host)
    read_every_second(source, BUSY, range(50))
    earlier = add_run(api)
    assert samples_of(earlier) == [50]
    api.patch("hosts/db1/", {"name": "primary"})
    read_every_second(source, BUSY, range(50, 100))
    sweep()
    later = add_run(api, variant="later")
    for run in (earlier, later):
        (recording,) = api.get(f"runs/{run['id']}/").json()["telemetry"]["recordings"]
        assert (recording["host"], recording["samples"]) == ("db1", 61)
