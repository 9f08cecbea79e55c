"""What `benchhub inspect` prints of a run's telemetry and the causes of its findings."""

from collections.abc import Iterator, Mapping
from typing import Any

from apps.analysis.quantities import counted
from apps.recordings.folding import fold_explanations
from apps.recordings.wording import clock_sentence, movement, place_of

MAX_MOVEMENTS = 5


def cause_lines(run: Mapping[str, Any]) -> Iterator[str]:
    """Yields lines on each telemetry clock and each finding's causes, or none without telemetry."""
    telemetry = run["telemetry"]
    for clock in telemetry["clocks"]:
        yield f"Telemetry {clock['name']}, offset {clock['offset_s']:+g} s. {clock_sentence(clock)}"
        own = [one for one in telemetry["recordings"] if one["clock"] == clock["name"]]
        if events := sum(one.get("events", 0) for one in own):
            yield f"  It has {counted(events, 'event')} within the run."
        elif clock["basis"] != "unknown" and not any(one["samples"] for one in own):
            what = "events" if own[0]["kind"].endswith("-log") else "samples"
            yield f"  None of its {what} is within the run."
        yield from dict.fromkeys(f"  {warning}" for one in own for warning in one["warnings"])
    for fold in fold_explanations(run["findings"]) if telemetry["clocks"] else ():
        yield from _explanation(fold.subject, fold.typical)


def _explanation(subject: str, finding: Mapping[str, Any]) -> Iterator[str]:
    explanation = finding["explanation"]
    yield f"{subject}: {explanation['sentence']}"
    for cause in finding["causes"]:
        yield f"  {cause['cause']} on {place_of(cause)}, {cause['confidence']} confidence"
        yield from (f"    {sentence}" for sentence in cause["evidence"])
        yield from (f"    Try: {advice}" for advice in cause["advice"])
    for moved in map(movement, explanation["moved"][:MAX_MOVEMENTS]):
        yield f"  Moved: {moved['title']} on {place_of(moved)}, from {moved['usual']} to {moved['during']}"
    yield from (f"  {sentence}" for sentence in explanation["would_help"])
