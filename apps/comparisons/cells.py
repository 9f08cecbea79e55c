"""Sorts runs into cells, so that only true repeats are pooled."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from apps.comparisons.copies import copies_among
from apps.comparisons.measures import measure_of, title_of
from apps.formats.disclosure.screen import Screen
from apps.formats.ordering import natural_key
from apps.runs.models import Experiment, Run

# Options that change how much work a transaction is, or what does the work.
SETUP_OPTIONS = (
    *("scale", "tables", "table-size", "oltp-tables-count", "oltp-table-size", "file-test-mode"),
    "hardware",
)


@dataclass(frozen=True)
class Setting:
    """What the cells of one comparison have in common."""

    workload: str | None
    tool: str
    unit: str
    lower_is_better: bool
    concurrency: int | None


@dataclass(frozen=True)
class Cell:
    variant: str
    # What sets it apart from the variant's other cells in this setting, such as "scale=10".
    setup: str
    runs: list[Run]


@dataclass(frozen=True)
class LeftOut:
    run_id: int
    reason: str


# Decoding JSON is most of the time that loading a run takes.
UNUSED = (
    *("findings", "histogram", "statements", "reviews", "notes", "summary", "clock_offsets", "as_read"),
    "stall_spans",
    *("paths", "clients", "rhythms", "telemetry", "digest", "upload_warnings", "telemetry_due_at"),
)


def runs_of(
    experiment: Experiment,
    screen: Screen,
    workload: str | None = None,
    labels: Mapping[str, str] | None = None,
) -> list[Run]:
    """Screened before they are filtered, so that a filter cannot test a guess at a hidden value."""
    runs = list(experiment.runs.defer(*UNUSED).order_by("id"))
    for run in runs:
        vars(run).update(screen.run_fields(vars(run)))
    return [
        run
        for run in runs
        if (not workload or run.workload == workload) and (labels or {}).items() <= run.labels.items()
    ]


def copies_in_variants(runs: Iterable[Run]) -> dict[int, str]:
    included = (run for run in runs if not run.excluded)
    return copies_among(included, lambda run: (run.experiment_id, run.variant))


def sort_into_cells(runs: Sequence[Run], measure: str) -> tuple[dict[Setting, list[Cell]], list[LeftOut]]:
    left_out, copies = [], copies_in_variants(runs)
    grouped: dict[Setting, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        figure = measure_of(run, measure)
        if run.excluded:
            left_out.append(LeftOut(run.pk, f"excluded: {run.excluded}"))
        elif run.error:
            left_out.append(LeftOut(run.pk, "failed"))
        elif run.pk in copies:
            left_out.append(LeftOut(run.pk, copies[run.pk]))
        elif figure is None:
            left_out.append(LeftOut(run.pk, f"no {title_of(measure)}"))
        else:
            setting = Setting(run.workload, run.tool, figure.unit, figure.lower_is_better, run.concurrency)
            grouped[setting][run.variant].append(run)

    cells: dict[Setting, list[Cell]] = {}
    for setting in sorted(
        grouped, key=lambda one: (natural_key(one.workload), one.tool, one.unit, one.concurrency or 0)
    ):
        cells[setting] = []
        for variant in sorted(grouped[setting], key=natural_key):
            for setup, repeats in _by_setup(grouped[setting][variant]).items():
                # Some formats have no end marker, so an unfinished run counts where there is no other.
                usable = [run for run in repeats if run.complete] or repeats
                left_out += [
                    LeftOut(run.pk, "incomplete") for run in repeats if usable[0].complete > run.complete
                ]
                cells[setting].append(Cell(variant, setup, usable))
    return cells, left_out


def is_rate_limited(run: Run) -> bool:
    return bool(run.target_rate) or "rate-limited" in run.options


def setup_of(run: Run) -> dict[str, str]:
    setup = {name: run.options[name] for name in SETUP_OPTIONS if name in run.options}
    limit = f"{run.target_rate:g}" if run.target_rate else "limited"
    setup["rate"] = limit if is_rate_limited(run) else "unlimited"
    if run.tool == "pgbench" and run.complete:
        setup |= {
            "connect": run.options.get("connect", "off"),
            "protocol": run.options.get("protocol", "simple"),
        }
    return setup


def differing_options(runs: Sequence[Run]) -> list[str]:
    """Those for which the runs state different values. A file that says nothing contradicts none."""
    values = defaultdict(set)
    for run in runs:
        for name, value in setup_of(run).items():
            values[name].add(value)
    return sorted(name for name in values if len(values[name]) > 1)


def _by_setup(runs: Sequence[Run]) -> dict[str, list[Run]]:
    names = differing_options(runs)
    groups = defaultdict(list)
    for run in runs:
        setup = setup_of(run)
        groups[", ".join(f"{name}={setup.get(name, 'unknown')}" for name in names)].append(run)
    return {setup: groups[setup] for setup in sorted(groups, key=natural_key)}
