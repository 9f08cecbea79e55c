import numpy as np
import pytest

from apps.analysis.analyse import analyse
from apps.analysis.model import Adjustments, Review, RunTrace
from apps.formats.model import ParsedRun
from benchmarks.latency_episodes import scores, without_episodes
from tests.analysis.traces import climbing, kinds, lowered, noisy, spans, trace


def raised(*stretches, by=3.0, rate=None, noise=0.05):
    rate = noisy(600) if rate is None else rate
    latency_ms = lowered(noisy(len(rate), 10, noise, seed=1), *stretches, to=by)
    return trace(rate, latency_ms=latency_ms, latency_figure="p95")


@pytest.mark.parametrize("stretch", [(200, 206), (200, 260), (100, 400)])
def test_latency_that_rises_while_throughput_holds_is_an_episode(stretch):
    analysis = analyse(raised(stretch))
    (episode,) = analysis.findings
    assert (episode.kind, episode.start_s, episode.end_s) == ("latency", *stretch)
    assert (episode.usual_latency_ms, episode.raised_latency_ms) == pytest.approx((10, 30), rel=0.05)
    assert (episode.depth, episode.lost_work, analysis.stability.severity) == (0, 0, "none")
    assert "Its p95 latency rose from " in analysis.sentence


def test_only_an_episode_that_lasts_until_the_end_has_not_recovered():
    lasting, passing = (analyse(raised((400, stop))) for stop in (600, 580))
    assert [(f.end_s, f.recovered) for f in lasting.findings + passing.findings] == [
        (600, False),
        (580, True),
    ]
    assert lasting.sentence.endswith("around 400 s and never came back.")


def test_episodes_that_recur_are_one_rhythm():
    analysis = analyse(raised(*((start, start + 8) for start in range(50, 560, 60))))
    assert [(r.kind, r.count, r.period_s, r.duration_s) for r in analysis.rhythms] == [("latency", 9, 60, 8)]


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (raised((200, 201), by=20), []),
        (raised((200, 260), by=1.2), []),
        (raised((200, 213), rate=lowered(noisy(600), (200, 210), to=0.1)), ["stall"]),
        (raised((200, 230), rate=lowered(noisy(600), (200, 230), to=0.7)), ["dip"]),
        (raised((300, 600), rate=lowered(noisy(600), (300, 600), to=0.6)), ["shift"]),
        (raised((0, 50), rate=climbing(60)), ["warmup"]),
    ],
)
def test_a_spike_a_small_rise_and_the_latency_of_other_findings_are_no_episodes(run, expected):
    assert kinds(analyse(run)) == expected


def test_a_fall_that_hides_in_the_noise_is_told_with_the_episode():
    rate = lowered(np.tile([400.0, 1000, 700, 1600, 1300], 24), (40, 80), to=0.65)
    analysis = analyse(raised((40, 80), rate=rate))
    assert spans(analysis, "latency") == [(40, 80)]
    assert analysis.sentence.endswith("with throughput 35% lower.")


def test_sensitivity_and_dismissal_apply_to_episodes():
    run = raised((200, 260), by=1.8)
    assert kinds(analyse(run, Adjustments(sensitivity="low"))) == []
    dismissed = analyse(run, Adjustments(reviews=(Review("latency", 200, 260, dismissed=True),)))
    assert ([f.dismissed for f in dismissed.findings], "latency" in dismissed.sentence) == ([True], False)


@pytest.mark.parametrize(
    ("figures", "chosen"),
    [(("max", "avg", "p99", "p95"), "p95"), (("max", "avg"), "avg"), (("stddev",), None)],
)
def test_episodes_are_sought_in_the_most_telling_latency(figures, chosen):
    series = {f"latency_{figure}_ms": np.ones(3) for figure in figures}
    run = ParsedRun("table", series={"t_s": np.arange(1.0, 4), "throughput": np.ones(3), **series})
    assert RunTrace.of(run).latency_figure == chosen


def test_no_episode_is_invented_in_the_simulated_runs():
    assert [score.false for score in scores(without_episodes(range(1))).values()] == [0, 0, 0, 0]
