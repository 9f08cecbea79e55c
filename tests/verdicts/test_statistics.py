"""Small seeded samples of benchmarks/verdicts.py, and properties of any input."""

import math
from statistics import geometric_mean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import stdtrit

from apps.analysis.verdicts.change_points import find_changes
from apps.analysis.verdicts.judge import judge
from apps.analysis.verdicts.model import CellSample, RunTally
from benchmarks.verdict_simulator import Scenario
from benchmarks.verdicts import measure

results = st.lists(st.floats(1e-9, 1e13), min_size=1, max_size=4)
sides = st.dictionaries(st.sampled_from([None, "a", "b"]), results, min_size=1)
samples = st.builds(
    CellSample,
    sides,
    sides,
    st.booleans(),
    st.lists(results, max_size=2),
    st.lists(st.lists(results, max_size=4), max_size=1),
    concurrency=st.none() | st.integers(1, 4),
    wobble=st.lists(st.floats(0, 1), max_size=2),
)
single = st.fixed_dictionaries({None: st.lists(st.floats(0.5, 2), min_size=1, max_size=1)})
single_runs = st.builds(CellSample, single, single, concurrency=st.integers(1, 8))
tallies = st.lists(
    st.builds(RunTally, st.sampled_from([0, 1, 30, 60]), st.just(60), st.just(1)), min_size=1, max_size=3
)


def measured(scenario):
    rates = measure(scenario, 400, np.random.default_rng(3))
    assert 0.91 <= rates["covered"] <= 0.99
    assert rates["overall_covered"] >= 0.91
    return rates["benchhub"]


def test_false_alarms_stay_within_the_documented_one_percent():
    scenarios = [
        Scenario(0.05, noisier=3),
        Scenario(nights=8, offset=0.05),
        Scenario(noisier=3, noisy_cells=2),
        Scenario(0.1, cells=12, repeats=1, wobble=0.003),
        Scenario(0.05, cells=4, repeats=1),
    ]
    rates = list(map(measured, scenarios))
    assert np.mean(rates) <= 0.01
    assert max(rates) <= 0.015  # 1%, and one standard error of 400 trials


@pytest.mark.parametrize(
    ("scenario", "least"),
    [
        (Scenario(loss=0.1), 0.9),
        (Scenario(loss=0.1, noisier=10), 0.85),
        (Scenario(0.05, loss=0.1, broad=True), 0.95),
        (Scenario(0.03, cells=12, repeats=1, loss=0.12, broad=True), 0.95),
    ],
)
def test_losses_are_caught_about_as_often_as_is_documented(scenario, least):
    assert measured(scenario) >= least


@pytest.mark.parametrize(("cells", "repeats"), [(6, 3), (24, 3), (37, 1)])
def test_a_side_that_is_slightly_off_is_not_called(cells, repeats):
    rates = measure(Scenario(0.01, cells, repeats, side_offset=0.01), 150, np.random.default_rng(3))
    assert rates["benchhub"] <= 0.01
    assert rates["overall_covered"] >= 0.92


def test_a_small_loss_in_many_cells_is_caught():
    assert measure(Scenario(0.03, 24, loss=0.06, broad=True), 60, np.random.default_rng(3))["overall"] >= 0.95


def test_a_lone_cell_gets_the_interval_of_a_t_test_on_logarithms():
    before, after = np.log([100, 104, 98, 101]), np.log([90, 93, 88, 94])
    ((cell,),) = judge([[CellSample({None: np.exp(before)}, {None: np.exp(after)})]]).main
    half = stdtrit(6, 0.975) * math.sqrt((before.var(ddof=1) + after.var(ddof=1)) / 4)
    gap = after.mean() - before.mean()
    assert (cell.ci_low, cell.ci_high) == pytest.approx(np.exp([gap - half, gap + half]))


def test_the_repeats_that_it_asks_for_are_enough():
    random = np.random.default_rng(4)

    def cells(repeats, ratio):
        runs = np.exp(random.normal(0, 0.05, (6, 2, repeats))).tolist()
        return [[CellSample({None: one}, {None: [ratio * value for value in other]}) for one, other in runs]]

    more = int(
        np.median(
            [cell.more_repeats for _ in range(10) for cell in judge(cells(3, 1), aimed_loss=0.08).main[0]]
        )
    )
    called = [
        cell.verdict == "regression" for _ in range(40) for cell in judge(cells(3 + more, 0.92)).main[0]
    ]
    assert 0.7 < np.mean(called) < 0.97


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(samples, min_size=1, max_size=3) | st.lists(single_runs | samples, min_size=4, max_size=12),
    st.lists(st.tuples(tallies, tallies), max_size=2),
    st.none() | st.floats(0, 1),
    st.lists(results, max_size=3),
)
def test_a_verdict_never_contradicts_its_interval(cells, stalls, noise, elsewhere):
    found = judge([cells], stalls=stalls, noise=noise, elsewhere=elsewhere)
    whole = found.overall()
    assert 0 < whole.ci_low < whole.ratio < whole.ci_high < math.inf
    assert whole.ratio == pytest.approx(geometric_mean(cell.ratio for cell in found.main[0]))
    assert whole.verdict in ("unchanged", "inconclusive") or not whole.ci_low <= 1 <= whole.ci_high
    assert [cell.ratio for cell in found.main[0]] == [judge([[one]]).main[0][0].ratio for one in cells]
    for cell in (*found.main[0], *found.stalls):
        assert 0 <= cell.ci_low <= cell.ratio <= cell.ci_high < math.inf
        if cell.verdict == "unchanged":
            assert 0.98 <= cell.ci_low <= cell.ci_high <= 1.02
        elif cell.verdict != "inconclusive":
            assert not cell.ci_low <= 1 <= cell.ci_high


@pytest.mark.parametrize(
    ("levels", "changes"),
    [
        ([1] * 60, []),
        ([1] * 30 + [0.9] * 2, [30]),
        ([1] * 30 + [0.5], []),
        ([1] * 20 + [0.5] + [1] * 20, []),
        ([1] * 20 + [0.9] * 4 + [1] * 20 + [1.3] * 9, [20, 24, 44]),
        ([1] * 100 + [0.99] * 100, []),
    ],
)
@pytest.mark.parametrize("noise", [0, 0.01])
def test_lasting_changes_are_found_where_they_begin(levels, changes, noise):
    assert find_changes(levels * np.exp(np.random.default_rng(5).normal(0, noise, len(levels)))) == changes
