"""Builds the conclusion on all the variants: their ranking, which wins where, and where each peaks."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from apps.comparisons.dimensions import MEASURE
from apps.comparisons.grouping import grouped
from apps.comparisons.study.cells import Cell, sort_into_cells
from apps.comparisons.study.measures import (
    FAMILY,
    STALL_TIME,
    THROUGHPUT,
    main_measures,
    stated_measures,
    title_of,
)
from apps.comparisons.study.question import Unanswerable
from apps.comparisons.study.study import Study
from apps.comparisons.study.values import Gauge
from apps.comparisons.verdicts.answer import answer
from apps.comparisons.verdicts.conclusion_model import Conclusion, Leader, Ranked, Winner
from apps.comparisons.verdicts.conclusion_sentence import (
    ranking_sentence,
    single_variant_sentence,
    unranked_sentence,
)
from apps.comparisons.verdicts.main_result import CALLED
from apps.comparisons.verdicts.model import Answer
from apps.comparisons.verdicts.phrases import is_likely_gap
from apps.comparisons.verdicts.scaling import peaks

# So many variants that lead somewhere are held against the overall winner.
MAX_CHALLENGERS = 5

Means = dict[Cell, dict[str, float]]


def conclusion(study: Study) -> Conclusion:
    """Returns the conclusion on the study's variants.

    Raises Unanswerable for a baseline, commit, batch or measure that no run has.
    """
    if Conclusion not in study.memo:
        study.memo[Conclusion] = _conclusion(study)
    found: Conclusion = study.memo[Conclusion]
    return found


def _conclusion(study: Study) -> Conclusion:
    pair = answer(study) if study.contender else None
    if pair is None and study.baseline not in (None, *study.variants):
        raise Unanswerable("baseline", f"No run has the variant “{study.baseline}”.")
    # Sides that are commits or labels are a pair of their own, whatever else the experiment holds.
    is_of_variants = bool(study.rivals) and study.contender in study.variants
    answers = (
        [answer(study, study.baseline, one.question.contender) for one in study.rivals]
        if is_of_variants
        else [pair]
        if pair
        else []
    )
    gauge = _gauge(study, answers)
    means = _means(study, gauge) if gauge else {}
    winners = list(_winners(means, gauge)) if gauge else []
    stalls = _stall_times(study)
    ranking = [
        replace(one, stall_time=stalls.get(one.variant), copy_of=study.copied.get(one.variant))
        for one in _ranking(study, answers, gauge, means, Counter(one.variant for one in winners))
    ]
    found = Conclusion(
        sentence="",
        baseline=study.baseline,
        measure=gauge.measure if gauge else None,
        title=title_of(gauge.measure) if gauge else "",
        lower_is_better=bool(gauge and gauge.lower_is_better),
        variants=len(study.variants) if is_of_variants else len(ranking),
        ranking=ranking,
        leaders=_leaders(study, answers, ranking) if answers[1:] else [],
        winners=winners,
    )
    if pair is None:
        return replace(found, sentence=single_variant_sentence(found, gauge, means))
    if not answers[1:]:
        return replace(found, sentence=pair.sentence)
    if {sides[study.baseline] for sides in means.values() if study.baseline in sides} == {0}:
        sentence = f"The {found.title} of {study.baseline} is zero, so a ranking needs another baseline."
        return replace(found, sentence=sentence)
    if len(judged := [one for one in answers if one.cells]) == 1:
        return replace(found, sentence=f"{judged[0].sentence} {unranked_sentence(found)}".strip())
    beaten = next((one.variant for one in ranking if one.rank and one.rank > 1), None)
    over_next = _between(study, beaten, ranking[0].variant) if beaten else None
    return replace(found, sentence=ranking_sentence(found, answers, over_next))


def _between(study: Study, baseline: str, contender: str) -> Answer | None:
    try:
        return answer(study, baseline, contender)
    except Unanswerable:
        return None


def _gauge(study: Study, answers: Sequence[Answer]) -> Gauge | None:
    runs = study.selection.runs
    measures = Counter(one.overall.measure for one in answers if one.overall)
    names = [study.asked.measure, *(name for name, _ in measures.most_common(1)), *stated_measures(runs)]
    name = next(filter(None, names), THROUGHPUT)
    return Gauge(name, name.removeprefix(FAMILY), True) if name.startswith(FAMILY) else Gauge.of(name, runs)


def _means(study: Study, gauge: Gauge) -> Means:
    runs = study.selection.runs
    cells = sort_into_cells(runs, grouped(runs, lambda run: run.side).values())
    return {
        cell if measure == gauge.measure else cell._replace(traits=(*cell.traits, (MEASURE, measure))): {
            side: mean
            for side, repeats in grouped(members, lambda run: run.side).items()
            if (own := Gauge.of(measure, repeats)) and (mean := own.mean(repeats)) is not None
        }
        for cell, members in cells.items()
        for measure in main_measures(members, gauge.measure)[1]
    }


def _stall_times(study: Study) -> dict[str, float]:
    """Returns each side's stall time, as the mean over its cells."""
    by_side = defaultdict(list)
    for sides in _means(study, Gauge(STALL_TIME, "%", True)).values():
        for side, mean in sides.items():
            by_side[side].append(mean)
    return {side: fmean(means) for side, means in by_side.items()}


