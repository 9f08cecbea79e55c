import numpy as np
import pytest

from apps.analysis.analyse import analyse
from apps.analysis.findings.severity import stall_flag
from apps.analysis.model import Adjustments, RunTrace
from apps.formats.model import ParsedRun
from tests.analysis.traces import lowered, noisy, trace


def test_the_figures_match_their_definitions():
    rate = lowered(noisy(200), (50, 58), (120, 122))
    stability = analyse(trace(rate)).stability
    assert (stability.stalls, stability.stalled_share, stability.longest_stall_s) == (2, 0.05, 8)
    assert stability.cv == pytest.approx(rate.std(ddof=1) / rate.mean())
    assert [stability.p1, stability.p5] == pytest.approx(np.percentile(rate, [1, 5]))


def test_the_wobble_of_independent_intervals_is_the_standard_error_of_their_mean():
    rates = np.random.default_rng(1).normal(1000, 30, (20, 400))
    wobbles = [analyse(trace(rate)).stability.wobble for rate in rates]
    assert np.mean(wobbles) == pytest.approx(0.03 / 20, rel=0.2)


def test_a_slow_swing_adds_far_more_wobble_than_a_quick_one():
    slow, quick = (
        analyse(trace(1000 + 30 * np.sin(2 * np.pi * np.arange(600) / period_s))).stability
        for period_s in (300, 7)
    )
    assert slow.cv == pytest.approx(quick.cv, rel=0.1)
    assert slow.wobble > 10 * quick.wobble


def test_a_window_of_a_few_intervals_has_no_wobble():
    assert analyse(trace(noisy()), Adjustments(steady_start_s=10, steady_end_s=13)).stability.wobble is None


def test_a_long_line_weighs_as_much_as_its_time():
    t_s = np.concatenate((np.arange(1.0, 41), np.arange(60.0, 101)))
    analysis = analyse(RunTrace(t_s, np.where(t_s == 60, 0.0, 1000.0)))
    assert analysis.steady.throughput == 800
    assert (analysis.stability.stalled_share, analysis.stability.p5) == (0.2, 0)


@pytest.mark.parametrize(("target", "met"), [(None, None), (1000, True), (1050, False)])
def test_a_target_rate_is_met_or_missed(target, met):
    assert analyse(trace(noisy(), target_rate=target)).stability.rate_met is met


def test_a_calm_run_says_how_short_a_stall_could_have_been_seen():
    assert (
        analyse(trace(np.full(60, 500), 30)).sentence
        == "Held 500 tps, with no stall seen (the shortest visible is 30 s)."
    )


def test_at_a_low_rate_the_shortest_visible_stall_is_longer_and_is_really_seen():
    counts = np.random.default_rng(0).poisson(4, 600)
    shortest_s = int(analyse(trace(counts)).stability.shortest_visible_stall_s)
    assert shortest_s > 1
    assert analyse(trace(lowered(counts * 1.0, (300, 300 + shortest_s)))).stability.stalls == 1


@pytest.mark.parametrize(("tool", "flag"), [("sysbench", "--report-interval=1"), ("pgbench", "--progress=1")])
@pytest.mark.parametrize("size", [0, 3])
def test_too_few_intervals_cannot_be_judged(tool, flag, size):
    analysis = analyse(trace(noisy(size), tool=tool))
    assert (analysis.judged, analysis.steady, analysis.stability) == (False, None, None)
    assert "cannot be judged" in analysis.sentence
    # A run that has intervals had the option.
    assert (flag in analysis.sentence) == (size == 0)


def test_a_run_without_a_series_cannot_be_judged():
    assert not analyse(RunTrace.of(ParsedRun("sysbench", throughput=100.0))).judged


def test_a_run_that_counts_no_work_cannot_be_judged():
    analysis = analyse(trace(np.zeros(60)))
    assert not analysis.judged
    assert "zero throughput" in analysis.sentence


@pytest.mark.parametrize(("unit", "period_s"), [("NOPM", 60), ("rows/h", 3600)])
def test_a_rate_per_minute_or_hour_loses_the_same_work_and_hides_the_same_stalls(unit, period_s):
    rate = lowered(noisy(level=4), (100, 130))
    per_second, other = analyse(trace(rate)), analyse(trace(rate * period_s, unit=unit))
    assert [finding.lost_work for finding in other.findings] == [pytest.approx(120, rel=0.05)]
    assert other.stability.shortest_visible_stall_s == per_second.stability.shortest_visible_stall_s > 1


@pytest.mark.parametrize(
    ("size", "stalls", "severity", "flag"),
    [
        (60, [], "none", ""),
        (30, [(20, 21)], "minor", "1 s stall"),
        (60, [(20, 25)], "serious", "5 s stall"),
        (3600, [(100, 102), (900, 901)], "minor", "2 stalls, under 0.1%"),
        (3600, [(100, 130)], "serious", "30 s stall"),
        (3600, [(at, at + 1) for at in range(100, 3180, 20)], "serious", "154 stalls, 4.3%"),
    ],
)
def test_stalls_are_graded_by_the_time_that_they_took(size, stalls, severity, flag):
    stability = analyse(trace(lowered(noisy(size), *stalls))).stability
    assert (stability.severity, stall_flag(vars(stability))) == (severity, flag)
