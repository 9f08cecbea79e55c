"""What telemetry adds to a run, as the JSON values that the server stores and `benchhub inspect` prints."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import orjson

from apps.analysis.causes.explain import CAUSES_VERSION, EXPLAINED_KINDS, explain
from apps.analysis.causes.model import Explanation, Movement
from apps.analysis.model import Analysis
from apps.analysis.report import analysis_fields
from apps.recordings.costs import costs_of
from apps.recordings.doubt import with_doubt
from apps.recordings.model import Recording
from apps.recordings.placing import Placed, place
from apps.recordings.subject import Subject

logger = logging.getLogger(__name__)

FAILED = Explanation("The search for causes failed because of a fault in BenchHub. Its log has the details.")


def explained_fields(
    subject: Subject, analysis: Analysis, recordings: Sequence[Recording], measures: Mapping[str, Any]
) -> dict[str, Any]:
    """`analysis_fields` with the causes filled in. `measures` are the run's own, which no cost replaces."""
    placed = place(subject, recordings)
    usable = [one for one in placed if one.readings.metrics or one.readings.unanswered]
    window = (analysis.steady.start_s, analysis.steady.end_s) if analysis.steady else None
    costs = costs_of(subject, window, usable)
    added = {name: asdict(cost) for name, cost in costs.items() if name not in measures}
    fields = analysis_fields(analysis)
    for finding, explanation in zip(fields["findings"], _explained(subject, analysis, usable), strict=True):
        rest = explanation and _plain(explanation)
        finding |= {"causes": rest.pop("causes") if rest else [], "explanation": rest}
    telemetry = {
        "recordings": _plain([one.summary for one in placed]),
        "clocks": _plain(list({one.clock.name: one.clock for one in placed}.values())),
        "costs": list(added),
    }
    return {
        **fields,
        "measures": {**measures, **added},
        "telemetry": telemetry,
        "causes_version": CAUSES_VERSION,
    }


def _explained(subject: Subject, analysis: Analysis, placed: Sequence[Placed]) -> list[Explanation | None]:
    try:
        found = explain(subject.trace, analysis.findings, [one.readings for one in placed])
    except Exception:
        # Odd telemetry must not cost the user the run.
        logger.exception("The search for causes failed")
        return [FAILED if finding.kind in EXPLAINED_KINDS else None for finding in analysis.findings]
    doubtful = [one for one in placed if one.is_doubtful]
    found = [one and _without_doubles(one) for one in found]
    return [one and with_doubt(one, doubtful) for one in found] if doubtful else found


def _without_doubles(explanation: Explanation) -> Explanation:
    """vmstat and iostat, for one, both give the CPU's figures."""
    firsts: dict[tuple[str, str, str], Movement] = {}
    for moved in explanation.moved:
        firsts.setdefault((moved.host, moved.instance, moved.metric), moved)
    return replace(explanation, moved=tuple(firsts.values()))


def _plain(value: Any) -> Any:
    return orjson.loads(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY))
