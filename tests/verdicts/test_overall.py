"""The mean over cells, and where the noise of single runs comes from."""

from dataclasses import replace

import numpy as np
import pytest

from apps.analysis.verdicts.judge import judge
from apps.analysis.verdicts.model import CellSample
from benchmarks import single_runs
from tests.support.logs import sysbench_log


def cells(ratios, noise=0.005, repeats=1, **fields):
    """Eight concurrencies to a workload."""
    runs = 1000 * np.exp(np.random.default_rng(7).normal(0, noise, (len(ratios), 2, repeats)))
    return [
        CellSample({None: one}, {None: ratio * other}, workload=at // 8, concurrency=2 ** (at % 8), **fields)
        for at, (ratio, (one, other)) in enumerate(zip(ratios, runs, strict=True))
    ]


def verdicts(found):
    return [cell.verdict for cell in found.main[0]]


def half_width(judgement):
    return judgement.ci_high / judgement.ratio - 1


@pytest.mark.parametrize("repeats", [1, 3])
def test_a_whole_side_may_be_two_percent_off_but_not_seven(repeats):
    off, slower = (judge([cells([ratio] * 24, repeats=repeats)]).overall() for ratio in (0.978, 0.93))
    assert (off.verdict, off.worse) == ("inconclusive", 24)
    assert slower.verdict == "regression"
    assert 0.02 < half_width(slower) < 0.03


def test_a_broad_loss_is_called_though_the_cells_differ_widely_and_none_is_called():
    found = judge([[replace(one, concurrency=None) for one in cells([0.75, 0.8, 0.85, 0.9, 1.1] * 7)]])
    whole = found.overall()
    assert set(verdicts(found)) == {"inconclusive"}
    assert (whole.verdict, whole.cells, whole.better, whole.worse) == ("regression", 35, 7, 28)


def test_lower_latency_is_better():
    whole = judge([cells([0.8] * 6, repeats=3, lower_is_better=True)]).overall()
    assert (whole.verdict, whole.better, whole.worse, whole.basis) == ("improvement", 6, 0, "repeats")


def test_equal_cells_are_neither_better_nor_worse_and_unchanged_together():
    whole = judge([cells([1] * 6, noise=0, repeats=3)]).overall()
    assert (whole.verdict, whole.better, whole.worse) == ("unchanged", 0, 0)


def test_a_subset_is_judged_on_its_own_and_more_strictly_among_many():
    found = judge([cells([1] * 8 + [0.96] * 8, noise=0.002, repeats=3)])
    assert found.overall(cells=range(8)).verdict == "unchanged"
    assert found.overall(cells=range(8, 16)).ratio == pytest.approx(0.96, abs=0.005)
    found = judge([cells([1] * 8 + [0.965] * 8, noise=0.002, repeats=3)])
    assert found.overall(cells=range(8, 16)).verdict == "regression"
    assert found.overall(cells=range(8, 16), among=100).verdict == "inconclusive"


def test_the_batch_effect_does_not_average_out_over_cells():
    together = cells([0.88] * 24, repeats=3)
    apart = judge([[replace(one, baseline={"earlier": one.baseline[None]}) for one in together]]).overall()
    assert judge([together]).overall().verdict == "regression"
    assert apart.verdict == "inconclusive"
    assert half_width(apart) > 0.08


@pytest.mark.parametrize("wobble", [(), (0.003, 0.003)])
@pytest.mark.parametrize(("ratio", "verdict"), [(0.8, "inconclusive"), (0.5, "regression")])
def test_a_lone_pair_is_called_only_for_a_gross_change(ratio, verdict, wobble):
    found = judge([cells([ratio], wobble=wobble)])
    whole = found.overall()
    assert verdicts(found) == [whole.verdict] == [verdict]
    assert (whole.basis, whole.run_noise) == ("assumed", 0.1)


@pytest.mark.parametrize(("count", "losses"), [(6, 1), (24, 1), (24, 3)])
def test_cells_that_regress_do_not_hide_themselves(count, losses):
    found = judge([cells([0.75] * losses + [1] * (count - losses))])
    assert verdicts(found) == ["regression"] * losses + ["inconclusive"] * (count - losses)
    assert found.main[0][0].basis == "scatter"


def test_a_trend_with_concurrency_is_not_taken_for_noise():
    trend = cells([*np.linspace(0.9, 1.1, 8)] * 3)
    ordered, unordered = (
        judge([one]).main[0][0] for one in (trend, [replace(cell, concurrency=None) for cell in trend])
    )
    assert half_width(ordered) < 0.07 < half_width(unordered)


def test_a_cell_whose_runs_wobble_is_not_held_to_the_noise_of_the_others():
    first, *rest = cells([0.8] + [1] * 23, wobble=(0.003, 0.003))
    calm, restless = (
        judge([[one, *rest]]).main[0][0] for one in (first, replace(first, wobble=(0.04, 0.04)))
    )
    assert (calm.verdict, calm.basis) == ("regression", "scatter")
    assert (restless.verdict, restless.basis) == ("inconclusive", "within")


def test_the_users_noise_serves_main_cells_with_no_repeats():
    found = judge([cells([0.88])], [cells([1.12], lower_is_better=True)], noise=0.02)
    whole = found.overall()
    assert (whole.verdict, whole.basis, whole.run_noise) == ("regression", "given", 0.02)
    assert half_width(found.main[0][0]) == pytest.approx(np.expm1(1.96 * 0.02 * 2**0.5), rel=0.001)
    assert found.tail[0][0].basis == "assumed"
    assert judge([cells([0.88], repeats=3)], noise=0.02).overall().basis == "repeats"


def test_repeats_elsewhere_tell_the_noise_and_overrule_a_figure_that_they_contradict():
    quiet, noisy = [[100, 101, 99]] * 4, [[100, 115, 88]] * 4

    def outcome(**sources):
        whole = judge([cells([0.85])], **sources).overall()
        return whole.verdict, whole.basis

    assert outcome(elsewhere=quiet) == ("regression", "elsewhere")
    assert outcome(elsewhere=quiet, noise=0.01) == ("regression", "given")
    assert outcome(elsewhere=noisy, noise=0.01) == ("inconclusive", "elsewhere")


def test_no_repeats_are_advised_for_a_loss_within_the_offset_of_a_side():
    (cell,) = judge([cells([1], noise=0.05, repeats=3)], aimed_loss=0.02).main[0]
    assert (cell.verdict, cell.more_repeats) == ("inconclusive", None)


def test_intervals_from_one_repeat_of_a_study_hold_the_other(tmp_path):
    random = np.random.default_rng(8)
    for variant, repeat, step in np.ndindex(2, 2, 12):
        level = 1000 * (1 + 0.01 * step * variant) * random.lognormal(0, 0.01)
        log = sysbench_log(random.normal(level, 20, 30).tolist(), threads=step + 1)
        (tmp_path / f"v{variant}_{repeat}_{step + 1}.txt").write_text(log)
    study = single_runs.load(tmp_path, "{variant}_{repeat}_{concurrency}.txt")
    pairs = [
        pair
        for found, ratios in single_runs.between_variants(study)
        for pair in zip(found.main[0], ratios, strict=True)
    ]
    assert len(pairs) == 48
    assert np.mean([cell.ci_low <= ratio <= cell.ci_high for cell, ratio in pairs]) >= 0.9
    assert np.median([half_width(cell) for cell, _ in pairs]) < 0.07
