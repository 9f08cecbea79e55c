"""Words the conclusion on one variant, or on three or more. Two variants use their verdict's sentence."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from apps.analysis.quantities import number, rate
from apps.comparisons.comparability import listed
from apps.comparisons.grouping import grouped
from apps.comparisons.study.cells import Cell
from apps.comparisons.study.measures import STALL_TIME, THROUGHPUT
from apps.comparisons.study.values import Gauge
from apps.comparisons.verdicts.conclusion_model import Conclusion, Ranked
from apps.comparisons.verdicts.model import Answer
from apps.comparisons.verdicts.phrases import (
    Estimate,
    Measured,
    at,
    gap,
    in_cells,
    interval,
    is_likely_gap,
    points,
    signed,
)
from apps.comparisons.verdicts.scaling import Peak
from apps.comparisons.verdicts.sentence import (
    NOTABLE_STALLS,
    STALL_CONTRAST,
    drawbacks,
    main_claim,
)
from apps.runs.models import concurrency_text

NAMED_VARIANTS = 4
NAMED_VALUES = 4
RIVAL_SHARE = 0.25
NEARLY_ALL_CELLS = 0.9


def single_variant_sentence(
    found: Conclusion, gauge: Gauge | None, means: Mapping[Cell, Mapping[str, float]]
) -> str:
    by_cell = {cell: value for cell, sides in means.items() for value in sides.values()}
    if gauge is None or not by_cell:
        return ""
    if len({(cell.workload, cell.tool, cell.unit) for cell in by_cell}) > 1:
        return "There is one variant so far: add another to compare."
    best = (min if gauge.lower_is_better else max)(by_cell, key=by_cell.__getitem__)
    where = best._replace(workload=None)
    amount = f"{number(by_cell[best])}{'' if gauge.unit == '%' else ' '}{gauge.unit}".strip()
    subject = f"{'best ' if len(by_cell) > 1 else ''}{found.title} of {found.ranking[0].variant}"
    place = f" at {where}" if where.concurrency or where.traits else ""
    return f"The {subject} is {amount}{place}. {collapse_sentence(found)}".strip()


def ranking_sentence(found: Conclusion, answers: Sequence[Answer], over_next: Answer | None) -> str:
    """Describes the ranking of three or more variants.

    `answers` are against the baseline. `over_next` compares the first with the best variant that it beats.
    """
    ranked = [one for one in found.ranking if one.rank]
    if len(ranked) < 2:
        cell = f"a cell in common with {found.baseline} in which {found.title} has a ratio"
        alone = f"No other variant has {cell}."
        return " ".join(filter(None, [alone, collapse_sentence(found), stall_sentence(found)]))
    best, what = [one for one in ranked if one.rank == 1], cast(Measured, found)
    if len(best) == len(ranked):
        mixed = next(filter(None, map(_mixed, answers)), "")
        parts = [_all_tie(found, ranked), mixed or _other_leader(found)]
        return " ".join(filter(None, [*parts, *_closing(found, answers)]))
    names = _names([one.variant for one in best])
    is_proven = not (over_next and over_next.overall and over_next.overall.verdict != "improvement")
    if found.measure == THROUGHPUT:
        lead = f"{names} {'are' if best[1:] else 'is' if is_proven else 'seems'} the fastest"
    else:
        has = "have" if best[1:] else "has" if is_proven else "seems to have"
        lead = f"{names} {has} the {'lowest' if found.lower_is_better else 'highest'} {found.title}"
    lead += f" of {found.variants:,}"
    if best[1:]:
        ratios = [one.ratio or 1 for one in best]
        lead += (
            ", and alike"
            if max(ratios) / min(ratios) <= 1 + answers[0].threshold
            else ", and cannot be told apart"
        )
    margins = []
    if all(one.variant != found.baseline for one in best) and is_likely_gap(cast(Estimate, best[0]), 0):
        margins.append(
            f"{gap(what, best[0].ratio or 1, str(found.baseline))} ({interval(cast(Estimate, best[0]))})"
        )
    if (
        over_next
        and (overall := over_next.overall)
        and is_likely_gap(overall, 0)
        and (over_next.baseline.name != found.baseline or not margins)
    ):
        margins.append(f"{gap(what, overall.ratio, over_next.baseline.name)} ({interval(overall)})")
    if len(margins) == 1 and best[0].variant == found.baseline and ranked[-1].rank != len(best) + 1:
        margins.append(f"{gap(what, 1 / (ranked[-1].ratio or 1), ranked[-1].variant)}, the last")
    whose = f"{best[0].variant} {'is' if found.measure == THROUGHPUT else 'has'} " if best[1:] else ""
    first = f"{lead}: {whose}{', and '.join(margins)}." if margins else f"{lead}."
    duel = next((one for one in answers if one.contender.name == best[0].variant), over_next)
    # Stalls have a sentence of their own, on all the variants.
    downsides = [
        one for one in (drawbacks(duel) if duel else ()) if not (one.is_stalls and stall_sentence(found))
    ]
    objections = [f"But {best[0].variant} {one.text}." for one in downsides[:1]]
    where = _other_leader(found) or (_mixed(duel) if duel else "")
    return " ".join(
        filter(None, [first, *objections, _runner_up_strengths(found), where, *_closing(found, answers)])
    )


def _mixed(answer: Answer) -> str:
    claim = main_claim(answer)
    return f"{claim.text}." if claim and claim.headline == "mixed" else ""


def _closing(found: Conclusion, answers: Sequence[Answer]) -> Iterator[str]:
    """Yields the sentences on collapses and stalls, and then the caveats."""
    yield collapse_sentence(found)
    yield stall_sentence(found)
    if unlike := sorted({name for one in answers for name in one.unlike}):
        yield f"The variants differ in {listed(unlike)}."
    first = {one.variant for one in found.ranking if one.rank == 1}
    # Where all tie, nobody has won by leaving a cell out.
    first = first if any(one.rank != 1 for one in found.ranking) else set()
    if lacking := next(
        (one for one in answers if one.problems and one.overall and one.contender.name in first), None
    ):
        yield lacking.first_problem
    if copies := [one for one in found.ranking if one.copy_of]:
        originals = _names(list(dict.fromkeys(str(one.copy_of) for one in copies)))
        hold = "hold" if copies[1:] else "holds"
        yield f"{_names([one.variant for one in copies])} {hold} only copies of runs of {originals}."
    yield unranked_sentence(found)


def _all_tie(found: Conclusion, ranked: Sequence[Ranked]) -> str:
    originals = [one for one in ranked if not one.copy_of]
    ranked = originals if originals[1:] else ranked
    others = sorted((one for one in ranked if one.variant != found.baseline), key=lambda one: one.ratio or 1)
    ends = " to ".join(dict.fromkeys(signed(one.ratio or 1) for one in (others[0], others[-1])))
    what = "" if found.measure == THROUGHPUT else f" in {found.title}"
    return (
        f"No clear difference overall among {len(ranked):,} variants{what}: {ends} against {found.baseline}."
    )


def _runner_up_strengths(found: Conclusion) -> str:
    """Describes what a mean over cells hides: a variant that wins many of them, or that peaks highest."""
    behind, parts = [one for one in found.ranking if one.rank != 1], []
    if found.ranking[0].cells < NEARLY_ALL_CELLS * len(found.winners):
        return ""  # where the first did not run, nobody has beaten it
    rival = max(behind, key=lambda one: one.wins)
    if rival.wins > 1 and rival.wins >= RIVAL_SHARE * len(found.winners):
        parts.append(f"{rival.variant} is the best {in_cells(rival.wins, len(found.winners))}.")
    peaks = sorted(
        ((peak, one) for one in found.ranking for peak in one.peaks), key=lambda top: -top[0].value
    )
    if peaks and peaks[0][1] in behind and not _has_workloads(found):
        peak, one = peaks[0]
        place = ", ".join(filter(None, [concurrency_text(peak.concurrency, peak.tool), peak.setup]))
        parts.append(f"{one.variant} peaks highest: {rate(peak.value, peak.unit)} at {place}.")
    return " ".join(parts)


def _other_leader(found: Conclusion) -> str:
    """Says where another variant is clearly better than the first."""
    beating = [one for one in found.leaders if one.beats_first]
    if not beating:
        return ""
    variant = Counter(one.variant for one in beating).most_common(1)[0][0]
    by_dimension = grouped((one for one in beating if one.variant == variant), lambda one: one.dimension)
    tool = next((peak.tool for one in found.ranking for peak in one.peaks), "")
    places = [
        at(dimension, [one.value for one in leaders], tool)
        if len(leaders) <= NAMED_VALUES
        else f"for {len(leaders)} values of {dimension}"
        for dimension, leaders in by_dimension.items()
    ]
    return f"{variant} leads {', and '.join(places)}."


def unranked_sentence(found: Conclusion) -> str:
    lacking = [one.variant for one in found.ranking if one.rank is None]
    have = "have" if lacking[1:] else "has"
    return f"{_names(lacking)} {have} no cell in common with {found.baseline}." if lacking else ""


def collapse_sentence(found: Conclusion) -> str:
    """Describes the collapse in the workload and set-up in which most variants collapse."""
    falls = [(one.variant, peak) for one in found.ranking for peak in one.peaks if peak.collapses_at]
    if not falls:
        return ""
    rows = grouped(falls, lambda fall: (fall[1].workload, fall[1].setup))
    worst = max(rows.values(), key=lambda row: (len(row), sum(peak.loss or 0 for _, peak in row)))
    names, peaks = [name for name, _ in worst], [peak for _, peak in worst]
    losses = " to ".join(dict.fromkeys(points(loss(peak.loss or 0 for peak in peaks)) for loss in (min, max)))
    everyone = "it" if len(names) == 1 else f"all {len(names):,} variants"
    who = everyone if len(names) == len(found.ranking) else _names(names)
    has_rows = any(len(one.peaks) > 1 for one in found.ranking)
    row = ", ".join(filter(None, [peaks[0].workload if _has_workloads(found) else None, peaks[0].setup]))
    lose = "lose" if names[1:] else "loses"
    text = f"{who} {lose} {losses}% of {'their' if names[1:] else 'its'} peak {_by_load(peaks)}."
    if has_rows and row:
        return f"With {row}, {text}"
    return text[0].upper() + text[1:] if who == everyone else text


def stall_sentence(found: Conclusion) -> str:
    """Says which variants stall, if others do not."""
    originals = [one for one in found.ranking if not one.copy_of]
    times = {one.variant: one.stall_time for one in originals if one.stall_time is not None}
    stalling = {variant: time for variant, time in times.items() if time >= NOTABLE_STALLS}
    calm = [variant for variant, time in times.items() if time < NOTABLE_STALLS / STALL_CONTRAST]
    if found.measure == STALL_TIME or not (stalling and calm):
        return ""
    span = " to ".join(dict.fromkeys(points(pick(stalling.values()) / 100) for pick in (min, max)))
    others = "the others" if len(calm) + len(stalling) == len(times) else f"{len(calm):,} others"
    rest = others if calm[2:] else _names(calm)
    how = "hardly at all" if any(times[variant] for variant in calm) else "never"
    parts = [f"{_names([*stalling])} stall{'s' * (len(stalling) == 1)} {span}% of the time"]
    # Between the two, the baseline would go unmentioned.
    if found.baseline in times.keys() - {*stalling, *calm}:
        parts.append(f"{found.baseline} {points(times[str(found.baseline)] / 100)}%")
    return f"{', '.join(parts)}, and {rest} {how}."


def _has_workloads(found: Conclusion) -> bool:
    return len({peak.workload for one in found.ranking for peak in one.peaks}) > 1


def _by_load(peaks: Sequence[Peak]) -> str:
    loads = [peak.collapses_at or 0 for peak in peaks]
    return f"{'at' if len(set(loads)) == 1 else 'by'} {concurrency_text(max(loads), peaks[0].tool)}"


def _names(variants: Sequence[str]) -> str:
    if len(variants) <= NAMED_VARIANTS:
        return listed(variants)
    return f"{', '.join(variants[: NAMED_VARIANTS - 1])} and {len(variants) - NAMED_VARIANTS + 1} more"
