"""Deep falls that are neither warm-up nor all clear, and sentences that agree with their own numbers."""

import re

import numpy as np
import pytest

from apps.analysis.analyse import analyse
from apps.analysis.model import Adjustments, Review
from tests.analysis.traces import kinds, lowered, noisy, spans, trace


def shaped(points, interval_s, seed=0):
    """A run through the given pairs of a time and a rate."""
    times_s, rates = zip(*points, strict=True)
    t_s = np.arange(interval_s, times_s[-1] + 1, interval_s)
    return trace(np.interp(t_s, times_s, rates) * noisy(len(t_s), 1, seed=seed), interval_s)


@pytest.mark.parametrize("interval_s", [1, 10])
@pytest.mark.parametrize("floor", [50, 400])
@pytest.mark.parametrize("climb_s", [10, 300])
def test_a_long_collapse_after_a_brief_start_is_not_cut_as_warm_up(interval_s, floor, climb_s):
    points = [(0, 400), (20, 950), (100, 950), (140, floor), (1300, floor), (1300 + climb_s, 1000)]
    analysis = analyse(shaped([*points, (3600, 1000)], interval_s))
    assert analysis.steady.start_s <= 30
    ((start_s, end_s),) = spans(analysis, "stall")
    assert (start_s <= 140, end_s >= 1290) == (True, True)
    assert not re.search("Held|no stall seen", analysis.sentence)


def test_a_small_setback_while_the_caches_fill_is_still_warm_up():
    points = [(0, 100), (100, 600), (200, 480), (300, 480), (500, 1000), (3600, 1000)]
    analysis = analyse(shaped(points, 5))
    assert kinds(analysis) == ["warmup"]
    assert 450 <= analysis.steady.start_s <= 550


@pytest.mark.parametrize(("interval_s", "fall_s"), [(1, 1), (1, 40), (10, 10), (10, 20)])
def test_a_lasting_fall_is_one_finding_and_no_all_clear(interval_s, fall_s):
    analysis = analyse(shaped([(0, 500), (700, 500), (700 + fall_s, 60), (1500, 60)], interval_s))
    (shift,) = analysis.findings
    assert (shift.kind, 700 <= shift.start_s <= 700 + fall_s) == ("shift", True)
    assert analysis.stability.lasting_fall == pytest.approx(0.88, abs=0.02)
    assert f"fell by {shift.depth:.0%} for good" in analysis.sentence
    assert "no stall" not in analysis.sentence


def test_a_lasting_rise_keeps_its_all_clear():
    analysis = analyse(trace(lowered(noisy(600), (0, 150), to=0.3)))
    assert (kinds(analysis), analysis.stability.lasting_fall) == (["warmup", "shift"], None)
    assert "no stall seen" in analysis.sentence


def test_a_dismissed_fall_is_not_flagged():
    run = trace(lowered(noisy(600), (300, 600), to=0.2))
    analysis = analyse(run, Adjustments(reviews=(Review("shift", 300, 301, dismissed=True),)))
    assert analysis.stability.lasting_fall is None
    assert "fell" not in analysis.sentence


@pytest.mark.parametrize(("word", "low", "high"), [("rising", 1500, 3400), ("falling", 3400, 1500)])
def test_the_levels_of_a_sawtooth_go_the_way_that_the_sentence_says(word, low, high):
    # It begins late in one tooth and ends early in another, so its ends go the other way.
    rate = np.tile(np.linspace(low, high, 200), 3)[140:460] * noisy(320, 1, 0.01)
    found = re.search(rf"{word} from ([\d,]+) to ([\d,]+)", analyse(trace(rate, 5)).sentence)
    first, second = (int(number.replace(",", "")) for number in found.groups())
    assert (first, second) == pytest.approx((low, high), rel=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_a_rhythm_is_shorter_than_its_period(seed):
    beats = 20 * np.cumsum(np.random.default_rng(seed).choice([1, 1, 2, 2, 2, 3], 80))
    rate = np.zeros(beats[-1] + 1)
    rate[[0, *beats]] = 5000
    timed = [rhythm for rhythm in analyse(trace(rate)).rhythms if rhythm.period_s]
    assert timed
    assert all(rhythm.duration_s < rhythm.period_s for rhythm in timed)
