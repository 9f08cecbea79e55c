import numpy as np
import pytest

from apps.analysis.analyse import analyse
from apps.analysis.comparison import ComparedRun, compare
from apps.analysis.model import Adjustments
from tests.analysis.traces import climbing, noisy, trace


def run(id_, rate, variant=None, cut_s=None, **fields):
    made = trace(rate, **fields)
    return ComparedRun(
        id_, variant or f"v{id_}", made, analyse(made, Adjustments(steady_start_s=cut_s)).steady
    )


def test_runs_share_the_window_in_which_all_are_steady():
    quick, slow = run(1, climbing(20, 500)), run(2, climbing(150))
    comparison = compare([quick, slow])
    assert (comparison.start_s, comparison.end_s) == (slow.steady.start_s, 500)
    assert comparison.values[1] == pytest.approx(quick.trace.throughput[int(comparison.start_s) :].mean())
    assert len(comparison.intervals[1]) == len(comparison.intervals[2])


def test_a_run_alone_keeps_its_own_figures_exactly():
    alone = run(1, climbing(50))
    comparison = compare([alone])
    assert comparison.values == {1: alone.steady.throughput}
    assert comparison.variation[1].cv == analyse(alone.trace).stability.cv
    assert comparison.notes == ()


def test_a_run_without_intervals_gives_the_tools_figure():
    comparison = compare([run(1, noisy()), run(2, [], overall=950.0), run(3, [])])
    assert (comparison.values[2], set(comparison.values), set(comparison.intervals)) == (950, {1, 2}, {1})
    assert "tool's own" in comparison.notes[0]


def test_stability_is_compared_at_the_coarser_interval():
    fine = noisy(600, noise=0.1)
    coarse = fine.reshape(-1, 10).mean(axis=1)
    comparison = compare([run(1, fine, cut_s=13), run(2, coarse, cut_s=0, interval_s=10)])
    assert comparison.interval_s == 10
    assert comparison.intervals[1] == pytest.approx(comparison.intervals[2])
    assert comparison.variation[1].cv == pytest.approx(comparison.variation[2].cv)


def test_a_run_cut_short_does_not_shorten_the_others():
    comparison = compare([run(1, noisy(600)), run(2, noisy(600, seed=1)), run(3, noisy(30))])
    assert (comparison.end_s, comparison.windows[3]) == (600, (0, 30))
    assert "ended too early" in comparison.notes[0]


def test_runs_whose_windows_barely_overlap_keep_their_own():
    runs = [run(1, noisy(400)), run(2, noisy(600), cut_s=390)]
    comparison = compare(runs)
    assert comparison.start_s is None
    assert comparison.values == {each.id: each.steady.throughput for each in runs}
    assert "keeps its own" in comparison.notes[0]


def test_an_order_that_depends_on_the_cut_is_pointed_out():
    comparison = compare([run(1, climbing(10), "quick"), run(2, climbing(100, level=1040, seed=1), "strong")])
    (reversal,) = comparison.reversals
    assert (reversal.variant, reversal.ahead_from_s) == ("quick", 0)
    assert (reversal.ahead, reversal.behind) == pytest.approx((0.04, 0.04), abs=0.01)
    assert comparison.notes == (reversal.text,)


def test_variants_that_are_equal_within_noise_raise_no_alarm():
    runs = [run(seed, climbing(30, 200, noise=0.15, seed=seed), f"v{seed // 3}") for seed in range(18)]
    assert compare(runs).reversals == ()


def test_a_slow_swing_does_not_hide_that_the_order_depends_on_the_cut():
    swinging = climbing(200, 5000) * (1 + 0.25 * np.sin(np.arange(5000) / 110))
    comparison = compare([run(1, swinging), run(2, climbing(900, 5000, level=1030, seed=1))])
    assert len(comparison.reversals) == 1


def test_a_clear_winner_raises_no_alarm():
    assert compare([run(1, climbing(10)), run(2, climbing(100, level=1500))]).reversals == ()


def test_no_runs_compare_to_nothing():
    comparison = compare([])
    assert (comparison.values, comparison.start_s, comparison.interval_s) == ({}, None, None)
