"""Words the verdict: the main measure first, then the other measures, then the caveats."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean, geometric_mean

from apps.analysis import quantities
from apps.analysis.verdicts.model import Verdict
from apps.comparisons.comparability import listed
from apps.comparisons.grouping import grouped
from apps.comparisons.study.measures import STALL_TIME, operation_title
from apps.comparisons.verdicts.main_result import CALLED, Claim, MainResult
from apps.comparisons.verdicts.model import Answer, CellVerdict, Headline
from apps.comparisons.verdicts.phrases import (
    TIMES_FROM,
    direction,
    gap,
    in_cells,
    is_likely_gap,
    points,
    verb,
)

# A gain beside the main measure is said if it holds in this share of the cells. A loss is always said.
BROAD_SHARE = 1 / 3
# Beyond this, the loss that would have been detected tells nobody anything.
USEFUL_LOSS = 0.5
# Stalls are notable from this percent of the time, where the other side has this many times fewer.
NOTABLE_STALLS = 1.0
STALL_CONTRAST = 4
FAR_BEYOND = 1.5

Cells = Sequence[CellVerdict]


@dataclass(frozen=True)
class SecondaryResult:
    """The result in a measure other than the main one, worded to follow the contender's name."""

    verdict: Verdict
    text: str
    is_proven: bool = True
    is_stalls: bool = False
    is_of_operation: bool = False


def describe_answer(answer: Answer) -> tuple[Headline, str]:
    main = main_claim(answer)
    headline, sentences = _joined(answer, main, list(_secondary_results(answer, main)))
    if len(answer.depends_on_cut) * 4 > (answer.overall.cells if answer.overall else 0):
        sentences.append("Which is ahead depends on where the warm-up is cut.")
    if answer.unlike:
        sentences.append(f"The sides differ in {listed(answer.unlike)}.")
    if answer.problems:
        more = (
            f" ({quantities.counted(len(answer.problems) - 1, 'more problem')}.)"
            if answer.problems[1:]
            else ""
        )
        sentences.append(answer.first_problem + more)
    elif headline == "inconclusive":
        sentences += _advice(answer)
    return headline, " ".join(filter(None, sentences))


def main_claim(answer: Answer) -> Claim | None:
    """Returns the main measure's result; None if a side is zero in some cell, which spoils the ratio."""
    has_ratios = all(cell.ratio for cell in answer.cells if cell.main)
    return MainResult(answer, answer.overall).claim() if answer.overall and has_ratios else None


def drawbacks(answer: Answer) -> list[SecondaryResult]:
    return [
        secondary
        for secondary in _secondary_results(answer, main_claim(answer))
        if secondary.verdict == "regression"
    ]


def _joined(
    answer: Answer, main: Claim | None, secondaries: Sequence[SecondaryResult]
) -> tuple[Headline, list[str]]:
    name, other = answer.contender.title, answer.baseline.title
    if not secondaries:
        if main:
            return main.headline, [f"{main.text}.", main.detail]
        titles = listed(cell.title for cell in answer.cells if cell.main)
        is_same = answer.verdict == "unchanged"
        text = (
            f"{name} and {other} are the same in {titles}."
            if is_same
            else f"No clear difference between {name} and {other} in {titles}."
        )
        return "unchanged" if is_same else "inconclusive", [text] if answer.cells else []
    first, *rest = secondaries
    further = [f"It also {secondary.text}." for secondary in rest]
    verdicts = {secondary.verdict for secondary in secondaries}
    if main is None or main.headline in ("unchanged", "inconclusive"):
        headline: Headline = "trade-off" if len(verdicts) > 1 else first.verdict
        # A gain elsewhere does not outshine a main measure that is worse, even if that is unproven.
        is_worse = headline == "improvement" and answer.verdict == "inconclusive" and not answer.problems
        if main and (is_worse or not first.is_proven):
            return "inconclusive", [f"{main.text}.", main.detail, f"{name} {first.text}.", *further]
        whole = f"{main.text}." if main else ""
        if main and first.is_of_operation:
            measure = next(cell.title for cell in answer.cells if cell.main)
            whole = f"In {measure}, {whole if whole.startswith(name) else whole[0].lower() + whole[1:]}"
        return headline, [f"{name} {first.text}.", *further, whole]
    if main.headline in CALLED and first.verdict != main.headline:
        return "trade-off", [f"{main.text}, but {first.text}.", *further, main.detail]
    is_traded = main.headline in CALLED and len(verdicts) > 1
    return "trade-off" if is_traded else main.headline, [
        f"{main.text}.",
        main.detail,
        f"It {first.text}.",
        *further,
    ]


def _secondary_results(answer: Answer, main: Claim | None) -> Iterator[SecondaryResult]:
    """Yields the results in the other measures that are worth a sentence, the regressions first."""
    other = answer.baseline.title
    if answer.failures:
        worst = max(answer.failures, key=lambda cell: cell.contender - cell.baseline)
        where = f" at {worst.place}" if worst.workload or worst.concurrency or worst.setup else ""
        share, before = _share(worst.contender), _share(worst.baseline)
        what = f"{operation_title(worst.operation)} operations" if worst.operation else "transactions"
        yield SecondaryResult(
            "regression", f"fails {share} of its {what}{where}, against {before} for {other}"
        )
    of_runs = [cell for cell in answer.cells if cell.main or not cell.operation]
    measures = grouped(of_runs, lambda cell: (cell.measure, cell.main)).values()
    for verdict in CALLED:
        for cells in measures:
            is_stalls = cells[0].measure == STALL_TIME
            called = proven = [cell for cell in cells if cell.verdict == verdict]
            if is_stalls and main and 2 * len(plain := _one_sided_stalls(cells, verdict)) >= len(cells):
                called = max(called, plain, key=len)
            if not called or (main and answer.overall and answer.overall.covers(cells[0])):
                continue
            if verdict == "improvement" and not cells[0].main and len(called) < BROAD_SHARE * len(cells):
                continue
            # With a fixed number of clients, latency follows throughput, and that is no news.
            if main and not (is_stalls or cells[0].main) and main.headline in (verdict, "mixed"):
                continue
            text = _stalls(called, cells, answer) if is_stalls else _change(called, cells, other)
            yield SecondaryResult(verdict, text, bool(proven), is_stalls)
        yield from _of_operations(answer, main, verdict)


