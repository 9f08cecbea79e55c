"""How many of the runs stalled, in words."""

from collections import Counter
from collections.abc import Sequence

from apps.analysis import quantities
from apps.analysis.findings.severity import count_stalled, severity_of, stalled_runs
from apps.analysis.findings.thresholds import STALLED
from apps.comparisons.study.results import StudyRun
from apps.formats.ordering import natural_key

NAMED_VARIANTS = 3


def stall_sentence(runs: Sequence[StudyRun]) -> str:
    """Returns how many runs stalled. It gives the all-clear only if a stall would have shown in each."""
    judged = [run for run in runs if run.judged]
    if not judged:
        from_logs = any(run.tool != "table" for run in runs)
        return "Stalls cannot be judged without enough interval reports." if from_logs else ""
    among = quantities.counted(len(judged), "run") + (
        " with enough intervals" if len(judged) < len(runs) else ""
    )
    serious, minor = count_stalled(run.stability for run in judged)
    stalled = Counter(run.side for run in judged if severity_of(run.stability) == "serious")
    names = ""
    if len({run.side for run in judged}) > 1 and len(stalled) <= NAMED_VARIANTS:
        names = ", ".join(f"{stalled[name]} of “{name}”" for name in sorted(stalled, key=natural_key))
    sentence = stalled_runs(serious, minor, among, names)
    if fallen := sum(bool(run.stability.get("lasting_fall")) for run in judged):
        how_many = quantities.counted(fallen, "run")
        return f"{sentence} In {how_many}, throughput fell by over half for good.".lstrip()
    if not serious and (uneven := sum(map(_could_hide_a_stall, judged))):
        verb = "is" if uneven == 1 else "are"
        caveat = f"{verb} too uneven to rule one out: throughput drops below half its mean at times."
        if sentence:
            return f"{sentence} No stall stands out in the rest, but {uneven:,} {caveat}"
        return f"No stall stands out in the {among}, but {f'{uneven:,}' if judged[1:] else 'it'} {caveat}"
    if sentence:
        return sentence
    if any(run.steady.get("left_out") for run in judged):
        return f"No stall shows in the {among}, apart from what was dismissed."
    shortest_s = max(run.stability["shortest_visible_stall_s"] for run in judged)
    return f"No stall shows in the {among} (the shortest visible is {quantities.duration(shortest_s)})."


def _could_hide_a_stall(run: StudyRun) -> bool:
    """Whether the run has no stall, though its worst intervals are as low as one.

    Where few transactions finish in an interval, that is expected, and the shortest visible stall says so.
    """
    stability = run.stability
    is_sparse = stability["shortest_visible_stall_s"] > stability["interval_s"]
    is_low = stability["p1"] < STALLED * run.steady["throughput"]
    return is_low and not is_sparse and severity_of(stability) == "none"
