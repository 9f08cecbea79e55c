import time

import pytest

from apps.telemetry import series as series_module
from apps.telemetry.series import recent_samples
from apps.telemetry.store.writing import SourceReading, add_readings
from tests.telemetry.samples import PAST_S, compact, database, machine, series, store, values

QUERIES = "mysql.queries_per_s"


def test_every_sample_is_given_with_its_time(api, host):
    store(machine(host), "mem.Dirty", [4096, 0, 8192])
    found = series(api, "mem.Dirty")
    assert found["t"] == [PAST_S, PAST_S + 10, PAST_S + 20]
    assert found["series"] == {"mem.Dirty": [4096, 0, 8192]}


def test_the_range_is_the_last_hour_unless_given(api, host):
    store(machine(host, interval_s=1500), "load.1m", [1, 2, 3], start_s=time.time() - 3700)
    assert api.get("hosts/db1/series/", metric="load.1m").json()["series"] == {"load.1m": [2, 3]}
    assert values(api, "load.1m", start="2001-01-01T00:00:00+02:00") == [1, 2, 3]


def test_a_missed_poll_is_one_null(api, host):
    store(machine(host), "load.1m", [1, None, 2, None, None, None, 3])
    found = series(api, "load.1m")
    assert found["series"]["load.1m"] == [1, None, 2, None, 3]
    assert found["gaps"]["load.1m"] == [PAST_S + 10, PAST_S + 30]


def test_a_failed_poll_is_a_null_however_soon_the_next_one_comes(api, host):
    source = machine(host, interval_s=3600)
    metrics = [{"load.1m": 1}, {}, {"load.1m": 2}]
    add_readings([SourceReading(source.pk, PAST_S + place, 3600, read) for place, read in enumerate(metrics)])
    assert values(api, "load.1m") == [1, None, 2]


def test_a_change_of_interval_is_no_gap(api, host):
    source = machine(host)
    steps = [(0, 10), (10, 10), (11, 1), (12, 1), (22, 10)]
    add_readings([SourceReading(source.pk, PAST_S + t, step, {"load.1m": 1}) for t, step in steps])
    assert values(api, "load.1m") == [1] * 5


@pytest.mark.parametrize("points", [None, 4])
def test_a_metric_with_a_slower_clock_has_nulls_but_no_gaps(api, host, points):
    source = database(host, "a", slow_interval_s=100)
    store(source, QUERIES, range(21))
    store(source, "mysql.tables", [5, 6, 7], slow=True)
    found = series(api, [QUERIES, "mysql.tables"], **({"points": points} if points else {}))
    assert {value for value in found["series"]["mysql.tables"] if value} == {5, 6, 7}
    assert found["gaps"] == {QUERIES: [], "mysql.tables": []}
    assert len(found["t"]) == len(found["series"]["mysql.tables"]) == (points or 21)


def test_a_rate_is_shortened_but_never_to_zero_and_a_level_is_exact(api, host):
    given = {"a_per_s": 1 / 3600, "b_per_s": 12.3456789, "c_per_s": 123456.789, "size_gb": 26.275011910126}
    add_readings([SourceReading(machine(host).pk, PAST_S, 10, given)])
    compact()
    assert series(api, list(given))["series"] == {
        "a_per_s": [0.000278],
        "b_per_s": [12.35],
        "c_per_s": [123457],
        "size_gb": [26.275011910126],
    }


@pytest.mark.parametrize("points", [2, 3, 50])
def test_fewer_points_keep_the_extremes_of_each_metric(api, host, points):
    source = machine(host)
    readings = [{"a": {300: 0, 301: 99}.get(n, 50), "b": {7: 1000}.get(n, 1)} for n in range(1000)]
    add_readings([SourceReading(source.pk, PAST_S + 10 * n, 10, read) for n, read in enumerate(readings)])
    found = series(api, ["a", "b"], points=points)
    assert len(found["t"]) <= points
    assert [value for value in found["series"]["a"] if value != 50] == [0, 99]
    assert max(found["series"]["b"]) == 1000


