"""Checks that the winner does not depend on where the warm-up is cut.

Each run counts over its own steady window. The comparison is repeated over the window that a cell's runs
share, and a verdict stands only if it holds there too.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import geometric_mean, median
from typing import TypeVar

from apps.analysis import quantities
from apps.analysis.verdicts.model import Judgement, Overall
from apps.analysis.verdicts.window_check import ComparedRun, compare_windows
from apps.comparisons.comparability import listed
from apps.comparisons.study.study import Study
from apps.comparisons.verdicts.entries import CellMeasure

# Beyond this, reading the series would take too long.
MAX_INTERVALS = 1_000_000
# A warm-up that is longer than the other side's by this share of the run is pointed out.
SLOW_START = 0.25

Called = TypeVar("Called", Judgement, Overall)


@dataclass
class WindowCheck:
    # By how much the shared window multiplies an entry's ratio.
    shifts: dict[CellMeasure, float] = field(default_factory=dict)
    depends_on_cut: list[CellMeasure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def check_windows(study: Study, entries: Sequence[CellMeasure], titles: tuple[str, str]) -> WindowCheck:
    """Repeats each cell's comparison over the window that its runs share.

    `entries` are those of throughput, and `titles` those of the baseline and the contender.
    """
    # A history has too many windows to share one, and the noise that it shows includes theirs.
    cut = [one for one in entries if (one.pairing.partners or not one.pairing.has_history) and _is_cut(one)]
    runs = [run for entry in cut for run in (*entry.baseline, *entry.contender)]
    if sum(run.intervals for run in runs) > MAX_INTERVALS:
        return WindowCheck(
            notes=["These runs are too long to check whether the winner depends on the warm-up cut."]
        )
    series, check, places = study.throughputs(runs), WindowCheck(), defaultdict(list)
    for entry in cut:
        sides = (entry.baseline, entry.contender)
        windows = compare_windows(
            [
                ComparedRun.stored(run, title, series.get(run.pk))
                for side, title in zip(sides, titles, strict=True)
                for run in side
            ]
        )
        before, after = (geometric_mean(windows.shifts.get(run.pk, 1) for run in side) for side in sides)
        check.shifts[entry] = after / before
        check.depends_on_cut += [entry] * bool(windows.cut_warnings)
        for note in windows.notes:
            places[note].append(str(entry.pairing.cell))
    check.notes = [
        f"At {listed(where, '; ')}: {note}" if entries[1:] else note for note, where in places.items()
    ]
    return check


def slow_starts(entries: Sequence[CellMeasure], titles: tuple[str, str]) -> list[str]:
    """Returns a note for a side that warms up far more slowly, which its steady throughput does not show."""
    slower: dict[int, list[tuple[float, float, str]]] = defaultdict(list)
    for entry in entries:
        # A cut that the user has moved says nothing of how the run began.
        sides = [
            [run.steady for run in side if run.steady and not run.steady.get("moved")]
            for side in (entry.baseline, entry.contender)
        ]
        if all(sides):
            warmups_s = [median(steady["warmup_s"] for steady in side) for side in sides]
            slow = warmups_s.index(max(warmups_s))
            steady_s = median(steady["end_s"] - steady["start_s"] for steady in sides[slow])
            if warmups_s[slow] - warmups_s[1 - slow] > SLOW_START * (warmups_s[slow] + steady_s):
                slower[slow].append((warmups_s[slow], warmups_s[1 - slow], str(entry.pairing.cell)))
    notes = []
    for slow, cells in sorted(slower.items()):
        own_s, other_s, cell = max(cells)
        more = f" The same holds in {quantities.counted(len(cells) - 1, 'more cell')}." if cells[1:] else ""
        where = f"At {cell}: " if entries[1:] else ""
        other = f"takes {quantities.duration(other_s)}" if other_s else "needs none"
        notes.append(
            f"{where}{titles[slow]} takes {quantities.duration(own_s)} to warm up, and {titles[1 - slow]} "
            f"{other}. The result leaves that time out.{more}"
        )
    return notes


def allowing_for(judged: Called, shift: float, threshold: float) -> Called:
    """Widens the interval to hold the shared window's ratio, and drops a verdict that it contradicts."""
    other = judged.ratio * shift
    agrees = (other - 1) * (judged.ratio - 1) > 0 and abs(other - 1) > threshold
    holds = abs(other - 1) <= threshold if judged.verdict == "unchanged" else agrees
    return replace(
        judged,
        ci_low=min(judged.ci_low, other),
        ci_high=max(judged.ci_high, other),
        verdict=judged.verdict if holds else "inconclusive",
    )


def _is_cut(entry: CellMeasure) -> bool:
    steadies = [run.steady for run in (*entry.baseline, *entry.contender)]
    windows = {steady and (steady["start_s"], steady["end_s"]) for steady in steadies}
    return len(windows) > 1 or any(
        steady and (steady["warmup_s"] or not steady["reached"]) for steady in steadies
    )
