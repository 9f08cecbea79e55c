"""Adds telemetry's causes and costs to a run's analysis, and gives the JSON that is stored and printed."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import orjson

from apps.analysis.causes.explain import CAUSES_VERSION, EXPLAINED_KINDS, explain
from apps.analysis.causes.model import Explanation
from apps.analysis.model import Analysis
from apps.analysis.report import analysis_fields
from apps.formats.model import Measure
from apps.recordings.causes import explanations_from
from apps.recordings.costs import absent_costs, costs_of
from apps.recordings.model import Recording, RecordingClock, RecordingSummary
from apps.recordings.placing import PlacedRecording, place
from apps.recordings.profile import RunProfile, profile_of
from apps.recordings.run_context import RunContext

logger = logging.getLogger(__name__)

FAILED = Explanation("The search for causes failed because of a fault in BenchHub. Its log has the details.")


@dataclass(frozen=True, slots=True)
class ExplainedRun:
    """A run's analysis, with what its telemetry says."""

    analysis: Analysis
    explanations: Sequence[Explanation | None]  # one for each finding
    costs: Mapping[str, Measure]
    recordings: Sequence[RecordingSummary]
    clocks: Sequence[RecordingClock]
    absent_costs: Mapping[str, str]
    profile: RunProfile

    def fields(self, measures: Mapping[str, Any]) -> dict[str, Any]:
        """Returns `analysis_fields` with causes and costs.

        No cost replaces one of the run's own `measures`.
        """
        added = {name: asdict(cost) for name, cost in self.costs.items() if name not in measures}
        fields = analysis_fields(self.analysis)
        for finding, explanation in zip(fields["findings"], self.explanations, strict=True):
            finding |= cause_fields(explanation)
        telemetry = {
            "recordings": _plain(self.recordings),
            "clocks": _plain(self.clocks),
            "costs": list(added),
            "absent_costs": dict(self.absent_costs),
        }
        return {
            **fields,
            "measures": {**measures, **added},
            "telemetry": telemetry,
            "causes_version": CAUSES_VERSION,
        }


def explain_run(context: RunContext, analysis: Analysis, recordings: Sequence[Recording]) -> ExplainedRun:
    placed = place(context, recordings)
    usable = [one for one in placed if one.has_readings]
    window = (analysis.steady.start_s, analysis.steady.end_s) if analysis.steady else None
    costs = costs_of(context, window, usable)
    return ExplainedRun(
        analysis,
        costs=costs,
        absent_costs=absent_costs(costs, window, usable),
        profile=profile_of(context, analysis, usable),
        explanations=_explained(context, analysis, usable),
        recordings=[one.summary for one in placed],
        clocks=list({one.clock.name: one.clock for one in placed}.values()),
    )


def explained_fields(
    context: RunContext, analysis: Analysis, recordings: Sequence[Recording], measures: Mapping[str, Any]
) -> dict[str, Any]:
    return explain_run(context, analysis, recordings).fields(measures)


def _explained(
    context: RunContext, analysis: Analysis, placed: Sequence[PlacedRecording]
) -> list[Explanation | None]:
    try:
        return explanations_from(placed, partial(explain, context.trace, analysis.findings))
    except Exception:
        # Odd telemetry must not cost the user the run.
        logger.exception("The search for causes failed")
        return [FAILED if finding.kind in EXPLAINED_KINDS else None for finding in analysis.findings]


def cause_fields(explanation: Explanation | None) -> dict[str, Any]:
    rest = explanation and _plain(explanation)
    return {"causes": rest.pop("causes") if rest else [], "explanation": rest}


def _plain(value: Any) -> Any:
    return orjson.loads(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY))