def test_fewer_points_keep_a_long_gap_and_invent_none(api, host):
    store(machine(host), "load.1m", [1] * 200 + [None] * 200 + [2] * 200)
    found = series(api, "load.1m", points=60)
    assert found["series"]["load.1m"] == [1] * 20 + [None] + [2] * 20
    assert found["gaps"]["load.1m"] == [found["t"][20]]


def test_means_can_be_had_in_place_of_extremes(api, host):
    store(machine(host), "load.1m", [1, 2, 6, 10, 20, 60])
    assert values(api, "load.1m", points=2, keep="means") == [3, 30]


def test_instances_are_summed_or_picked(api, host):
    store(database(host, "a"), QUERIES, [1, 2, 3])
    store(database(host, "b"), QUERIES, [10, 20, 30], start_s=PAST_S + 0.02)
    store(machine(host), "load.1m", [4])
    assert values(api, QUERIES) == [11, 22, 33]
    assert values(api, QUERIES, instance="b") == [10, 20, 30]
    assert values(api, "load.1m", instance="b") == [4]


def test_a_sum_that_lacks_an_instance_is_a_gap_unless_that_was_added_later(api, host):
    store(database(host, "a"), QUERIES, [1, 2, 3, 4, 5, 6])
    store(database(host, "b"), QUERIES, [None, None, 30, None, 50, None])
    assert values(api, QUERIES) == [1, 2, 33, None, 55, None]


def test_the_extremes_of_a_sum_are_those_of_the_summed_samples(api, host):
    store(database(host, "a", interval_s=5), QUERIES, [0, 10] * 1500)
    store(database(host, "b", interval_s=5), QUERIES, [10, 0] * 1500)
    compact()
    assert set(values(api, QUERIES, points=10)) == {10}


def test_a_share_is_not_summed(api, host):
    for instance in "ab":
        store(database(host, instance), "mysql.storage.perc_data", [80], slow=True)
    reply = api.get("hosts/db1/series/", metric="mysql.storage.perc_data")
    assert (reply.status_code, reply.json()["fields"]) == (400, ["instance"])
    assert "a, b" in reply.json()["detail"]


def test_two_sources_of_one_machine_fill_in_for_each_other_and_are_not_summed(api, host):
    store(machine(host), "mem.MemTotal", [8, 8, None, None])
    store(machine(host), "mem.MemTotal", [9, 9, 9, 9], start_s=PAST_S + 1)
    assert values(api, "mem.MemTotal") == [8, 8, 9, 9]


def test_a_metric_that_was_never_read_is_empty(api, host):
    assert series(api, "load.1m", points=10)["series"] == {"load.1m": []}


def test_too_many_values_need_points(api, host, monkeypatch):
    monkeypatch.setattr(series_module, "MAX_VALUES", 100)
    store(machine(host), "load.1m", range(101))
    compact()
    assert api.get("hosts/db1/series/", metric="load.1m", start=0).json()["fields"] == ["points"]
    assert values(api, "load.1m", points=2) == [0, 100]


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ({"metric": []}, "metric"),
        ({"points": 1}, "points"),
        ({"start": "yesterday"}, "start"),
        ({"start": 20, "end": 10}, "start"),
        ({"end": "2026-01-01T00:00:00"}, "end"),
        ({"instance": "9"}, "instance"),
        ({"metrics": "a"}, "metrics"),
    ],
)
def test_a_bad_query_names_its_field(api, host, query, field):
    reply = api.get("hosts/db1/series/", **{"metric": "load.1m", **query})
    assert (reply.status_code, reply.json()["fields"]) == (400, [field])


def test_recent_samples_are_plain_pairs_by_instance(host):
    start_s = round(time.time()) - 40
    store(database(host, "a"), QUERIES, [1, None, 3], start_s)
    store(database(host, "b"), QUERIES, [5], start_s)
    assert recent_samples(host, QUERIES, 3600, "a") == [(start_s, 1), (start_s + 10, None), (start_s + 20, 3)]


@pytest.mark.parametrize("name", ["db2", "a%00"])
def test_an_unknown_host_is_not_found(api, name):
    assert api.get(f"hosts/{name}/series/", metric="load.1m").status_code == 404
