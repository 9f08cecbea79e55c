"""How many of the runs stalled, in words."""

from collections import Counter
from collections.abc import Sequence

from apps.analysis import quantities as say
from apps.comparisons.study.results import Result
from apps.formats.ordering import natural_key

NAMED_VARIANTS = 3


def stall_sentence(runs: Sequence[Result]) -> str:
    judged = [run for run in runs if run.judged]
    if not judged:
        from_logs = any(run.tool != "table" for run in runs)
        return "Stalls cannot be judged without enough interval reports." if from_logs else ""
    among = say.counted(len(judged), "run") + (" with enough intervals" if len(judged) < len(runs) else "")
    stalled = Counter(run.side for run in judged if run.stalled)
    if not stalled:
        shortest_s = max(run.stability["shortest_visible_stall_s"] for run in judged)
        return f"No stall shows in the {among} (the shortest visible is {say.duration(shortest_s)})."
    sentence = f"{stalled.total():,} of {among} stalled"
    if len({run.side for run in judged}) > 1 and len(stalled) <= NAMED_VARIANTS:
        names = sorted(stalled, key=natural_key)
        sentence += ": " + ", ".join(f"{stalled[name]} of “{name}”" for name in names)
    return f"{sentence}."
