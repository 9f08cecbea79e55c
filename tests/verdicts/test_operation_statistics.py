"""Small seeded samples of benchmarks/operation_verdicts.py."""

import numpy as np
import pytest

from benchmarks.operation_verdicts import Mix, failure_rate


def rate(mix, trials=150):
    return failure_rate(mix, trials, np.random.default_rng(3))


@pytest.mark.parametrize(("noise", "least"), [(0.15, 0.98), (0.3, 0.75)])
def test_more_runs_catch_a_tripled_tail_more_often(noise, least):
    caught = [rate(Mix(noise, repeats=repeats, slower=3)) for repeats in (1, 2, 3, 5)]
    assert caught == sorted(caught)
    assert caught[2] >= least


def test_cells_together_show_a_tripling_that_one_alone_cannot():
    assert rate(Mix(0.45, cells=6, repeats=3, slower=3), 50) >= 0.96


@pytest.mark.parametrize("mix", [Mix(0.3, repeats=3), Mix(0.45, noisy=5, operations=5, repeats=3)])
def test_repeats_keep_false_failures_near_one_in_a_hundred(mix):
    assert rate(mix, 600) <= 0.015
