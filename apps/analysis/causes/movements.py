"""The metrics that moved most in a window, whatever their names."""

import re
from dataclasses import replace

import numpy as np

from apps.analysis.causes.case import Case
from apps.analysis.causes.contrast import WindowContrast
from apps.analysis.causes.model import Movement
from apps.analysis.causes.overlay import Overlay

LEAD_S = 3
MAX_MOVEMENTS, MAX_FOLLOWERS = 10, 4
# In widths of the steady range, and as a share of the larger value.
MIN_DISTANCE, MIN_SHARE = 1.5, 0.2
MIN_OVERLAID_DISTANCE = 0.6  # that range already allows for chance
MIN_POINTS = 3  # of a percentage, which monitors print whole
# These only ever climb, so any later moment differs from an earlier one.
CLOCKS = re.compile(r".*\.(uptime_s|file_number)")
# Rates that fall whenever less work is done. Any other name must fall in proportion to count as one.
WORK_DONE = re.compile(r"(mysql|pg|net|disk|cpu|vm|procs|pressure)\..*(_per_s|_pct)(:.*)?")


def movements(case: Case) -> tuple[Movement, ...]:
    """Returns the metrics that moved most. Those that only followed the throughput come last."""
    scored = []
    for contrast in case.contrasts:
        within = _moved(contrast)
        scored += within + _moved_before(contrast, {movement.metric for _, movement in within})
    # A host's total and its only disk tell the same thing.
    distinct: dict[object, Movement] = {}
    for _, one in sorted(scored, key=lambda pair: -pair[0]):
        distinct.setdefault((one.host, one.instance, one.metric.partition(":")[0], one.during), one)
    ordered = distinct.values()
    own = [movement for movement in ordered if not movement.follows_throughput]
    followers = [movement for movement in ordered if movement.follows_throughput]
    return (*own[:MAX_MOVEMENTS], *followers[:MAX_FOLLOWERS])


def _moved_before(contrast: WindowContrast, listed: set[str]) -> list[tuple[float, Movement]]:
    if contrast.window.lasting:
        return []
    return [
        (distance, replace(movement, before=True))
        for distance, movement in _moved(contrast.earlier(LEAD_S))
        if movement.metric not in listed and not movement.follows_throughput
    ]


def _moved(contrast: WindowContrast) -> list[tuple[float, Movement]]:
    source, depth = contrast.source, contrast.window.depth
    usual, low, high, during = contrast.stats[:4]
    with np.errstate(all="ignore"):
        change, larger = np.abs(during - usual), np.maximum(np.abs(during), np.abs(usual))
        # Without the floor, a twitch of a metric that is usually 0 would be infinitely far.
        distance = change / (high - low + 0.05 * source.scales)
        least = MIN_OVERLAID_DISTANCE if isinstance(contrast, Overlay) else MIN_DISTANCE
        moved = (distance >= least) & (change >= MIN_SHARE * larger)
    found = []
    for row in np.flatnonzero(moved).tolist():
        name = source.names[row]
        if CLOCKS.fullmatch(name) or ("_pct" in name and change[row] < MIN_POINTS):
            continue
        fall = 1 - during[row] / usual[row] if usual[row] > 0 else 0
        in_step = source.is_rate[row] and abs(fall - depth) < 0.15
        follows = bool(fall > 0 and (in_step or WORK_DONE.fullmatch(name)))
        follows = bool(fall <= 0) if name == "cpu.idle_pct" else follows
        readings = source.readings
        movement = Movement(
            readings.host, readings.instance, name, float(usual[row]), float(during[row]), follows
        )
        found.append((float(distance[row]), movement))
    return found
