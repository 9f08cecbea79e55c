"""Monitors without timestamps that start early, end late and fall behind."""

import numpy as np
import pytest

from apps.analysis.analyse import analyse
from apps.analysis.model import RunTrace
from apps.recordings.clocks import find_clocks
from apps.recordings.model import Recording
from apps.recordings.report import explain_run
from apps.recordings.run_context import RunContext

MIB = 2**20


def stalling(length_s, seed=0):
    """One second in every ten, so that only the noise tells one stall from the next."""
    tps = np.random.default_rng(seed).normal(5000, 150, length_s)
    tps[20::10] = 1200
    return tps


def monitor(name, per_second, early_s, drift, late_s=0, base="elapsed", **fields):
    length_s = len(next(iter(per_second.values())))
    t_s = np.arange((length_s + early_s + late_s) / (1 + drift))
    edges_s = np.append(-1, t_s) * (1 + drift) - early_s
    metrics = {
        metric: np.diff(np.interp(edges_s, np.arange(length_s + 1), np.append(0, values.cumsum())))
        for metric, values in per_second.items()
    }
    return Recording(name, name, name, base, t_s, metrics, **fields)


def subject(tps):
    return RunContext(RunTrace(np.arange(1.0, len(tps) + 1), tps, unit="tps"), None, len(tps))


@pytest.mark.parametrize(("early_s", "drift", "late_s"), [(0, 0, 0), (26, 0.0006, 0), (3.4, 0.008, 90)])
def test_offset_and_drift_are_found(early_s, drift, late_s):
    tps = stalling(1800)
    vmstat = monitor("vmstat", {"cpu.context_switches_per_s": 200 * tps}, early_s, drift, late_s)

    clock = find_clocks(subject(tps), [vmstat])["vmstat"]

    assert clock.basis == "fitted"
    assert clock.in_run(vmstat.t_s) == pytest.approx(vmstat.t_s * (1 + drift) - early_s, abs=0.4)


def test_stalls_of_a_second_are_explained_through_the_drift():
    tps = stalling(3600)
    figures = {"cpu.user_pct": tps / 100, "disk.written_bytes_per_s": np.where(tps < 2000, 400, 190) * MIB}
    vmstat = monitor("vmstat", figures, 2, 0.0006, variables={"log_bin": "bin", "sync_binlog": "10000"})

    explanations = explain_run(subject(tps), analyse(subject(tps).trace), [vmstat]).explanations

    assert len(explanations) == 358
    (one,) = set(explanations)
    assert (one.causes[0].cause, one.causes[0].confidence) == ("write-burst", "high")
    assert "sync_binlog=10000" in one.causes[0].advice[0]


def test_a_monitor_that_does_not_follow_the_work_is_placed_by_a_neighbour():
    tps, writes = stalling(600), {"disk.written_bytes_per_s": np.random.default_rng(5).gamma(2, MIB, 600)}
    timed, untimed = monitor("timed", writes, 0, 0, base="run"), monitor("iostat", writes, 26, 0.004)

    clock = find_clocks(subject(tps), [timed, untimed])["iostat"]

    assert (clock.basis, clock.offset_s) == ("shared", pytest.approx(-26, abs=0.4))
    assert clock.drift == pytest.approx(0.004, abs=0.001)


@pytest.mark.parametrize("seed", range(1, 6))
def test_another_run_with_the_same_rhythm_is_not_fitted(seed):
    other = {"cpu.context_switches_per_s": stalling(1200, seed)[300:]}
    vmstat = monitor("vmstat", other, 0, 0)

    assert find_clocks(subject(stalling(600)), [vmstat])["vmstat"].basis == "assumed"


@pytest.mark.parametrize(("margin_s", "basis"), [(30, "shared"), (7200, "assumed")])
def test_a_file_without_a_zone_takes_a_zoned_one_s_clock_only_if_no_other_zone_fits(margin_s, basis):
    tps, began_at = stalling(600), 1_800_000_000
    vmstat = Recording(
        "vmstat", "vmstat", "vmstat", "epoch", began_at + np.arange(1.0, 601), {"cpu.user_pct": tps}
    )
    log = Recording("log", "log", "log", "local", began_at + np.array([-margin_s, 600.0 + margin_s]), {})

    assert find_clocks(subject(tps), [vmstat, log])["log"].basis == basis
