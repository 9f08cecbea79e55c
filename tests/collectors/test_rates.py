import json
import math

import pytest

from apps.collectors.linux.devices import Disk, add_disks
from apps.collectors.model import PollFailed
from apps.collectors.probe import Probe
from apps.collectors.rates import rates_since
from apps.collectors.reading import RawReading
from tests.collectors.polling import failure_of


def rates(*timed_readings):
    """Of the last one. Each is a pair of the worker's time and a reading."""
    totals = None
    for at, reading in timed_readings:
        found, totals = rates_since(totals, reading, at, at)
    return found


def counted(total, **fields):
    return RawReading(counters={"n": total}, **fields)


def test_a_counter_becomes_its_growth_in_a_second():
    assert rates((0, counted(100))) == {}
    assert rates((0, counted(100)), (4, counted(120))) == {"n": 5}


def test_a_slow_reply_does_not_bend_the_rate():
    _, totals = rates_since(None, counted(0, clock_s=500), 0, 0)
    assert rates_since(totals, counted(10, clock_s=501), 1, 4)[0] == {"n": 10}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(counted(100), counted(99), id="it fell"),
        pytest.param(counted(1, life="a"), counted(99, life="b"), id="another boot"),
        pytest.param(counted(1, uptime_s=90), counted(99, uptime_s=5), id="uptime fell"),
        pytest.param(counted(1, uptime_s=2), counted(99, uptime_s=5), id="uptime rose too little"),
        pytest.param(counted(1, clock_s=0), counted(99, clock_s=1), id="clock set back"),
        pytest.param(counted(1, clock_s=0), counted(99, clock_s=3600), id="clock set forward"),
        pytest.param(RawReading(), counted(99), id="newly there"),
        pytest.param(counted(2**31 + 9), counted(5, wrapping={"n": 1000}), id="too fast for a wrap"),
        pytest.param(counted(900), counted(5, wrapping={"n": math.inf}), id="too far for a wrap"),
    ],
)
def test_a_counter_in_doubt_leaves_a_gap(before, after):
    assert rates((0, before), (10, after)) == {}


def test_a_32_bit_counter_may_wrap():
    assert rates((0, counted(2**32 - 30)), (10, counted(70, wrapping={"n": 1000}))) == {"n": 10}


def test_counters_that_refresh_slowly_are_compared_over_a_longer_span():
    polls = [(second, counted(30 * (second // 3), min_counter_span_s=9)) for second in range(11)]
    assert [rates(*polls[: end + 1]) for end in range(11)] == [{}] * 9 + [{"n": 10}, {}]


def test_a_poll_too_soon_keeps_the_earlier_counters():
    polls = [(0, counted(0)), (0.01, counted(7)), (2, counted(10))]
    assert (rates(*polls[:2]), rates(*polls)) == ({}, {"n": 5})


def test_cpu_shares_survive_iowait_that_falls():
    before = RawReading(cpu_ticks={"user": 0, "idle": 0, "iowait": 50, "steal": 0})
    after = RawReading(cpu_ticks={"user": 60, "idle": 130, "iowait": 40, "steal": 20})
    shares = {"user": 30, "idle": 60, "iowait": 0, "steal": 10, "busy": 30}
    assert rates((0, before), (1, after)) == {f"cpu.{mode}_pct": share for mode, share in shares.items()}
    assert rates((0, before), (1, before)) == {}


def test_a_disk_that_appears_is_no_spike_in_the_total():
    before, after = RawReading(), RawReading()
    add_disks(before, {"sda": Disk({"reads_per_s": 10})})
    add_disks(after, {"sda": Disk({"reads_per_s": 20}), "sdb": Disk({"reads_per_s": 10**9})})
    assert rates((0, before), (1, after)) == {"disk.reads_per_s:sda": 10}


class Scripted:
    def __init__(self, *outcomes):
        self.outcomes = list(outcomes)

    def read(self):
        if isinstance(outcome := self.outcomes.pop(0), Exception):
            raise outcome
        return outcome

    def close(self):
        """It has no connection."""


@pytest.fixture
def a_second_a_poll(monkeypatch):
    moments = (tick // 2 for tick in range(100))
    monkeypatch.setattr("apps.collectors.probe.time", type("Clock", (), {"time": lambda: next(moments)}))


def test_no_rate_spans_a_failed_poll():
    probe = Probe(Scripted(counted(0), PollFailed("timeout", "Late.")))
    probe.poll()
    assert probe.memory()
    failure_of(probe)
    assert probe.memory() == {}


def test_memory_lets_another_probe_go_on(a_second_a_poll):
    first = Probe(Scripted(counted(0)))
    first.poll()
    memory = json.loads(json.dumps(first.memory()))
    assert Probe(Scripted(counted(8)), memory=memory).poll().metrics == {"n": 8}
    assert Probe(Scripted(counted(8)), memory={"from": "another version"}).poll().metrics == {}


def test_only_finite_values_come_out():
    assert Probe(Scripted(RawReading({"a": math.nan, "b": math.inf, "c": 1}))).poll().metrics == {"c": 1}


def test_a_secret_that_the_server_repeats_is_masked():
    probe = Probe(Scripted(PollFailed("reply", "It says: bad xhunter222x, or a.")), ("hunter222", "a"))
    assert str(failure_of(probe)) == "It says: bad x***x, or ***."
