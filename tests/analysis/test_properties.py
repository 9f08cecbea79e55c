import json
from dataclasses import asdict, replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.analysis.analyse import analyse
from apps.analysis.model import Adjustments, RunTrace
from apps.analysis.verdicts.window_check import ComparedRun, compare_windows
from benchmarks import stall_simulator as simulator

pytestmark = pytest.mark.filterwarnings("error")
repeatable = settings(max_examples=60, deadline=None, derandomize=True, database=None)

SHAPES = (
    simulator.plain,
    simulator.brief_and_noisy,
    simulator.warmup,
    simulator.decay,
    simulator.shift,
    simulator.mostly_stalled,
    simulator.dips_only,
    simulator.never_recovers,
    simulator.pgbench_gap,
)


@st.composite
def busy_traces(draw):
    """Runs with so many events in each interval that counting noise plays no part."""
    random = np.random.default_rng(draw(st.integers(0, 10_000)))
    run = draw(st.sampled_from(SHAPES))(random).trace
    return replace(run, throughput=run.throughput * 100 * random.uniform(1, 1.001, len(run.t_s)))


@st.composite
def odd_traces(draw):
    rates = st.one_of(st.sampled_from([0.0, 1.0, 1000.0, np.nan]), st.floats(0.01, 1e7))
    pieces = draw(
        st.lists(st.tuples(rates, st.integers(1, 60), st.sampled_from([1, 1, 1, 0.1, 30])), max_size=14)
    )
    counts = [count for _, count, _ in pieces]
    rate = np.repeat([rate for rate, _, _ in pieces], counts).astype(float)
    if draw(st.booleans()):
        rate *= np.random.default_rng(len(rate)).lognormal(0, 0.2, len(rate))
    start_s = draw(st.sampled_from([0.0, 500.0]))
    return RunTrace(
        t_s=start_s + np.cumsum(np.repeat([length_s for _, _, length_s in pieces], counts)),
        throughput=rate,
        start_s=start_s,
        threads=draw(st.sampled_from([None, np.where(rate > 0, 8.0, 2.0), rate * np.nan])),
        rows=draw(st.sampled_from([None, np.nancumsum(rate)])),
        unit=draw(st.sampled_from([None, "tps", "MiB/s"])),
        target_rate=draw(st.sampled_from([None, None, 1.0, 900.0])),
        planned_duration_s=draw(st.sampled_from([None, None, 1.0, 60.0])),
        complete=draw(st.booleans()),
    )


def outline(analysis):
    return [(f.kind, f.start_s, f.end_s, f.rhythm) for f in analysis.findings]


@repeatable
@given(busy_traces(), st.floats(0.5, 1e4))
def test_scaling_the_rate_changes_only_the_amounts(run, factor):
    before, after = analyse(run), analyse(replace(run, throughput=run.throughput * factor))
    assert outline(after) == outline(before)
    assert [f.depth for f in after.findings] == pytest.approx([f.depth for f in before.findings])
    assert [f.lost_work / factor for f in after.findings] == pytest.approx(
        [f.lost_work for f in before.findings]
    )
    assert after.steady.throughput / factor == pytest.approx(before.steady.throughput)
    assert after.stability.cv == pytest.approx(before.stability.cv)


@repeatable
@given(busy_traces(), st.sampled_from([2, 10, 30]), st.integers(0, 10_000))
def test_a_slower_or_later_clock_only_moves_the_findings(run, factor, start_s):
    # A run that begins late is an excerpt, in which no warm-up is sought.
    if start_s:
        run = replace(run, t_s=run.t_s + 100, start_s=100)
    moved = analyse(replace(run, t_s=start_s + run.t_s * factor, start_s=start_s + run.start_s * factor))
    expected = [
        (kind, start_s + a * factor, start_s + b * factor, at) for kind, a, b, at in outline(analyse(run))
    ]
    assert outline(moved) == expected


@settings(repeatable, max_examples=200)
@given(odd_traces(), st.none() | st.integers(0, 900), st.none() | st.integers(0, 900))
def test_any_run_gives_plain_finite_values_within_its_bounds(run, start_s, end_s):
    analysis = analyse(run, Adjustments(steady_start_s=start_s, steady_end_s=end_s))
    json.dumps(asdict(analysis), allow_nan=False)
    assert "np." not in repr(analysis)
    for finding in analysis.findings:
        assert run.start_s <= finding.start_s < finding.end_s <= run.t_s[-1]
        assert 0 <= finding.depth <= 1
        assert finding.lost_work >= 0
    falls = [finding for finding in analysis.findings if finding.kind in ("stall", "dip")]
    assert all(one.end_s <= other.start_s for one, other in pairwise(falls))


@repeatable
@given(st.lists(odd_traces(), max_size=3))
def test_any_runs_compare_to_values_within_their_own_range(traces):
    runs = [ComparedRun(at, str(at), run, analyse(run).steady) for at, run in enumerate(traces)]
    comparison = compare_windows(runs, with_intervals=True)
    for at, shift in comparison.shifts.items():
        assert 0 < shift * runs[at].steady.throughput <= np.nanmax(traces[at].throughput) * (1 + 1e-6)
    assert all(np.isfinite(rates).all() for rates in comparison.intervals.values())