def _of_operations(answer: Answer, main: Claim | None, verdict: Verdict) -> Iterator[SecondaryResult]:
    """Yields the operation's measure that moved most, naming the other operations that went the same way."""
    cells = [cell for cell in answer.cells if cell.operation and not cell.main]
    called = [cell for cell in cells if cell.verdict == verdict]
    is_proven = bool(called)
    if verdict == "regression" and not called and answer.verdict == "inconclusive":
        called = [cell for cell in cells if cell.lower_is_better and (cell.ratio or 0) >= TIMES_FROM]
    if not called:
        return
    most = max(called, key=lambda cell: _distance(cell.ratio))
    alike, same = ([cell for cell in some if cell.measure == most.measure] for some in (cells, called))
    if verdict == "improvement" and len(same) < BROAD_SHARE * len(alike):
        return
    # Every operation moves with the main measure, so only one that goes far beyond it is news.
    follows = answer.overall and _distance(most.ratio) < _distance(answer.overall.ratio) + math.log(
        FAR_BEYOND
    )
    if main and main.headline in (verdict, "mixed") and follows:
        return
    others = dict.fromkeys(
        operation_title(str(one.operation)) for one in called if one.operation != most.operation
    )
    way = "worse" if verdict == "regression" else "better"
    also = f", and does {way} in {listed(others)} too" if others else ""
    text = _change(same, alike, answer.baseline.title) + also
    text += "" if is_proven else ", though that could be chance"
    yield SecondaryResult(verdict, text, is_proven, is_of_operation=True)


def _distance(ratio: float | None) -> float:
    return abs(math.log(ratio)) if ratio else math.inf


def _one_sided_stalls(cells: Cells, verdict: Verdict) -> list[CellVerdict]:
    """Returns the cells in which one side stalls and the other hardly does, even if that is unproven."""
    sides = ("contender", "baseline") if verdict == "regression" else ("baseline", "contender")
    return [
        cell
        for cell in cells
        if getattr(cell, sides[0]) >= max(NOTABLE_STALLS, STALL_CONTRAST * getattr(cell, sides[1]))
    ]


def _share(percent: float) -> str:
    return quantities.percent(percent / 100) if percent else "none"


def _where(called: Cells, cells: Cells) -> str:
    if len(called) == len(cells):
        return ""
    return f" {in_cells(len(called), len(cells))}" if called[1:] else f" at {called[0].place}"


def _stalls(called: Cells, cells: Cells, answer: Answer) -> str:
    described = cells if 2 * len(called) >= len(cells) else called
    after, before = (fmean(getattr(cell, side) for cell in described) for side in ("contender", "baseline"))
    ours, theirs = (
        f"stalls {_share(share)} of the time" if share else "never stalls" for share in (after, before)
    )
    where = _where(described, cells)
    if not where and answer.unshared_cells:
        where = f" in the {f'{len(cells):,} cells' if cells[1:] else 'one cell'} that both ran"
    return f"{ours}{where}; {answer.baseline.title} {theirs}{' there' if where else ''}"


def _change(called: Cells, cells: Cells, other: str) -> str:
    first, ratios = called[0], [cell.ratio for cell in called if cell.ratio]
    if len(ratios) < len(called):
        way = direction(first, first.contender > first.baseline)
        return f"{verb(first)} {way} than {other}{_where(called, cells)}"
    return f"{verb(first)} {gap(first, geometric_mean(ratios), other)}{_where(called, cells)}"


def _advice(answer: Answer) -> list[str]:
    """Returns advice on how to settle an inconclusive verdict."""
    open_cells = [cell for cell in answer.cells if cell.main and cell.verdict == "inconclusive"]
    weakest = max(open_cells, key=lambda cell: cell.detectable_loss or 1, default=None)
    if answer.overall and is_likely_gap(answer.overall, answer.threshold):
        return ["More repeats, with both sides in one batch, would settle it."] if open_cells else []
    if weakest is None or not (weakest.more_repeats and weakest.aimed_loss):
        return []
    repeats = f"{quantities.counted(weakest.more_repeats, 'more repeat')} a side"
    if weakest.basis in ("assumed", "history") and not weakest.paired:
        repeats += ", in one batch,"
    loss = weakest.detectable_loss
    if weakest.basis in ("assumed", "within"):
        return [f"{repeats} would show the true noise."]
    if not loss or loss > USEFUL_LOSS:
        return ["The runs are too noisy to tell."]
    where = " in any one cell" if answer.overall and answer.overall.cells > 1 else ""
    detected = f"A loss of {points(loss)}%{where} would have been detected"
    if points(weakest.aimed_loss) == points(loss) or weakest.aimed_loss > loss:
        return [f"{detected}."]
    return [f"{detected}; {repeats} would detect {points(weakest.aimed_loss)}%."]
