"""The sentences that open an experiment's page. They describe the runs, and claim no more."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from apps.analysis import quantities as say
from apps.comparisons.boxes import CellBox, Group, Summary, ranked
from apps.comparisons.measures import title_of
from apps.formats.ordering import natural_key
from apps.runs.models import Run

NAMED_VARIANTS = 3
# With fewer a side, ranges that do not overlap are common by chance: one time in three with two runs.
TELLING_REPEATS = 3


def headline(summary: Summary, runs: Sequence[Run]) -> str:
    return " ".join(filter(None, [_standing(summary.groups), _stalls(runs)]))


def _standing(groups: Sequence[Group]) -> str:
    contests = [
        (group, ranked(group.boxes)) for group in groups if len({box.variant for box in group.boxes}) > 1
    ]
    if not contests:
        return _alone([box for group in groups for box in group.boxes])
    pairs = [
        (order[0], next(box for box in order if box.variant != order[0].variant)) for _, order in contests
    ]
    leads = [
        (first, second) for first, second in pairs if median(first.run_values) != median(second.run_values)
    ]
    if not leads:
        return f"The leading variants have the same median {title_of(pairs[0][0].measure)}."
    leader = Counter(first.variant for first, _ in leads).most_common(1)[0][0]
    won = [(first, second) for first, second in leads if first.variant == leader]
    sample = won[0][0]
    noun = (
        "concurrencies" if len({(box.workload, box.tool, box.unit) for box, _ in pairs}) == 1 else "settings"
    )
    where = f" at {len(won)} of {len(pairs)} {noun}" if len(pairs) > 1 else ""
    best = "lowest" if sample.lower_is_better else "highest"
    caution = _caution(won, any(group.sign_depends_on_cut for group, _ in contests))
    return f"{leader} has the {best} median {title_of(sample.measure)}{where}{_margin(won)}{caution}."


def _margin(won: Sequence[tuple[CellBox, CellBox]]) -> str:
    if not all(median(second.run_values) > 0 for _, second in won):
        return ""
    gaps = sorted(abs(median(first.run_values) / median(second.run_values) - 1) for first, second in won)
    rivals = {second.variant for _, second in won}
    size = " to ".join(dict.fromkeys([say.percent(gaps[0]), say.percent(gaps[-1])]))
    return f", {size} {'below' if won[0][0].lower_is_better else 'above'} {rivals.pop() if len(rivals) == 1 else 'the next'}"


def _caution(won: Sequence[tuple[CellBox, CellBox]], sign_depends_on_cut: bool) -> str:
    if sign_depends_on_cut:
        return ", but the order depends on where the warm-up is cut"
    if any(len(box.run_values) < TELLING_REPEATS for pair in won for box in pair):
        return "; with so few repeats, that may be chance"
    overlapping = sum(
        min(first.run_values) <= max(second.run_values) and min(second.run_values) <= max(first.run_values)
        for first, second in won
    )
    if not overlapping:
        return ""
    return (
        "; their repeats overlap"
        + (f" at {overlapping} of those" if overlapping < len(won) else "")
        + ", so that may be chance"
    )


def _alone(boxes: Sequence[CellBox]) -> str:
    variants = {box.variant for box in boxes}
    if len(variants) > 1:
        return "No two variants share a tool, workload and concurrency, so none can be compared."
    if len({(box.workload, box.tool, box.unit) for box in boxes}) != 1:
        return "There is one variant so far: add another to compare." if boxes else ""
    best = ranked(boxes)[0]
    where = f" at a concurrency of {best.concurrency}" if best.concurrency else ""
    figure = f"{say.number(median(best.run_values))} {best.unit}".strip()
    return f"The {'best ' if len(boxes) > 1 else ''}median {title_of(best.measure)} of {best.variant} is {figure}{where}."


def _stalls(runs: Sequence[Run]) -> str:
    judged = [run for run in runs if run.judged]
    if not judged:
        return (
            "Stalls cannot be judged without interval reports."
            if any(run.tool != "table" for run in runs)
            else ""
        )
    among = say.counted(len(judged), "run") + (" with enough intervals" if len(judged) < len(runs) else "")
    stalled = Counter(run.variant for run in judged if run.stalled)
    if not stalled:
        return f"No stall shows in the {among}."
    sentence = f"{stalled.total():,} of {among} stalled"
    if len({run.variant for run in judged}) > 1 and len(stalled) <= NAMED_VARIANTS:
        sentence += ": " + ", ".join(
            f"{stalled[name]} of {name}" for name in sorted(stalled, key=natural_key)
        )
    return f"{sentence}."
