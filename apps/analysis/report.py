"""Turns a run and its analysis into JSON values, which `benchhub inspect` prints and the server stores."""

from dataclasses import asdict
from typing import Any

from apps.analysis.model import Analysis
from apps.formats.model import ParsedRun

PLAIN_FIELDS = (
    "tool",
    "tool_version",
    "variant",
    "workload",
    "concurrency",
    "command_line",
    "started_at",
    "duration_s",
    "planned_duration_s",
    "target_rate",
    "complete",
    "error",
    "throughput",
    "throughput_unit",
    "series_start_s",
)


def main_measure(run: ParsedRun) -> str | None:
    return "throughput" if run.throughput is not None else next(iter(run.measures), None)


def parsed_fields(run: ParsedRun) -> dict[str, Any]:
    return {
        **{name: getattr(run, name) for name in PLAIN_FIELDS},
        "paths": list(run.paths),
        "labels": dict(run.labels),
        "options": dict(run.options),
        "configuration_paths": list(run.configuration_paths),
        "intervals": run.intervals,
        "series_end_s": float(run.series["t_s"][-1]) if run.series and run.intervals else None,
        "latency_ms": dict(run.latency_ms),
        "measures": {name: asdict(measure) for name, measure in run.measures.items()},
        "main_measure": main_measure(run),
        "clients": [client.name for client in run.clients],
        "histogram": [list(bucket) for bucket in run.histogram],
        "operations": [asdict(operation) for operation in run.operations],
        "statements": [asdict(statement) for statement in run.statements],
        "server_statements": list(run.server_statements),
        "warnings": list(run.warnings),
    }


def analysis_fields(analysis: Analysis) -> dict[str, Any]:
    return {
        "summary": analysis.sentence,
        "judged": analysis.judged,
        "steady_throughput": analysis.steady and analysis.steady.throughput,
        "steady": analysis.steady and asdict(analysis.steady),
        "stability": analysis.stability and asdict(analysis.stability),
        "findings": [{**vars(finding), "causes": []} for finding in analysis.findings],
        "rhythms": [asdict(rhythm) for rhythm in analysis.rhythms],
        "notes": list(analysis.notes),
        "analysis_version": analysis.version,
    }
