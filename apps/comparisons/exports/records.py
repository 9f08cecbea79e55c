"""What is stored of runs, as tables: their results, findings, intervals and files."""

from collections.abc import Iterator, Sequence

from apps.analysis.causes.headline import headline_cause
from apps.analysis.findings.severity import severity_of
from apps.comparisons.study.measures import THROUGHPUT, WHOLE_RUN, measure_of, stated_measures
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.study import Study
from apps.comparisons.tables import Heading, ReportTable, Value, numbers, texts
from apps.formats.disclosure.audience import Audience
from apps.formats.files.paths import name_of
from apps.formats.ordering import natural_key
from apps.runs.models import Run
from apps.runs.storage.series import load_series, names_of_columns

STABILITY = ("cv", "p1", "p5", "stalls", "stalled_share", "longest_stall_s")
FINDING = ("start_s", "end_s", "depth", "lost_work")
LATENCY = ("latency_figure", "usual_latency_ms", "raised_latency_ms")


def state_of(run: StudyRun) -> str:
    if run.excluded:
        return f"excluded: {run.excluded}"
    return "failed" if run.error else "complete" if run.complete else "incomplete"


def runs_table(study: Study) -> ReportTable:
    # Here `throughput` is the tool's own result, beside `steady_throughput`.
    measures = {name: WHOLE_RUN if name == THROUGHPUT else name for name in stated_measures(study.runs)}
    units = {
        name: {one.unit for run in study.runs if (one := measure_of(run, measures[name]))}
        for name in measures
    }
    # A column for each measure and unit, so that a sum down a column never mixes them.
    measure_units = [(name, unit) for name in measures for unit in sorted(units[name])]
    labels = sorted({key for run in study.runs for key in run.labels}, key=natural_key)
    columns = [
        *numbers("run"),
        *texts("name", "variant", "workload", "tool", "batch", "started_at", "state", "throughput_unit"),
        *numbers("concurrency", "duration_s", "steady_throughput", "warmup_s", *STABILITY),
        *(Heading(f"{name} ({unit})" if unit else name) for name, unit in measure_units),
        *texts(*(f"label.{key}" for key in labels)),
        *texts("stall_severity"),
    ]
    rows = (
        [
            *(run.pk, run.name, run.variant, run.workload, run.tool, run.batch),
            *(run.started_at.isoformat() if run.started_at else None, state_of(run), run.throughput_unit),
            *(run.concurrency, run.duration_s, run.steady_throughput, (run.steady or {}).get("warmup_s")),
            *map((run.stability or {}).get, STABILITY),
            *(
                one.value if (one := measure_of(run, measures[name])) and one.unit == unit else None
                for name, unit in measure_units
            ),
            *map(run.labels.get, labels),
            severity_of(run.stability) if run.judged else None,
        ]
        for run in study.runs
    )
    return ReportTable("runs", "Runs", columns, rows)


def findings_table(study: Study) -> ReportTable:
    findings = study.details("findings")
    rows: list[Sequence[Value]] = [
        [
            *(str(run.pk), run.variant, finding["kind"], *map(finding.get, FINDING)),
            (headline_cause(finding) or {}).get("cause"),
            "dismissed" if finding["dismissed"] else None,
            finding["note"] or None,
            *map(finding.get, LATENCY),
        ]
        for run in study.runs
        for finding in findings.get(run.pk, ())
    ]
    columns = [
        *texts("run", "variant", "kind"),
        *numbers(*FINDING),
        *texts("likeliest cause", "review", "note", LATENCY[0]),
        *numbers(*LATENCY[1:]),
    ]
    return ReportTable("findings", "Findings", columns, rows)


def intervals_table(runs: Sequence[StudyRun]) -> ReportTable:
    """Returns a table of every interval, which loads one run at a time."""
    names = names_of_columns([run.pk for run in runs])

    def rows() -> Iterator[Sequence[Value]]:
        for run in runs:
            series = load_series([run.pk]).get(run.pk, {})
            absent = [None] * run.intervals if series else []
            # NaN is the only value that differs from itself.
            columns = [
                [v if v == v else None for v in series[name].tolist()] if name in series else absent
                for name in names
            ]
            for values in zip(*columns, strict=False):
                yield run.pk, run.variant, run.workload, run.concurrency, run.throughput_unit, *values

    columns = [
        *numbers("run"),
        *texts("variant", "workload"),
        *numbers("concurrency"),
        *texts("throughput_unit"),
    ]
    return ReportTable("intervals", "Intervals", [*columns, *numbers(*names)], rows())


def files_table(study: Study) -> ReportTable:
    links = Run.files.through.objects.filter(run__experiment=study.experiment).order_by("run")
    shown = {run.pk for run in study.runs}
    files: dict[tuple[str, int, str], list[int]] = {}
    for run_id, path, size, checksum in links.values_list(
        "run", "keptfile__path", "keptfile__size", "keptfile__sha256"
    ):
        if run_id in shown:
            # A path may begin with somebody's home folder.
            name = name_of(path) if study.screen.audience is Audience.LINK else path
            files.setdefault((name, size, checksum), []).append(run_id)
    rows: list[Sequence[Value]] = [
        [*file, _ranges(files[file])] for file in sorted(files, key=lambda file: natural_key(file[0]))
    ]
    return ReportTable(
        "files", "Raw files", [*texts("file"), *numbers("bytes"), *texts("SHA-256", "runs")], rows
    )


def _ranges(ids: Sequence[int]) -> str:
    """Words sorted ids as `1 to 60, 72`."""
    present = set(ids)
    firsts, lasts = ([id_ for id_ in ids if id_ + step not in present] for step in (-1, 1))
    return ", ".join(str(a) if a == b else f"{a} to {b}" for a, b in zip(firsts, lasts, strict=True))
