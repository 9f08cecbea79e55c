import random

import pytest

from apps.telemetry.models import Chunk, RecentSample, Stream
from apps.telemetry.store import compaction
from apps.telemetry.store.periods import DAY_MS, now_ms
from apps.telemetry.store.retention import remove_expired
from apps.telemetry.store.writing import SourceReading, add_readings
from tests.telemetry.samples import PAST_S, PERIOD_S, compact, machine, series, store, values


@pytest.fixture
def source(host):
    return machine(host)


def expire(days_on):
    remove_expired(now_ms() + days_on * DAY_MS)


def test_compaction_changes_no_reply(api, source):
    chance = random.Random(1)
    readings = [
        SourceReading(
            source.pk,
            PAST_S + 10 * n + chance.random(),
            10,
            {name: chance.choice([0, 2**40, chance.random()]) for name in "ab" if chance.random() > 0.1},
        )
        for n in range(2000)
        if chance.random() > 0.05
    ]
    add_readings(readings)
    before = series(api, ["a", "b"])
    compact()
    assert not RecentSample.objects.exists()
    assert series(api, ["a", "b"]) == before


def test_a_period_in_progress_keeps_few_rows_and_few_chunks(api, host):
    source = machine(host, interval_s=1)
    for batch in range(12):
        store(source, "a", range(120 * batch, 120 * batch + 120), PAST_S + 120 * batch)
        compact(at_s=PAST_S + 2000)
    store(source, "a", [1440], PAST_S + 1440)
    compact(at_s=PAST_S + 2000)
    assert (RecentSample.objects.count(), Chunk.objects.count()) == (1, 4)
    assert values(api, "a") == list(range(1441))


def test_a_long_range_keeps_a_single_spike_and_reaches_the_present(api, source):
    store(source, "a", [{1234: 900, 2345: 0}.get(n, 5) for n in range(3 * PERIOD_S // 10)])
    compact()
    store(source, "a", [7], PAST_S + 3 * PERIOD_S)
    for points in (10, 300):
        found = values(api, "a", points=points)
        assert ([value for value in found if value not in (5, 7)], found[-1]) == ([900, 0], 7)


def test_roll_ups_outlive_samples_and_then_expire_too(api, source):
    store(source, "a", [1] * 29 + [31] + [None] * 30 + [4] * 30)
    compact()
    expire(days_on=12)
    assert len(values(api, "a")) == 61
    expire(days_on=15)
    assert values(api, "a") == [2, None, 4]
    assert set(values(api, "a", points=1000, end=PAST_S + 900)) == {1, 31, None, 4}
    expire(days_on=390)
    assert values(api, "a") == [2, None, 4]
    expire(days_on=420)
    assert not Chunk.objects.exists()
    assert [stream.names for stream in Stream.objects.all()] == [{}, {}]


def test_expired_and_kept_periods_join_without_overlap(api, source):
    store(source, "a", [1] * 30 + [2] * 3, PAST_S + PERIOD_S - 300)
    compact()
    remove_expired((PAST_S + PERIOD_S) * 1000 + 14 * DAY_MS)
    assert values(api, "a") == [1, 2, 2, 2]


def test_retention_follows_the_settings(source, settings):
    settings.BENCHHUB_RAW_DAYS = 30
    store(source, "a", [1])
    compact()
    expire(days_on=20)
    assert Chunk.objects.filter(step_s=0).exists()


def test_a_late_sample_joins_a_period_that_is_rolled_up(api, source):
    store(source, "a", [1, None, 3])
    compact()
    store(source, "a", [99, 8, 99])
    assert values(api, "a") == [1, 8, 3]
    compact()
    assert values(api, "a") == [1, 8, 3]
    expire(days_on=15)
    assert values(api, "a") == [4]


def test_of_two_compactions_at_once_only_one_counts(api, source, monkeypatch):
    store(source, "a", [1, 2, 3])
    commit = compaction._commit

    def overtaken(*arguments):
        monkeypatch.setattr(compaction, "_commit", commit)
        compact()
        return commit(*arguments)

    monkeypatch.setattr(compaction, "_commit", overtaken)
    compact()
    assert sorted(Chunk.objects.values_list("step_s", flat=True)) == [0, 300, 3600]
    assert values(api, "a") == [1, 2, 3]


def test_removing_a_host_removes_its_samples(api, source):
    store(source, "a", [1])
    compact()
    store(source, "a", [None, 2])
    assert api.delete("hosts/db1/").status_code == 204
    add_readings([SourceReading(source.pk, PAST_S + 20, 10, {"a": 3})])
    assert not Chunk.objects.exists()
    assert not RecentSample.objects.exists()
