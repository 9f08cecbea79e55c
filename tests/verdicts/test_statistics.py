"""Small seeded samples of benchmarks/verdicts.py, and properties of any input."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import stdtrit

from apps.analysis.verdicts.change_points import find_changes
from apps.analysis.verdicts.judge import judge
from apps.analysis.verdicts.model import Sample, Tally
from benchmarks.verdict_simulator import Scenario
from benchmarks.verdicts import measure

results = st.lists(st.floats(1e-9, 1e13), min_size=1, max_size=4)
sides = st.dictionaries(st.sampled_from([None, "a", "b"]), results, min_size=1)
samples = st.builds(
    Sample,
    sides,
    sides,
    st.booleans(),
    st.lists(results, max_size=2),
    st.lists(st.lists(results, max_size=4), max_size=1),
)
tallies = st.lists(
    st.builds(Tally, st.sampled_from([0, 1, 30, 60]), st.just(60), st.just(1)), min_size=1, max_size=3
)


@pytest.mark.parametrize(
    ("scenario", "least", "most"),
    [
        (Scenario(0.05, noisier=3), 0, 0.025),
        (Scenario(nights=8, offset=0.05), 0, 0.025),
        (Scenario(loss=0.1), 0.92, 1),
        (Scenario(loss=0.1, noisier=10), 0.9, 1),
    ],
)
def test_the_error_rates_are_near_those_that_are_documented(scenario, least, most):
    rates = measure(scenario, 400, np.random.default_rng(3))
    assert least <= rates["benchhub"] <= most
    assert 0.92 <= rates["covered"] <= 0.98


def test_a_lone_cell_gets_the_interval_of_a_t_test_on_logarithms():
    before, after = np.log([100, 104, 98, 101]), np.log([90, 93, 88, 94])
    ((cell,),) = judge([[Sample({None: np.exp(before)}, {None: np.exp(after)})]]).main
    half = stdtrit(6, 0.975) * math.sqrt((before.var(ddof=1) + after.var(ddof=1)) / 4)
    gap = after.mean() - before.mean()
    assert (cell.ci_low, cell.ci_high) == pytest.approx(np.exp([gap - half, gap + half]))


def test_the_repeats_that_it_asks_for_are_enough():
    random = np.random.default_rng(4)

    def cells(repeats, ratio):
        runs = np.exp(random.normal(0, 0.05, (6, 2, repeats))).tolist()
        return [[Sample({None: one}, {None: [ratio * value for value in other]}) for one, other in runs]]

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
@given(st.lists(samples, min_size=1, max_size=3), st.lists(st.tuples(tallies, tallies), max_size=2))
def test_a_verdict_never_contradicts_its_interval(cells, stalls):
    found = judge([cells], stalls=stalls)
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
