import pytest

from apps.analysis.analyse import analyse
from apps.analysis.model import Adjustments, Review
from tests.analysis.traces import climbing, lowered, noisy, spans, trace


def test_the_users_cut_replaces_the_detected_one():
    rate = climbing(100)
    analysis = analyse(trace(rate), Adjustments(steady_start_s=200, steady_end_s=550))
    assert (spans(analysis, "warmup"), spans(analysis, "shutdown")) == ([(0, 200)], [(550, 600)])
    assert analysis.steady.throughput == pytest.approx(rate[200:550].mean())
    assert analysis.steady.moved


def test_a_cut_at_the_start_leaves_no_warm_up():
    analysis = analyse(trace(climbing(100)), Adjustments(steady_start_s=0))
    assert (analysis.findings, analysis.steady.warmup_s) == ((), 0)


@pytest.mark.parametrize(("start_s", "end_s"), [(400, 300), (900, None), (None, 0)])
def test_a_cut_that_leaves_nothing_is_ignored_with_a_note(start_s, end_s):
    run = trace(climbing(100))
    analysis = analyse(run, Adjustments(steady_start_s=start_s, steady_end_s=end_s))
    assert analysis.steady == analyse(run).steady
    assert "ignored" in analysis.notes[0]


def test_a_dismissed_stall_stays_listed_but_is_not_counted():
    run = trace(lowered(noisy(), (50, 54), (200, 210)))
    analysis = analyse(run, Adjustments(reviews=(Review("stall", 201, 211, True, "backup"),)))
    assert [(f.dismissed, f.note) for f in analysis.findings] == [(False, ""), (True, "backup")]
    assert (analysis.stability.stalls, analysis.stability.longest_stall_s) == (1, 4)
    assert "stalled for 4 s at 50 s" in analysis.sentence


def test_a_dismissed_stall_leaves_its_rhythm():
    run = trace(lowered(noisy(), *((at, at + 2) for at in range(30, 280, 30))))
    analysis = analyse(run, Adjustments(reviews=(Review("stall", 30, 32, True),)))
    assert (analysis.findings[0].rhythm, analysis.rhythms[0].count) == (None, 8)


def test_dismissing_the_only_stall_does_not_claim_that_there_was_none():
    analysis = analyse(
        trace(lowered(noisy(), (50, 54))), Adjustments(reviews=(Review("stall", 50, 54, True),))
    )
    assert "no stall" not in analysis.sentence


def test_a_review_of_another_kind_or_place_changes_nothing():
    run = trace(lowered(noisy(), (50, 54)))
    reviews = (Review("dip", 50, 54, True), Review("stall", 54, 58, True))
    assert analyse(run, Adjustments(reviews=reviews)) == analyse(run)


def test_a_dismissed_warm_up_is_no_longer_cut():
    rate = climbing(100)
    analysis = analyse(trace(rate), Adjustments(reviews=(Review("warmup", 0, 90, True),)))
    assert analysis.findings[0].dismissed
    assert analysis.steady.throughput == pytest.approx(rate.mean())
