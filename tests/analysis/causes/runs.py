"""Made-up runs with telemetry, for what the lab cannot provoke or does not vary."""

import numpy as np

from apps.analysis.analyse import analyse
from apps.analysis.causes.explain import explain
from apps.analysis.causes.model import Readings
from tests.analysis.traces import lowered, noisy, trace

MIB, GIB = 2**20, 2**30
LENGTH_S = 420
ONCE = ((200, 206),)
SEVEN_TIMES = tuple((start, start + 5) for start in range(50, 400, 50))
# Polls are not in step with the benchmark.
T_S = np.arange(1, LENGTH_S) + 0.3


def within(spans):
    return np.any([(start < T_S) & (end + 0.5 >= T_S) for start, end in spans], axis=0)


def metric(usual, during=None, spans=ONCE):
    values = noisy(len(T_S), usual, seed=int(usual) % 97)
    return values if during is None else np.where(within(spans), during, values)


def sawtooth(spans, top):
    """Climbs until each span, and is near nothing from then on."""
    ends = np.array([0, *(start + 1 for start, _ in spans)])
    return top * np.minimum((T_S - ends[np.searchsorted(ends, T_S) - 1]) / 49, 1)


def source(metrics, instance="", host="db", every=1, **fields):
    kept = {name: values[::every] for name, values in metrics.items()}
    return Readings(host, instance, T_S[::every], kept, **fields)


def calm_host(**changed):
    usual = {"cpu.busy_pct": 50, "procs.running": 3, "disk.busy_pct:sda": 10, "disk.queue_length:sda": 0.3}
    return source({name: metric(value) for name, value in usual.items()} | changed)


def mysql(spans=ONCE, instance="3306", running=9, **changed):
    work = {"mysql.commits_per_s": metric(1000, 0, spans), "mysql.threads_running": metric(4, running, spans)}
    return source(work | changed, instance)


def explained(readings, spans=ONCE, to=0.0):
    run = trace(lowered(noisy(LENGTH_S), *spans, to=to))
    return explain(run, analyse(run).findings, readings)


def named(explanation):
    return [(cause.cause, cause.confidence) for cause in explanation.causes]
