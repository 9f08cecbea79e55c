import numpy as np
import pytest

from apps.analysis.analyse import analyse
from tests.analysis.traces import climbing, kinds, lowered, noisy, spans, trace


def test_the_climb_is_left_out_and_the_stalls_are_kept_in():
    steady = analyse(trace(lowered(climbing(100), (300, 350)))).steady
    assert steady.warmup_s == pytest.approx(100, abs=6)
    assert steady.throughput == pytest.approx(900, rel=0.01)
    assert steady.reached


@pytest.mark.parametrize("size", [30, 600, 50_000])
def test_a_brief_warm_up_is_found_in_a_run_of_any_length(size):
    assert analyse(trace(climbing(4, size))).steady.start_s == pytest.approx(4, abs=1)


def test_idle_intervals_at_the_start_are_warm_up():
    analysis = analyse(trace(lowered(noisy(), (0, 40))))
    assert kinds(analysis) == ["warmup"]
    assert analysis.steady.start_s == 40


def test_a_stall_during_warm_up_is_told_but_is_not_in_the_steady_figures():
    analysis = analyse(trace(lowered(climbing(150), (80, 84))))
    assert "stalled for 4 s at 80 s during warm-up" in analysis.sentence
    assert analysis.stability.stalls == 0


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        (np.geomspace(1, 0.1, 1000), "falling"),
        (np.linspace(0.1, 1, 1000), "rising"),
        (1 + 0.4 * np.sin(np.arange(1000) / 40), "swinging"),
    ],
)
def test_a_run_that_keeps_moving_never_reaches_a_steady_state(shape, words):
    analysis = analyse(trace(noisy(1000) * shape))
    assert not analysis.steady.reached
    assert f"never reached a steady state ({words}" in analysis.sentence


def test_a_fast_start_stays_in_and_is_pointed_out():
    analysis = analyse(trace(noisy() * (1 + 2 * np.exp(-np.arange(300) / 8))))
    assert analysis.steady.start_s == 0
    assert "starts above its level" in analysis.notes[0]


def test_idle_intervals_after_the_threads_have_left_are_a_shutdown():
    threads = lowered(np.full(300, 8.0), (250, 300), to=0.25)
    analysis = analyse(trace(lowered(noisy(), (250, 300)), threads=threads, concurrency=8))
    assert kinds(analysis) == ["shutdown"]
    assert analysis.steady.end_s == 250


def test_the_same_intervals_with_every_thread_waiting_are_the_worst_stall():
    analysis = analyse(trace(lowered(noisy(), (250, 300)), threads=np.full(300, 8.0), concurrency=8))
    (stall,) = analysis.findings
    assert (stall.kind, stall.start_s, stall.end_s, stall.recovered) == ("stall", 250, 300, False)
    assert analysis.steady.throughput == pytest.approx(1000 * 250 / 300, rel=0.01)


def test_a_stall_until_the_planned_end_is_followed_by_the_shutdown():
    analysis = analyse(trace(lowered(noisy(), (200, 300)), planned_duration_s=240))
    assert (spans(analysis, "stall"), spans(analysis, "shutdown")) == ([(200, 240)], [(240, 300)])


def test_threads_that_die_before_the_planned_end_are_no_shutdown():
    threads = lowered(np.full(300, 8.0), (250, 300), to=0.25)
    run = trace(lowered(noisy(), (250, 300)), threads=threads, planned_duration_s=600, complete=False)
    analysis = analyse(run)
    assert kinds(analysis) == ["stall"]
    assert "end at 300 s of a planned 600 s" in analysis.notes[0]


def test_losing_one_thread_early_does_not_end_the_run():
    threads = lowered(np.full(300, 8.0), (50, 300), to=7 / 8)
    assert analyse(trace(noisy(), threads=threads, concurrency=8)).steady.end_s == 300


@pytest.mark.parametrize("busy", [0.003, 0.7])
def test_the_partly_busy_last_line_of_iibench_is_a_shutdown(busy):
    analysis = analyse(trace(lowered(noisy(), (299, 300), to=busy), tool="iibench"))
    assert spans(analysis, "shutdown") == [(299, 300)]


def test_a_slightly_slower_first_half_of_a_short_run_is_no_warm_up():
    assert analyse(trace(lowered(noisy(20), (0, 9), to=0.82))).steady.start_s == 0


def test_a_full_last_interval_counts_although_the_threads_have_left():
    threads = lowered(np.full(60, 8.0), (59, 60))
    assert analyse(trace(noisy(60), threads=threads, concurrency=8)).steady.end_s == 60


def test_a_run_that_decays_warms_up_to_its_peak():
    steady = analyse(trace(climbing(30, 900) * np.geomspace(1, 0.1, 900))).steady
    assert steady.warmup_s == pytest.approx(30, abs=6)


def test_a_quiet_end_at_a_very_low_rate_is_chance():
    assert kinds(analyse(trace(np.random.default_rng(0).poisson(0.05, 600)))) == []


def test_the_steep_start_of_a_ragged_climb_is_cut():
    rate = lowered(lowered(noisy(30), (0, 1), to=0.55), (1, 11), to=0.88)
    assert analyse(trace(rate)).steady.start_s == 1
