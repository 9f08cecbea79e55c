import time

import pytest
from django.db.models import F
from django.utils import timezone

from apps.hosts.models import Host
from apps.telemetry import tasks
from apps.telemetry.models import RecentSample, Source, Stream
from apps.telemetry.pushes import take_push
from apps.telemetry.store.writing import SourceReading, add_readings
from tests.telemetry.samples import compact, database

GIB = 2**30
FREE = "fs.free_bytes:/data"
FULL_IN_12_DAYS = (
    "The file system /data is full in about 12 days: 120 GiB is free, "
    "and it has filled by 10 GiB a day over the last 10 days."
)


@pytest.fixture
def host(db):
    return Host.objects.create(name="db1")


def course(metric, last, daily):
    """Ten days of samples, every two hours, that end a little before now."""
    now_s = time.time() - 60
    return [(now_s - 7200 * ago, {metric: last + daily * ago / 12}) for ago in reversed(range(121))]


def push(host, samples):
    take_push(host, 7200, samples)
    Stream.objects.update(forecast_at=None)
    tasks.forecast()


def sentences(api):
    return [one["sentence"] for one in api.get("hosts/db1/forecasts/").json()["results"]]


def test_a_forecast_is_on_the_pages_and_in_the_api_also_once_samples_are_compacted(api, host):
    samples = course(FREE, 120 * GIB, 10 * GIB)
    push(host, samples[-1:])
    assert sentences(api) == []
    take_push(host, 7200, samples[:-1])
    compact()
    tasks.forecast()
    (forecast,) = api.get("hosts/db1/forecasts/").json()["results"]
    assert forecast["full_in_s"] == pytest.approx(12 * 86_400, rel=0.01)
    assert FULL_IN_12_DAYS in api.page("/hosts/db1/").text
    assert FULL_IN_12_DAYS in api.page("/hosts/").text
    Source.objects.update(failing_since=timezone.now())
    assert sentences(api) == []


def test_a_forecast_names_the_peak_that_it_allows_for(api, host):
    samples = course(FREE, 220 * GIB, 10 * GIB)
    for _, metrics in samples[-2::-12]:
        metrics[FREE] -= 100 * GIB
    push(host, samples)
    (sentence,) = sentences(api)
    assert "about 12 days: 220 GiB is free" in sentence
    assert "allows for peaks that take 99.2 GiB more" in sentence


def test_a_tablespace_that_can_grow_is_never_called_full(api, host):
    source = database(host, "3306", slow_interval_s=7200)
    courses = (
        course("mysql.tablespace.free_bytes:shop.orders", GIB, GIB),
        course("mysql.tablespace.room_bytes:innodb_system", 12 * GIB, GIB),
        course("mysql.storage.total_size_gb", 500, -2),
    )
    rows = [(a[0], a[1] | b[1] | c[1]) for a, b, c in zip(*courses, strict=True)]
    add_readings([SourceReading(source.pk, t_s, 7200, metrics, slow=True) for t_s, metrics in rows])
    tasks.forecast()
    assert [sentence.split(":")[0] for sentence in sentences(api)] == [
        "The tablespace innodb_system is full in about 12 days",
        "MySQL's data has grown by 2 GiB a day over the last 10 days.",
    ]


def test_the_forecast_rule_fires_within_its_days_stays_while_full_and_clears(
    api, host, add_rule, firing, hook
):
    rule = add_rule("storage-forecast", within_days=7)
    push(host, course(FREE, 120 * GIB, 10 * GIB))
    assert firing() == []
    api.patch(rule, {"within_days": 14})
    assert firing() == ["db1"]
    api.patch(rule, {"within_days": 11})
    assert firing() == ["db1"]
    for later_s, free, state in ((-40, 3 * GIB, "3 GiB is free"), (-30, 0, "is full.")):
        push(host, [(time.time() + later_s, {FREE: free})])
        assert firing() == ["db1"]
        assert state in api.page("/alerts/").text
    Source.objects.update(failing_since=timezone.now())
    assert firing() == ["db1"]
    Source.objects.update(failing_since=None)
    push(host, [(time.time(), {FREE: 900 * GIB})])
    assert firing() == []
    assert [message["message"].splitlines()[0] for message in hook.received] == [
        FULL_IN_12_DAYS,
        "The file system /data is not steadily filling up: 900 GiB is free.",
    ]


def replicate(host, *states, engine="mysql"):
    """A sample a minute, the last one now."""
    now_s = time.time()
    named = [{f"{engine}.replication.{name}": value for name, value in state.items()} for state in states]
    take_push(host, 60, [(now_s - 60 * ago, metrics) for ago, metrics in enumerate(reversed(named))])


LEVEL = {"is_replica": 1, "running": 1, "receiving": 1, "applying": 1, "lag_s": 0}
BEHIND = LEVEL | {"lag_s": 900}
BROKEN = {"is_replica": 1, "running": 0, "receiving": 1, "applying": 0, "error_code": 1062}


@pytest.mark.parametrize("engine", ["mysql", "pg"])
@pytest.mark.parametrize(
    ("states", "detail"),
    [
        ([BEHIND] * 4, "Replication is running, 15 min behind."),
        ([BEHIND, BEHIND, BROKEN, BROKEN], "Replication is not applying (error 1062)."),
        ([LEVEL, LEVEL, BEHIND, BROKEN], None),
    ],
    ids=["behind", "behind, then broken", "not for long"],
)
def test_a_replica_that_is_stopped_or_behind_for_long_fires(
    api, host, add_rule, firing, states, detail, engine
):
    add_rule("replication", above=300, duration_s=150)
    replicate(host, *states, engine=engine)
    firing()
    assert [alert["detail"] for alert in api.get("alerts/").json()["results"]] == [detail] * bool(detail)


def test_a_replicas_alert_lasts_until_it_has_caught_up_or_is_promoted(api, host, add_rule, firing, hook):
    add_rule("replication", above=300)
    for state, fires in (
        (BROKEN, True),
        (BEHIND, True),
        ({"replicas": 0}, True),
        (LEVEL, False),
        (BROKEN, True),
        ({"is_replica": 0}, False),
    ):
        time.sleep(0.002)  # a stream has one sample a millisecond
        replicate(host, state)
        assert bool(firing()) == fires, state
    assert len(hook.received) == 4


def test_a_replica_that_does_not_show_its_lag_or_its_promotion_still_clears(api, host, add_rule, firing):
    add_rule("replication", above=300)
    for state, fires in (({"running": 0}, True), ({"running": 1}, False), ({"running": 0}, True)):
        time.sleep(0.002)
        replicate(host, state)
        assert bool(firing()) == fires
    RecentSample.objects.update(t_ms=F("t_ms") - 600_000)
    replicate(host, {"replicas": 0})
    assert firing() == []


def test_the_pages_give_role_state_and_lag(api, host):
    replicate(host, BEHIND | {"replicas": 2, "running:<east>": 0, "receiving:<east>": 0})
    said = "eplica, and source of 2 replicas: running, 15 min behind; channel &lt;east&gt; not receiving"
    assert said in api.page("/hosts/").text
    assert said in api.page("/hosts/db1/").text
    replicate(Host.objects.create(name="db2"), {"is_replica": 0, "replicas": 1}, engine="pg")
    assert "Primary of 1 replica" in api.page("/hosts/db2/").text
