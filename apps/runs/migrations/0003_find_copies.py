"""Gives copies among the stored runs one identity, fills in their origins, and packs the previews.

Equal figures within one upload had a digest each. Now they have the first one's.
"""

import hashlib
import json
from collections import defaultdict
from typing import Any

import zstandard
from django.db import migrations
from django.db.models import F, Q

from apps.formats.files.paths import ARCHIVE_SUFFIX, folder_of, without_compression_suffix
from apps.formats.names.path_names import folder_names
from apps.formats.names.patterns import match_path

FIGURES = ("tool", "throughput", "duration_s", "complete", "error", "latency_ms", "intervals")
IDS_PER_QUERY = 900
COPY_WARNING = "The same output is also stored as run "


def find_copies(apps: Any, _: Any) -> None:
    runs, uploads = (apps.get_model("runs", name).objects for name in ("Run", "Upload"))
    for upload_id in list(uploads.filter(status="imported").order_by("id").values_list("id", flat=True)):
        entries = uploads.values_list("entries", flat=True).get(pk=upload_id)
        columns = (
            *FIGURES,
            "upload",
            "measures",
            "telemetry",
            "digest",
            "identity",
            "warnings",
            "upload_warnings",
        )
        stored = runs.only(*columns).in_bulk([entry["run_id"] for entry in entries if entry["run_id"]])
        changed = _share_digests(entries, stored) | _mark_tables(entries, stored, upload_id)
        for run in stored.values():
            run.upload_warnings = [warning for warning in run.warnings if warning.startswith(COPY_WARNING)]
            if run.pk in changed or run.upload_warnings:
                run.save(update_fields=["digest", "identity", "upload_warnings"])
        uploads.filter(pk=upload_id).update(entries=entries)
    has_rate, is_table = Q(throughput__gt=0), Q(tool="table")
    unmistakable = (is_table & has_rate & Q(intervals__gt=1)) | (~is_table & has_rate)
    runs.filter(unmistakable).update(identity=F("digest"))


def _share_digests(entries: list[dict[str, Any]], stored: dict[int, Any]) -> set[int]:
    firsts: dict[str, str] = {}
    changed = set()
    for entry in entries:
        run = stored.get(entry["run_id"])
        if run is None or run.digest != entry["digest"]:
            continue
        # Two series may agree in every figure but their intervals, so only a log repeated in its own file is one.
        if run.intervals and run.tool == "table":
            continue
        measures = {
            name: one["value"]
            for name, one in run.measures.items()
            if name not in run.telemetry.get("costs", ())
        }
        figures = [measures, *(getattr(run, name) for name in FIGURES), run.intervals and entry["path"]]
        if (first := firsts.setdefault(json.dumps(figures, sort_keys=True), run.digest)) != run.digest:
            run.digest = entry["digest"] = first
            changed.add(run.pk)
    return changed


def _mark_tables(entries: list[dict[str, Any]], stored: dict[int, Any], upload_id: int) -> set[int]:
    """Rows are copies if they stand at the same place in equal tables of several rows."""
    tables = defaultdict(list)
    for entry in entries:
        if entry["tool"] == "table":
            tables[entry["path"]].append(entry)
    changed = set()
    for rows in (rows for rows in tables.values() if len(rows) > 1):
        whole = hashlib.sha256("".join(row["digest"] for row in rows).encode()).hexdigest()
        for number, row in enumerate(rows):
            if (run := stored.get(row["run_id"])) and run.upload_id == upload_id:
                run.identity = f"{whole[:54]}{number:010}"
                changed.add(run.pk)
    return changed


def fill_origins(apps: Any, _: Any) -> None:
    runs, uploads = (apps.get_model("runs", name).objects for name in ("Run", "Upload"))
    for upload_id, fields in list(uploads.filter(status="imported").values_list("id", "fields")):
        if fields.get("variant"):
            continue
        by_origin = defaultdict(list)
        for pk, paths in runs.filter(upload=upload_id).values_list("id", "paths"):
            by_origin[_origin(paths, fields)].append(pk)
        for origin, ids in by_origin.items():
            for start in range(0, len(ids), IDS_PER_QUERY):
                runs.filter(pk__in=ids[start : start + IDS_PER_QUERY]).update(origin=origin)


def _origin(paths: list[str], fields: dict[str, Any]) -> str:
    """The name of an upload that was one archive is known only if it was given as `filename`."""
    pattern, filename = fields.get("pattern"), fields.get("filename", "")
    found = next(filter(None, (match_path(pattern, path) for path in paths)), None) if pattern else None
    named, folder = found or ({}, folder_of(paths[0]) if paths else "")
    archives = [without_compression_suffix(filename), folder.partition("/")[0]]
    folders = folder_names(folder, in_full=False) if named.get("variant") else []
    return "/".join([*filter(ARCHIVE_SUFFIX.search, archives), *folders])


def pack_previews(apps: Any, _: Any) -> None:
    uploads = apps.get_model("runs", "Upload").objects
    for pk in list(uploads.filter(status="previewed").values_list("id", flat=True)):
        runs = uploads.values_list("previewed_runs", flat=True).get(pk=pk)
        uploads.filter(pk=pk).update(preview=zstandard.compress(json.dumps(runs).encode()))


class Migration(migrations.Migration):
    dependencies = [("runs", "0002_trash_and_copies")]
    operations = [
        migrations.RunPython(find_copies),
        migrations.RunPython(fill_origins),
        migrations.RunPython(pack_previews),
    ]
