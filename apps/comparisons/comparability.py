"""Why some runs should not be read side by side."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from apps.analysis.quantities import counted
from apps.comparisons.configurations import Configurations
from apps.comparisons.grouping import grouped
from apps.comparisons.study.cells import cell_of, differing_options, settings_of, setup_of, sort_into_cells
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.study import Study
from apps.formats.configuration.repeats import differing_sentence
from apps.formats.ordering import natural_key
from apps.runs.origins import RunOrigin, mixed_origins

NAMED = 4


def listed(names: Iterable[str], separator: str = ", ") -> str:
    """Joins names as `a, b and c`, cut short when there are many."""
    shown = list(dict.fromkeys(names))
    if len(shown) > NAMED + 1:
        shown[NAMED:] = [f"{len(shown) - NAMED:,} more"]
    return " and ".join(filter(None, [separator.join(shown[:-1]), *shown[-1:]]))


def incomplete_note(runs: Iterable[StudyRun]) -> list[str]:
    count = sum(not run.complete for run in runs)
    which = "is included, because its cell has" if count == 1 else "are included, because their cells have"
    return [f"{counted(count, 'incomplete run')} {which} no complete run."] if count else []


def origins_of(runs: Sequence[StudyRun]) -> list[list[str]]:
    """Returns, for each run, the archives or folders whose runs it is pooled with, if those are several."""
    if len({run.origin for run in runs}) < 2:
        return [[] for _ in runs]
    return mixed_origins([RunOrigin.of(run.origin, run) for run in runs])


def pooled_runs(runs: Sequence[StudyRun]) -> list[list[StudyRun]]:
    """Returns the runs of each side in each cell, of any batch. Empty if no run has a configuration."""
    if not any(run.configuration_paths for run in runs):
        return []
    cells = sort_into_cells(runs, grouped(runs, lambda run: run.side).values())
    return [own for cell in cells.values() for own in grouped(cell, lambda run: run.side).values()]


def unlike_repeats(study: Study, groups: Iterable[Sequence[StudyRun]]) -> list[str]:
    """Returns a warning that names the settings in which the runs of a group differ, if any do."""
    repeats = [runs for runs in groups if runs[1:]]
    names, flagged = set(), []
    for runs, settings in zip(repeats, Configurations.of(study).differing(repeats), strict=True):
        # Each commit of the server has a version of its own.
        is_history = len({run.commit for run in runs}) > 1
        if own := [pair for pair in settings.items() if not (is_history and "version" in pair[0])]:
            names |= {study.screen.name(*pair) for pair in own}
            flagged.append(runs[0])
    if not flagged:
        return []
    first = flagged[0]
    cell = cell_of(first)._replace(traits=tuple(sorted(settings_of(first).items())))
    return [differing_sentence(names, len(flagged), f"{first.side}, {cell}")]


def _stated(runs: Sequence[StudyRun], read: Callable[[StudyRun], str | None]) -> list[str]:
    return sorted({value for run in runs if (value := read(run))}, key=natural_key)


def _percentiles(names: Iterable[str]) -> frozenset[str]:
    return frozenset(name for name in names if re.fullmatch(r"p[\d.]+", name))


def unlike_setups(groups: Iterable[Sequence[StudyRun]], expected: Sequence[str] = ()) -> list[str]:
    """Returns a warning for each option that differs within a group, other than those `expected` to."""
    stated: dict[str, set[str]] = defaultdict(set)
    for runs in groups:
        for name in set(differing_options(runs)) - set(expected):
            stated[name] |= {setup[name] for setup in map(setup_of, runs) if name in setup}
    return [
        f"These runs differ in {name} ({listed(sorted(values, key=natural_key))}), "
        "so they may not be comparable."
        for name, values in sorted(stated.items())
    ]


def unlike_runs(runs: Sequence[StudyRun]) -> list[str]:
    """Returns warnings about mixed tools, units or percentiles, incomplete runs and missed rates."""
    warnings = []
    if len(tools := _stated(runs, lambda run: run.tool)) > 1:
        warnings.append(f"The runs come from different tools ({listed(tools)}), so they are not comparable.")
    if len(units := _stated(runs, lambda run: run.throughput_unit)) > 1:
        warnings.append(f"Throughput is in different units ({listed(units)}), which never share an axis.")
    reported = set(filter(None, map(_percentiles, {tuple(run.latency_ms) for run in runs})))
    if reported and not frozenset.intersection(*reported):
        names = listed(sorted(frozenset.union(*reported), key=natural_key))
        warnings.append(f"The runs report different latency percentiles ({names}), which cannot be compared.")
    if short := [run for run in runs if not run.complete]:
        warnings.append(f"{_some(short)} {'is' if len(short) == 1 else 'are'} incomplete.")
    if missed := [run for run in runs if (run.stability or {}).get("rate_met") is False]:
        warnings.append(f"{_some(missed)} missed the rate target, so the load was not as planned.")
    return warnings


def _some(runs: Sequence[StudyRun]) -> str:
    variants = listed(f"“{variant}”" for variant in _stated(runs, lambda run: run.variant))
    return f"{counted(len(runs), 'run')} of {variants}"
