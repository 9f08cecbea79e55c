import numpy as np
import pytest

from apps.analysis.analyse import analyse
from apps.analysis.model import Adjustments
from tests.analysis.traces import kinds, lowered, noisy, spans, trace


@pytest.mark.parametrize("length_s", [1, 5, 40, 200])
def test_a_shallow_fall_that_comes_back_is_one_dip(length_s):
    (dip,) = analyse(trace(lowered(noisy(2000), (700, 700 + length_s), to=0.7))).findings
    assert (dip.kind, dip.start_s, dip.end_s) == (
        "dip",
        700,
        pytest.approx(700 + length_s, abs=length_s / 20),
    )
    assert dip.lost_work == pytest.approx(300 * length_s, rel=0.15)


@pytest.mark.parametrize("noise", [0.02, 0.1, 0.25])
def test_noise_alone_gives_no_findings(noise):
    assert kinds(analyse(trace(noisy(3600, noise=noise)))) == []


def test_the_partial_intervals_at_the_edges_of_a_stall_are_no_dips():
    assert kinds(analyse(trace(lowered(lowered(noisy(), (99, 106), to=0.6), (100, 105))))) == ["stall"]


def test_sensitivity_moves_the_line_for_dips():
    rate = lowered(lowered(noisy(noise=0.01), (50, 55), to=0.89), (150, 155), to=0.78)
    found = [len(analyse(trace(rate), Adjustments(level)).findings) for level in ("low", "normal", "high")]
    assert found == [0, 1, 2]


@pytest.mark.parametrize("factor", [0.3, 0.75, 1.6])
def test_a_lasting_move_is_a_shift_with_both_levels(factor):
    (shift,) = analyse(trace(lowered(noisy(1000), (333, 1000), to=factor))).findings
    assert (shift.kind, shift.start_s) == ("shift", 333)
    assert (shift.level, shift.level_after) == pytest.approx((1000, 1000 * factor), rel=0.03)


@pytest.mark.parametrize("at", [200, 600])
def test_a_start_at_under_half_speed_is_a_warm_up_that_ends_in_a_shift(at):
    analysis = analyse(trace(lowered(noisy(1000), (0, at), to=0.35)))
    assert (spans(analysis, "warmup"), spans(analysis, "shift")) == ([(0, at)], [(at, at + 1)])
    assert analysis.steady.throughput == pytest.approx(1000, rel=0.01)
    assert "of warm-up (which ends in a step up from 3" in analysis.sentence


@pytest.mark.parametrize("slow", [[(0, 850)], [(0, 300), (700, 1000)]])
def test_a_slow_start_stays_in_unless_the_higher_level_lasts(slow):
    analysis = analyse(trace(lowered(noisy(1000), *slow, to=0.35)))
    assert analysis.steady.start_s == 0


def test_a_stall_into_a_lower_level_is_a_stall_and_a_shift():
    analysis = analyse(trace(lowered(lowered(noisy(), (150, 300), to=0.3), (150, 160))))
    assert spans(analysis, "stall") == [(150, 160)]
    assert spans(analysis, "shift") == [(160, 161)]


def test_a_steady_decline_is_no_shift():
    assert kinds(analyse(trace(noisy(900) * np.linspace(1, 0.1, 900)))) == []


def test_a_dip_can_take_up_half_of_a_short_run():
    analysis = analyse(trace(lowered(noisy(35, noise=0.06), (12, 29), to=0.6)))
    assert (kinds(analysis), spans(analysis, "dip")) == (["dip"], [(12, 29)])


@pytest.mark.parametrize(("size", "length_s"), [(60, 3), (10_000, 100)])
def test_a_fall_just_before_the_end_is_a_shift(size, length_s):
    analysis = analyse(trace(lowered(noisy(size), (size - length_s, size), to=0.25)))
    assert [(f.kind, f.start_s) for f in analysis.findings] == [("shift", size - length_s)]
