"""Stalls and failed transactions, which are counted rather than averaged."""

from apps.analysis.model import Steady
from apps.analysis.verdicts.model import RunTally
from apps.comparisons.study.results import StudyRun
from apps.formats.tables.units import period_s

FAILED = "failed_transactions"
# One conflict often fails several transactions.
FAILURE_CLUSTER_SIZE = 3.0


def stall_tally(run: StudyRun) -> RunTally | None:
    if not (run.stability and run.steady):
        return None
    window_s = Steady(**run.steady).counted_s
    return RunTally(run.stability["stalled_share"] * window_s, window_s, run.stability["longest_stall_s"])


def failed(run: StudyRun) -> float | None:
    """Returns the count of failed transactions, or else of errors after which the tool retried."""
    measure = run.measures.get("failed") or run.measures.get("errors")
    return measure["value"] if measure and measure["value"] >= 0 else None


def failure_tally(run: StudyRun) -> RunTally | None:
    count, stated = failed(run), run.measures.get("transactions") or run.measures.get("operations")
    work = (run.throughput or 0) * (run.duration_s or 0) / period_s(run.throughput_unit)
    done = stated["value"] if stated else work
    return (
        RunTally(count, count + done, FAILURE_CLUSTER_SIZE)
        if count is not None and (done > 0 or count)
        else None
    )


def operation_tally(run: StudyRun, name: str) -> RunTally | None:
    one = run.operations.get(name)
    if not one or one["errors"] is None or one["count"] is None or not one["errors"] + one["count"]:
        return None
    return RunTally(one["errors"], one["errors"] + one["count"], FAILURE_CLUSTER_SIZE)
