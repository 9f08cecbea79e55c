"""Turns a match into the values of a run's columns, or into a preview's JSON."""

from typing import Any

from apps.analysis.report import parsed_fields
from apps.formats import PARSER_VERSION
from apps.runs.importing.drafts import RunDraft
from apps.runs.importing.matching import DraftMatch
from apps.runs.reanalysis import analysis_columns


def result_columns(draft: RunDraft) -> dict[str, Any]:
    """Returns the columns that a newer parser may change: not the run's names, start or configuration."""
    columns = parsed_fields(draft.parsed)
    columns |= analysis_columns(draft.explained, columns["measures"])
    for name in ("variant", "workload", "concurrency", "labels", "started_at", "configuration_paths"):
        del columns[name]
    return columns | {
        "digest": draft.digest,
        "position": draft.parsed.position,
        "parser_version": PARSER_VERSION,
        "telemetry_due_at": draft.telemetry_due_at,
    }


def run_columns(match: DraftMatch) -> dict[str, Any]:
    draft = match.draft
    return {
        **result_columns(draft),
        **draft.placement.columns(),
        "as_read": draft.as_read.as_json() | {"path_labels": sorted(draft.parsed.path_labels)},
        "origin": draft.origin,
        "configuration_paths": list(draft.parsed.configuration_paths),
        "identity": match.run.identity,
        "warnings": [*draft.parsed.warnings, *match.warnings],
        "upload_warnings": match.warnings,
    }


def previewed_run(match: DraftMatch) -> dict[str, Any]:
    draft = match.draft
    fields = parsed_fields(draft.parsed)
    return {
        "id": None if match.is_continued else match.run.run_id,
        "url": None,
        "experiment": draft.as_read.experiment,
        **fields,
        "hosts": draft.placement.hosts,
        "batch": draft.placement.batch,
        **draft.explained.fields(fields["measures"]),
        "parser_version": PARSER_VERSION,
        "warnings": [*draft.parsed.warnings, *match.warnings],
    }
