"""The whole experiment as one HTML file that needs no server and no network."""

import base64
import hashlib
import json
import posixpath
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import mark_safe

from apps.comparisons import run_table
from apps.comparisons.explanations.page import why_context
from apps.comparisons.exports.records import files_table, findings_table
from apps.comparisons.exports.report import ExperimentReport
from apps.comparisons.notes import notes_of
from apps.comparisons.study.study import Study
from apps.comparisons.tables import ReportTable
from apps.comparisons.verdicts.page import verdict_context

STYLES = (
    *(f"common/{name}.css" for name in ("theme", "layout", "controls", "tables")),
    "charts/charts.css",
    "comparisons/verdict.css",
    "comparisons/why.css",
    "comparisons/workbench.css",
    "comparisons/differences.css",
)
FINDING_TITLES = {
    "start_s": "from (s)",
    "end_s": "to (s)",
    "lost_work": "work lost",
    "latency_figure": "latency",
    "usual_latency_ms": "usual (ms)",
    "raised_latency_ms": "raised (ms)",
}
ENTRY = "comparisons/offline-page.js"
_IMPORT = re.compile(r'(?<=from ")\.[^"]+(?=";)')
_LIBRARY = re.compile(r"vendor/[^\"]+\.js")
_SOURCE_MAP = re.compile(r"^//# sourceMappingURL=.*", re.M)


def embedded(value: Any) -> str:
    """Returns JSON that is safe inside a script element of type application/json."""
    return mark_safe(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode().replace("<", "\\u003c"))


def offline_report(report: ExperimentReport) -> str:
    study = report.study
    # A page opened from a file may not import other files, but it may import data: addresses.
    import_map = json.dumps(
        {"imports": {name: _address(source) for name, source in _modules(ENTRY, {}).items()}}
    )
    libraries = _LIBRARY.findall(render_to_string("parts/chart_libraries.html"))
    styles = "\n".join(map(_asset, STYLES))
    start = f'import "{ENTRY}";'
    columns = run_table.columns_for(study.runs, "throughput")
    context = {
        **verdict_context(study, report.page),
        **why_context(study, report.page),
        "offline": True,
        "readonly": True,
        "experiment": study.experiment,
        "report": report,
        "study": study,
        "run_count": len(study.runs),
        "made_at": timezone.now(),
        "notes": notes_of(study),
        "differences": report.differences,
        "table": run_table.table_context(
            study.runs, run_table.sort_runs(study.runs, columns, run_table.DEFAULT_SORT), columns
        ),
        "data": embedded(
            {"sections": report.sections, "findings": _findings(study), "files": files_table(study)}
        ),
        "policy": f"default-src 'none'; img-src data:; style-src {_hash(styles)}; "
        f"script-src data: {_hash(import_map)} {_hash(start)}",
        "styles": mark_safe(styles),
        "import_map": mark_safe(import_map),
        "libraries": [_address(_SOURCE_MAP.sub("", _asset(name))) for name in libraries],
        "start": mark_safe(start),
    }
    with timezone.override("UTC"):  # the file goes to readers elsewhere
        return render_to_string("comparisons/offline.html", context)


def _findings(study: Study) -> ReportTable:
    """Returns the table of findings with headings in words, and without its empty columns."""
    table = findings_table(study)
    rows = list(table.rows)
    filled = [at for at in range(len(table.columns)) if any(row[at] is not None for row in rows)]
    headings = [replace(one, title=FINDING_TITLES.get(one.title, one.title)) for one in table.columns]
    return replace(
        table, columns=[headings[at] for at in filled], rows=[[row[at] for at in filled] for row in rows]
    )


def _asset(name: str) -> str:
    return Path(str(finders.find(name))).read_text(encoding="utf-8")


def _modules(name: str, found: dict[str, str]) -> dict[str, str]:
    """Returns the source of a module and of all that it imports, with imports by their names in the map."""

    def resolve(match: re.Match[str]) -> str:
        imported = posixpath.normpath(posixpath.join(posixpath.dirname(name), match[0]))
        _modules(imported, found)
        return imported

    if name not in found:
        found[name] = ""
        found[name] = _IMPORT.sub(resolve, _asset(name))
    return found


def _address(script: str) -> str:
    return f"data:text/javascript;charset=utf-8;base64,{base64.b64encode(script.encode()).decode()}"


def _hash(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"
