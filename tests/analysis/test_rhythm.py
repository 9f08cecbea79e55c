import numpy as np

from apps.analysis.analyse import analyse
from benchmarks.stall_simulator import row_driven
from tests.analysis.traces import lowered, noisy, trace


def stalled_at(starts_s, length_s=4, size=3030):
    return lowered(noisy(size), *((at, at + length_s) for at in starts_s))


def test_a_hundred_stalls_read_as_one_pattern():
    analysis = analyse(trace(stalled_at(range(30, 3001, 30))))
    (rhythm,) = analysis.rhythms
    assert (rhythm.count, rhythm.period_s, rhythm.text) == (100, 30, "every 30 s, about 4 s each")
    assert {finding.rhythm for finding in analysis.findings} == {0}


def test_iibench_stalls_recur_in_rows():
    (rhythm,) = analyse(row_driven(np.random.default_rng(0)).trace).rhythms
    assert rhythm.text.startswith("every 100 million rows")
    assert rhythm.period_s is None


def test_missed_beats_do_not_change_the_period():
    starts_s = [at for at in range(60, 3000, 60) if at % 240]
    (rhythm,) = analyse(trace(stalled_at(starts_s))).rhythms
    assert (rhythm.count, rhythm.text) == (len(starts_s), "every 60 s with gaps, about 4 s each")


def test_pairs_of_stalls_are_clusters_of_one_period():
    (rhythm,) = analyse(trace(stalled_at([*range(60, 3000, 60), *range(70, 3000, 60)], 2))).rhythms
    assert rhythm.text == "in clusters every 60 s, about 2 s each"


def test_one_long_stall_does_not_hide_in_a_rhythm():
    analysis = analyse(trace(lowered(stalled_at(range(100, 3000, 100)), (1500, 1560))))
    assert [(f.start_s, f.end_s) for f in analysis.findings if f.rhythm is None] == [(1500, 1560)]
    assert "the longest 60 s" in analysis.sentence


def test_a_wandering_period_is_called_rough():
    starts_s = np.cumsum(np.random.default_rng(0).integers(40, 80, 40))
    (rhythm,) = analyse(trace(stalled_at(starts_s))).rhythms
    assert rhythm.text.startswith("roughly every")


def test_stalls_and_dips_can_share_one_beat():
    starts_s = np.cumsum(np.random.default_rng(0).integers(40, 80, 40))
    deep = np.random.default_rng(1).random(40) < 0.5
    rate = lowered(stalled_at(starts_s[deep]), *((at, at + 4) for at in starts_s[~deep]), to=0.6)
    stalls, dips = analyse(trace(rate)).rhythms
    assert stalls.text.startswith("taking turns with dips, roughly every")
    assert stalls.period_s == dips.period_s


def test_stalls_at_random_times_seldom_pass_for_a_beat():
    random = np.random.default_rng(0)
    runs = [stalled_at(random.integers(10, 3000, count), 2) for count in (3, 4, 6, 12, 40) * 12]
    rhythms = [rhythm for rate in runs for rhythm in analyse(trace(rate)).rhythms]
    assert sum(rhythm.period_s is not None for rhythm in rhythms) <= 3
    assert "at irregular times, about 2 s each" in {rhythm.text for rhythm in rhythms}


def test_a_run_that_ends_on_a_beat_is_not_said_to_have_stopped_for_good():
    sentence = analyse(trace(stalled_at(range(30, 300, 30), 8, size=275))).sentence
    assert sentence.endswith("and ended during another stall.")
