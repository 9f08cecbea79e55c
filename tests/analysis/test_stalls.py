from pathlib import Path

import numpy as np
import pytest

from apps.analysis.analyse import analyse
from apps.analysis.model import RunTrace
from benchmarks.stall_labels import Score, score
from benchmarks.stall_simulator import CASES, slow_and_partial
from benchmarks.stalls import read_folder
from tests.analysis.traces import kinds, lowered, noisy, spans, trace


def test_a_stall_has_edges_depth_and_lost_work():
    rate = np.full(60, 1000.0)
    rate[20:24] = [400, 100, 100, 400]
    (stall,) = analyse(trace(rate)).findings
    assert (stall.kind, stall.start_s, stall.end_s) == ("stall", 20, 24)
    assert (stall.depth, stall.lost_work, stall.level) == pytest.approx((0.9, 3000, 1000))


@pytest.mark.parametrize("case", [case for case in CASES if case is not slow_and_partial])
def test_every_stall_of_a_hard_case_is_found_and_no_other(case):
    for seed in range(3):
        run = case(np.random.default_rng(seed))
        assert score(run, spans(analyse(run.trace), "stall")) == Score(found=len(run.stalls))


def test_every_stall_injected_into_a_real_server_is_found():
    runs = read_folder(Path(__file__).parents[2] / "benchmarks/recorded_stalls")
    total = sum((score(run, spans(analyse(run.trace), "stall")) for run in runs), Score())
    assert total.found == sum(len(run.stalls) for run in runs) > 0
    assert total.f1 >= 0.98


def test_a_partial_stall_at_a_low_rate_is_found_near_its_place():
    counts = np.random.default_rng(1).poisson(lowered(np.full(600, 4.0), (200, 260), to=0.2))
    (found,) = spans(analyse(trace(counts)), "stall")
    assert found == pytest.approx((200, 260), abs=5)


def test_a_stall_is_measured_against_the_level_at_that_point():
    rate = lowered(noisy(900) * np.geomspace(1, 0.1, 900), (800, 805))
    (stall,) = analyse(trace(rate)).findings
    assert stall.level == pytest.approx(128, rel=0.05)


def test_a_stall_that_wavers_around_half_is_one_stall():
    rate = noisy()
    rate[100:106] = [200, 300, 560, 300, 580, 200]
    assert spans(analyse(trace(rate)), "stall") == [(100, 106)]


def test_a_full_recovery_between_two_stalls_keeps_them_apart():
    assert spans(analyse(trace(lowered(noisy(), (100, 104), (105, 109)))), "stall") == [
        (100, 104),
        (105, 109),
    ]


def test_a_burst_of_work_does_not_hide_a_long_partial_stall():
    rate = lowered(noisy(900), (300, 420), (421, 540), to=0.2)
    assert spans(analyse(trace(rate)), "stall") == [(300, 420), (421, 540)]


def test_the_stretch_between_two_bursts_is_no_stall():
    assert kinds(analyse(trace(lowered(noisy(), (50, 53), (200, 203), to=4)))) == []


def test_empty_intervals_between_batches_of_rows_are_chance():
    rows = 1000 * np.random.default_rng(0).poisson(3, 600)
    assert spans(analyse(trace(rows, unit="rows/s", tool="iibench")), "stall") == []


def test_a_rate_in_bytes_is_not_mistaken_for_a_small_count():
    assert spans(analyse(trace(lowered(noisy(level=1.5), (50, 52)), unit="MiB/s")), "stall") == [(50, 52)]


def test_an_absent_interval_is_no_stall_and_does_not_lower_the_throughput():
    analysis = analyse(trace(lowered(np.full(60, 500.0), (20, 30), to=np.nan)))
    assert kinds(analysis) == []
    assert analysis.steady.throughput == 500


def test_a_long_last_line_of_pgbench_is_a_stall_that_never_recovers():
    run = RunTrace(
        np.append(np.arange(1.0, 37), 107.2), np.append(noisy(36), 0), tool="pgbench", complete=False
    )
    analysis = analyse(run)
    assert spans(analysis, "stall") == [(36, 107.2)]
    assert "stopped at 36 s and never recovered" in analysis.sentence


def test_the_catch_up_burst_does_not_raise_the_level():
    rate = lowered(lowered(noisy(60), (10, 25)), (25, 40), to=2)
    (stall,) = analyse(trace(rate, target_rate=1000)).findings
    assert stall.lost_work == pytest.approx(15_000, rel=0.03)
