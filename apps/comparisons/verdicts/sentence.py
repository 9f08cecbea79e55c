"""The verdict in words: “O_DIRECT is 12% faster (9 to 15%) from 16 threads up; no difference below.”"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from apps.analysis import quantities as say
from apps.comparisons.measures import THROUGHPUT
from apps.comparisons.verdicts.figures import STALL_TIME
from apps.comparisons.verdicts.model import Answer, CellVerdict
from apps.comparisons.verdicts.steps import line_title, shortened

CALLED = ("regression", "improvement")
NAMED_CELLS = 3
Cells = Sequence[CellVerdict]


def sentence(answer: Answer) -> str:
    name, other = side_names(answer)
    by_measure = defaultdict(list)
    for cell in answer.cells:
        by_measure[cell.measure].append(cell)
    claims = []
    if answer.failures:
        worst = max(answer.failures, key=lambda cell: cell.contender - cell.baseline)
        claims.append(
            f"fails {_share(worst.contender)} of its transactions{_at(worst)}, "
            f"against {_share(worst.baseline)}"
        )
    # Bad news first, and otherwise the main measure.
    for cells in sorted(by_measure.values(), key=lambda cells: all(c.verdict != "regression" for c in cells)):
        claims += filter(None, [_claim(cells)])
    sentences = [f"{'It' if at else name} {claim}." for at, claim in enumerate(claims)]
    if not claims and answer.cells:
        sentences = _nothing_called(answer, name, other)
    if answer.unlike:
        sentences.append(f"The sides differ in {' and '.join(answer.unlike)}.")
    if answer.problems:
        more = f" ({say.counted(len(answer.problems) - 1, 'more problem')}.)" if answer.problems[1:] else ""
        at = len(sentences) if answer.verdict == "regression" else 0
        sentences.insert(at, answer.problems[0] + more)
    return " ".join(sentences)


def side_names(answer: Answer) -> tuple[str, str]:
    """The contender's and the baseline's, told apart where both are commits of one variant."""
    contender, baseline = (
        replace(side, name=line_title(side.name)) for side in (answer.contender, answer.baseline)
    )
    if contender.name != baseline.name:
        return contender.name, baseline.name
    name = (
        f"{contender.name} at {shortened(contender.commits[0])}"
        if contender.commits
        else f"The latest {contender.name}"
    )
    if len(baseline.commits) == 1:
        return name, f"{baseline.name} at {shortened(baseline.commits[0])}"
    return name, "its earlier runs"


def _at(cell: CellVerdict) -> str:
    return f" at {cell.place}" if cell.workload or cell.concurrency or cell.setup else ""


def _share(percent: float) -> str:
    return say.percent(percent / 100) if percent else "none"


def _points(share: float) -> str:
    return f"{100 * share:,.1f}".removesuffix(".0") if share < 0.03 else f"{100 * share:,.0f}"


def _claim(cells: Cells) -> str:
    groups = [group for verdict in CALLED if (group := [cell for cell in cells if cell.verdict == verdict])]
    if not groups:
        return ""
    claim = ", but ".join(f"{_change(group)}{_where(group, cells)}" for group in groups)
    rest = [cell for cell in cells if cell.verdict not in CALLED]
    if not rest or not cells[0].main:
        return claim
    clear = "" if all(cell.verdict == "unchanged" for cell in rest) else "clear "
    end = _end(groups[0], cells) if len(groups) == 1 else None
    return f"{claim}; no {clear}difference {({'top': 'below', 'bottom': 'above', None: 'elsewhere'})[end]}"


def _change(cells: Cells) -> str:
    first = cells[0]
    if first.measure == STALL_TIME:
        after, before = (fmean(getattr(cell, side) for cell in cells) for side in ("contender", "baseline"))
        return f"stalls for {_share(after)} of the time (the baseline for {_share(before)})"
    rises = first.ratio > 1
    centre = fmean(math.log(cell.ratio) for cell in cells)
    if (
        all(
            cell.ci_low <= math.exp(centre) * (1 + 1e-9) and math.exp(centre) <= cell.ci_high
            for cell in cells
        )
        or len(cells) == 1
    ):
        widths = [math.log(cell.ci_high / cell.ratio) for cell in cells]
        # Errors average out between cells only where the batch's luck has cancelled.
        independent = all(cell.basis == "repeats" for cell in cells)
        width = math.hypot(*widths) / len(cells) if independent else fmean(widths)
        low, high = sorted(abs(math.expm1(centre + side * width)) for side in (-1, 1))
        ends = " to ".join(dict.fromkeys([_points(low), _points(high)]))
        size, interval = f"{_points(abs(math.expm1(centre)))}%", f" ({ends}%)" if " " in ends else ""
    else:
        gaps = sorted(abs(cell.ratio - 1) for cell in cells)
        size, interval = " to ".join(dict.fromkeys([f"{_points(gaps[0])}%", f"{_points(gaps[-1])}%"])), ""
    if first.measure == THROUGHPUT:
        return f"is {size} {'faster' if rises else 'slower'}{interval}"
    return f"has {size} {'higher' if rises else 'lower'} {first.title}{interval}"


def _rows(cells: Cells) -> dict[tuple[object, ...], list[CellVerdict]]:
    rows = defaultdict(list)
    for cell in cells:
        rows[cell.workload, cell.setup, cell.tool].append(cell)
    return dict(rows)  # type: ignore[arg-type]


def _end(called: Cells, cells: Cells) -> str | None:
    """Whether the called cells are those from some concurrency up, or up to one."""
    loads = [cell.concurrency or 0 for cell in called]
    rest = [cell.concurrency or 0 for cell in cells if cell.verdict != called[0].verdict]
    if len(set(loads)) < 2 or not rest or not all([*loads, *rest]):
        return None
    return "top" if min(loads) > max(rest) else "bottom" if max(loads) < min(rest) else None


def _where(called: Cells, cells: Cells) -> str:
    rows = _rows(cells)
    if len(called) == len(cells):
        return "" if len(cells) == 1 else " at every concurrency" if len(rows) == 1 else " in every cell"
    noun = "threads" if called[0].tool == "sysbench" else "clients"
    loads = sorted(cell.concurrency or 0 for cell in called)
    if end := _end(called, cells):
        return f" from {loads[0]} {noun} up" if end == "top" else f" up to {loads[-1]} {noun}"
    if len(rows) == 1 and all(loads):
        counts = ", ".join(map(str, loads[:-1])) + " and " * (len(loads) > 1) + str(loads[-1])
        return f" at {counts} {noun.removesuffix('s') if loads == [1] else noun}"
    whole = _rows(called)
    if len(whole) <= NAMED_CELLS and all(
        row[0] and not row[1] and len(whole[row]) == len(rows[row]) for row in whole
    ):
        return f" in {' and '.join(str(row[0]) for row in whole)}"
    if len(called) <= NAMED_CELLS:
        return f" at {' and at '.join(cell.place for cell in called)}"
    return f" in {len(called)} of {len(cells)} cells"


def _nothing_called(answer: Answer, name: str, other: str) -> list[str]:
    within = f"{100 * answer.threshold:g}%"
    open_cells = [cell for cell in answer.cells if cell.verdict == "inconclusive"]
    if not open_cells:
        return [f"{name} is within {within} of {other}{'' if answer.problems else ' throughout'}."]
    main = [cell for cell in open_cells if cell.main]
    first = f"No clear difference between {name} and {other}."
    if not main:
        settled, unsettled = (
            " and ".join(dict.fromkeys(cell.title for cell in cells))
            for cells in ([cell for cell in answer.cells if cell.main], open_cells)
        )
        first = f"{name} is within {within} of {other} in {settled}; {unsettled} cannot be told so closely."
    weakest = max(main or open_cells, key=lambda cell: cell.detectable_loss or 0)
    if not (weakest.detectable_loss and weakest.more_repeats and weakest.aimed_loss):
        return [first]
    loss = answer.detectable_loss if main and answer.detectable_loss else weakest.detectable_loss
    what = "A loss" if main else f"A rise in {weakest.title}"
    repeats = say.counted(weakest.more_repeats, "more repeat")
    if weakest.basis != "repeats" and not weakest.paired:
        repeats += " a side, in one batch,"
    else:
        repeats += " a side"
    gain = (
        f"would detect {_points(weakest.aimed_loss)}%"
        if weakest.basis != "assumed"
        else "would show the true noise"
    )
    return [first, f"{what} of {_points(loss)}% would have been detected; {repeats} {gain}."]
