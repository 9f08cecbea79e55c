"""From a run's findings and its telemetry to an explanation of each."""

from collections.abc import Sequence

from apps.analysis.causes.model import Explanation, Readings
from apps.analysis.model import Finding, Trace

# Raise it with any change that alters a result, so that stored runs are explained again.
CAUSES_VERSION = 1
EXPLAINED_KINDS = ("stall", "dip", "shift")


def explain(
    trace: Trace, findings: Sequence[Finding], readings: Sequence[Readings]
) -> list[Explanation | None]:
    """One for each finding, in their order. Warm-up and shutdown get None."""
    unexplained = Explanation("No cause is known.")
    return [unexplained if finding.kind in EXPLAINED_KINDS else None for finding in findings]
