"""Builds the context of templates/comparisons/ranking.html."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from apps.analysis.arrays.boxes import Box, box
from apps.analysis.quantities import percent, rate
from apps.analysis.verdicts.wording import interval, signed
from apps.comparisons.grouping import grouped
from apps.comparisons.verdicts.conclusion_model import Conclusion, Ranked
from apps.comparisons.verdicts.scaling import Peak
from apps.runs.models import concurrency_text

# The plot spans at least this ratio either way, so that noise does not look like a gap.
MIN_PLOT_RATIO = 1.05
MARGIN_PCT = 4
CELLS_FOR_A_BOX = 4
LISTED_COLLAPSES = 3


def ranking_context(
    found: Conclusion, baseline: str, colours: Mapping[str, int], address_of: Callable[[str], str | None]
) -> dict[str, Any]:
    boxes = {one.variant: box(one.ratios) for one in found.ranking if len(one.ratios) >= CELLS_FOR_A_BOX}
    ends = [end for one in found.ranking for end in (one.ci_low, one.ci_high) if end]
    ends += [end for one in boxes.values() for end in (one.min, one.max)]
    low, high = math.log(min([*ends, 1 / MIN_PLOT_RATIO])), math.log(max([*ends, MIN_PLOT_RATIO]))

    def position_pct(ratio: float | None) -> float:
        return MARGIN_PCT + (100 - 2 * MARGIN_PCT) * (math.log(ratio or 1) - low) / (high - low)

    def drawn(one: Box) -> dict[str, str]:
        positions = {name: position_pct(getattr(one, name)) for name in ("min", "q1", "q3", "max")}
        positions["width"] = positions["q3"] - positions["q1"]
        return {name: f"{value:.1f}%" for name, value in positions.items()} | {
            "title": f"Its cells: {signed(one.min)} to {signed(one.max)}, "
            f"and half of them {signed(one.q1)} to {signed(one.q3)}"
        }

    # A variant that holds only copies takes no place among the others.
    originals = [one for one in found.ranking if not one.copy_of]
    ranks = grouped(originals, lambda one: one.rank)
    copies = [replace(one, rank=None) for one in found.ranking if one.copy_of]
    rows = [
        {
            **vars(one),
            "is_tied": one.rank and len(ranks[one.rank]) > 1,
            "colour": colours.get(one.variant, 0),
            "is_baseline": one.variant == baseline,
            "address": None if one.variant == baseline else address_of(one.variant),
            "change": one.ratio and signed(one.ratio),
            "interval": one.ci_low and interval({"basis": "", **vars(one)}),
            "plot": [f"{position_pct(ratio):.1f}%" for ratio in (one.ci_low, one.ratio, one.ci_high)],
            "box": one.variant in boxes and drawn(boxes[one.variant]),
            "peak": _peak(one),
            "collapses": _collapses(one),
        }
        for one in (*originals, *copies)
    ]
    return {
        "rows": rows,
        "zero": f"{position_pct(1):.1f}%",
        "has_boxes": bool(boxes),
        "has_peaks": any(row["peak"] for row in rows),
        "has_collapses": any(row["collapses"] for row in rows),
        **_winners(found, colours),
    }


def _row(peak: Peak, every: list[Peak]) -> str:
    has_workloads = len({one.workload for one in every}) > 1
    return ", ".join(filter(None, [peak.workload if has_workloads else None, peak.setup]))


def _peak(one: Ranked) -> str:
    """Describes the variant's highest peak; empty with several workloads, which have no one peak."""
    if len({(peak.workload, peak.unit) for peak in one.peaks}) != 1:
        return ""
    peak = max(one.peaks, key=lambda peak: peak.value)
    load = concurrency_text(peak.concurrency, peak.tool) + " and rising" * peak.still_rising
    return f"{rate(peak.value, peak.unit)} at {', '.join(filter(None, [load, _row(peak, one.peaks)]))}"


def _collapses(one: Ranked) -> list[str]:
    falls = sorted((peak for peak in one.peaks if peak.collapses_at), key=lambda peak: -(peak.loss or 0))
    texts = [
        ", ".join(filter(None, [f"-{percent(peak.loss or 0)} at {peak.collapses_at}", _row(peak, one.peaks)]))
        for peak in falls[:LISTED_COLLAPSES]
    ]
    return texts + ([f"and {len(falls) - len(texts)} more"] if falls[len(texts) :] else [])


def _winners(found: Conclusion, colours: Mapping[str, int]) -> dict[str, Any]:
    loads = sorted({one.concurrency or 0 for one in found.winners})
    rows = grouped(found.winners, lambda one: ", ".join(filter(None, [one.workload, one.setup])))
    cells = {
        name: {
            one.concurrency or 0: {
                **vars(one),
                "colour": colours.get(one.variant, 0),
                "lead": one.ratio and signed(one.ratio),
            }
            for one in members
        }
        for name, members in rows.items()
    }
    return {
        "loads": loads,
        "winners": [(name, [row.get(load) for load in loads]) for name, row in cells.items()],
    }