def _winners(means: Means, gauge: Gauge) -> Iterator[Winner]:
    for cell, sides in means.items():
        if len(sides) > 1:
            first, second, *_ = sorted(sides, key=sides.__getitem__, reverse=not gauge.lower_is_better)
            ratio = sides[first] / sides[second] if sides[second] else None
            if sides[first] != sides[second]:
                yield Winner(cell.workload, cell.setup, cell.concurrency, first, sides[first], second, ratio)


def _ranking(
    study: Study, answers: Sequence[Answer], gauge: Gauge | None, means: Means, wins: Counter[str]
) -> list[Ranked]:
    by_side: dict[str, dict[Cell, float]] = defaultdict(dict)
    for cell, sides in means.items():
        for side, mean in sides.items():
            by_side[side][cell] = mean

    def entry(side: str, found: Answer | None = None) -> Ranked:
        own = peaks(by_side[side]) if gauge and gauge.measure == THROUGHPUT else []
        if found is None:
            return Ranked(side, 1.0, 1.0, 1.0, "unchanged", len(by_side[side]), 0, 0, wins[side], own)
        if (one := found.overall) is None or gauge is None or one.measure != gauge.measure:
            return Ranked(side, None, None, None, "inconclusive", 0, 0, 0, wins[side], own)
        return Ranked(
            side,
            one.ratio,
            one.ci_low,
            one.ci_high,
            one.verdict,
            one.cells,
            one.better,
            one.worse,
            wins[side],
            own,
            [cell.ratio for cell in found.cells if cell.ratio and one.covers(cell)],
        )

    if not answers:
        return [replace(entry(side), rank=1) for side in study.variants]
    is_plain = answers[0].baseline.name in by_side or answers[1:]
    contenders = [(one.contender.name if is_plain else one.contender.title, one) for one in answers]
    entries = [
        entry(answers[0].baseline.name if is_plain else answers[0].baseline.title),
        *(entry(*side) for side in contenders),
    ]
    sign = 1 if gauge and gauge.lower_is_better else -1
    entries.sort(key=lambda one: (one.ratio is None, sign * (one.ratio or 0)))
    # Ratios over different cells can order two variants wrongly, so their own verdict has the last word.
    for last in range(1, len(entries)) if answers[1:] else ():
        for at in range(last, 0, -1):
            one, above = entries[at], entries[at - 1]
            is_uneven = (
                not by_side[one.variant].keys()
                == by_side[above.variant].keys()
                == by_side[str(study.baseline)].keys()
            )
            if not (one.ratio and is_uneven and _is_ahead(study, one, above, answers, 1)):
                break
            entries[at - 1 : at + 1] = one, above
    return list(_with_ranks(study, entries, answers))


def _with_ranks(study: Study, entries: Sequence[Ranked], answers: Sequence[Answer]) -> Iterator[Ranked]:
    """Yields the entries with ranks. Each shares the rank of the best one that is not clearly ahead of it."""
    head, rank = entries[0], 1
    for position, one in enumerate(entries, 1):
        if (
            one.ratio is not None
            and one is not head
            and _is_ahead(study, head, one, answers, position - rank)
        ):
            head, rank = one, position
        yield replace(one, rank=None if one.ratio is None else rank)


def _is_ahead(study: Study, better: Ranked, worse: Ranked, answers: Sequence[Answer], places: int) -> bool:
    """Returns whether `better` is clearly ahead of `worse`, which is `places` below it in the ranking.

    For neighbours the interval is enough. Among many, the extremes differ by chance, so they need a verdict.
    """
    found: Answer | None = answers[0]
    if answers[1:]:
        sides = [worse.variant, better.variant]
        found = _between(study, *(sides[::-1] if better.variant == study.baseline else sides))
    if found is None or (overall := found.overall) is None:
        return False
    contender_leads = (overall.ratio < 1) == overall.lower_is_better
    if answers[1:] and contender_leads == (found.baseline.name == better.variant):
        return False  # over the cells that these two share, their order is the other
    return overall.verdict in CALLED or (places == 1 and is_likely_gap(overall, found.threshold))


def _leaders(study: Study, answers: Sequence[Answer], ranking: Sequence[Ranked]) -> list[Leader]:
    """Returns the best variant for each value of each dimension."""
    ratios: dict[tuple[str, str], dict[str, float]] = defaultdict(lambda: {str(study.baseline): 1.0})
    for found in answers:
        for subset in found.by:
            ratios[subset.dimension, subset.value][found.contender.name] = subset.ratio
    lower_is_better = any(found.overall and found.overall.lower_is_better for found in answers)
    best = {
        key: (min if lower_is_better else max)(sides, key=sides.__getitem__) for key, sides in ratios.items()
    }
    winner = ranking[0].variant
    challengers = Counter(variant for variant in best.values() if variant != winner).most_common(
        MAX_CHALLENGERS
    )
    beaten = {
        (variant, subset.dimension, subset.value)
        for variant, _ in challengers
        if (duel := _between(study, winner, variant))
        for subset in duel.by
        if subset.verdict == "improvement"
    }
    return [
        Leader(*key, variant, ratios[key][variant], (variant, *key) in beaten)
        for key, variant in best.items()
    ]
