"""Chooses the series to cross-correlate, and takes the first fit that is clear."""

from collections.abc import Iterable, Sequence

from apps.analysis.arrays.intervals import Intervals
from apps.analysis.model import RunTrace
from apps.recordings.fitting.detail import fit_by_detail
from apps.recordings.fitting.overlap import Fit, Overlap
from apps.recordings.fitting.shape import fit_by_shape
from apps.recordings.model import Recording, RecordingClock

# Metrics that follow the throughput, closest first. Writes are left out: they are evidence of causes.
WORK = (
    "mysql.commits_per_s",
    "mysql.queries_per_s",
    "pg.commits_per_s",
    "cpu.context_switches_per_s",
    "cpu.user_pct",
    "cpu.busy_pct",
    "net.received_bytes_per_s",
    "disk.read_bytes_per_s",
)
# Two monitors of one host agree on these, whatever the throughput does.
SHARED = ("disk.written_bytes_per_s", *WORK)
# A monitor that sleeps between samples, and notes no time, falls behind.
COUNTED = ("elapsed", "rows")


def fit_to_throughput(trace: RunTrace, recordings: Sequence[Recording]) -> Fit | None:
    intervals = Intervals.of(trace)
    pairs = [(intervals, one, metric) for metric in WORK for one in recordings if metric in one.metrics]
    return _by_detail(pairs) or next(filter(None, map(fit_by_shape, _overlaps(pairs))), None)


def fit_to_neighbour(
    neighbour: Recording, clock: RecordingClock, recordings: Sequence[Recording]
) -> Fit | None:
    """Fits the recordings to a neighbour of the same host, which `clock` has placed."""
    t_s = clock.in_run(neighbour.t_s)
    return _by_detail(
        (Intervals.of(RunTrace(t_s, neighbour.metrics[metric], start_s=float(t_s[0]))), one, metric)
        for metric in SHARED
        for one in recordings
        if one.host == neighbour.host and metric in one.metrics and metric in neighbour.metrics
    )


def _by_detail(pairs: Iterable[tuple[Intervals, Recording, str]]) -> Fit | None:
    for pair in pairs:
        for both in _overlaps([pair]):
            if fit := fit_by_detail(both, may_drift=pair[1].time_base in COUNTED):
                return fit
    return None


def _overlaps(pairs: Iterable[tuple[Intervals, Recording, str]]) -> Iterable[Overlap]:
    return filter(None, (Overlap.of(reference, one.t_s, one.metrics[name]) for reference, one, name in pairs))
