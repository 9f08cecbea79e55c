"""Small made-up runs for the tests of the analysis."""

import numpy as np

from apps.analysis.model import RunTrace


def noisy(size=300, level=1000.0, noise=0.03, seed=0):
    return level * np.exp(noise * np.random.default_rng(seed).normal(size=size))


def lowered(rate, *spans, to=0.0):
    rate = rate.copy()
    for first, stop in spans:
        rate[first:stop] *= to
    return rate


def trace(rate, interval_s=1.0, **fields):
    t_s = interval_s * np.arange(1, len(rate) + 1)
    return RunTrace(t_s, np.asarray(rate, dtype=float), **{"unit": "tps", "tool": "sysbench", **fields})


def spans(analysis, kind):
    return [(finding.start_s, finding.end_s) for finding in analysis.findings if finding.kind == kind]


def kinds(analysis):
    return [finding.kind for finding in analysis.findings]


def climbing(climb_s, size=600, **options):
    return noisy(size, **options) * np.minimum(np.arange(1, size + 1) / climb_s, 1)
