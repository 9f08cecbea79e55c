"""Groups a run's findings for pages and terminals: those of one rhythm fold into one row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from apps.analysis.causes.headline import headline_cause
from apps.analysis.quantities import latency_rise

FOLDED_FROM = 4
TITLES = {
    "warmup": "Warm-up",
    "stall": "Stall",
    "dip": "Dip",
    "shift": "Shift",
    "latency": "Latency episode",
    "shutdown": "Shutdown",
}


@dataclass
class FindingGroup:
    rhythm: dict[str, Any] | None
    findings: list[dict[str, Any]] = field(default_factory=list)

    @property
    def noun(self) -> str:
        return str(self.findings[0]["title"]).lower()

    @property
    def latency(self) -> str:
        """Returns the rise of the group's worst latency episode, in words; empty if it has none."""
        episodes = (finding for finding in self.findings if finding["kind"] == "latency")
        worst = max(episodes, key=lambda finding: finding["raised_latency_ms"], default=None)
        return worst["latency"] if worst else ""

    @property
    def depth(self) -> float:
        return float(max(finding["depth"] for finding in self.findings))

    @property
    def lost_work(self) -> float:
        return float(sum(finding["lost_work"] for finding in self.findings))

    @property
    def first_causes(self) -> list[tuple[str, int]]:
        """Returns the titles of the causes that rank first, with how often each does."""
        live = (finding for finding in self.findings if not finding["dismissed"])
        return Counter(cause["title"] for cause in map(headline_cause, live) if cause).most_common()

    @property
    def end_s(self) -> float:
        return float(self.findings[-1]["end_s"])


def group_findings(
    findings: Sequence[dict[str, Any]], rhythms: Sequence[dict[str, Any]]
) -> list[FindingGroup]:
    groups: dict[tuple[str, int], FindingGroup] = {}
    for number, finding in enumerate(findings):
        rhythm = finding["rhythm"]
        key = ("alone", number) if rhythm is None else ("rhythm", rhythm)
        group = groups.setdefault(key, FindingGroup(None if rhythm is None else rhythms[rhythm]))
        length_s = finding["end_s"] - finding["start_s"]
        title = TITLES[finding["kind"]]
        shown = {**finding, "number": number, "title": title, "length_s": length_s}
        shown["headline"] = headline_cause(finding)
        if finding["kind"] == "latency":
            rise = latency_rise(finding["usual_latency_ms"], finding["raised_latency_ms"])
            shown["latency"] = f"{finding['latency_figure']} {rise}"
        group.findings.append(shown)
    return list(groups.values())


def patterns(groups: Sequence[FindingGroup]) -> list[FindingGroup]:
    """Returns the groups, with many findings of one kind that have no rhythm folded into one group."""
    counts = Counter(group.findings[0]["kind"] for group in groups if not group.rhythm)
    found: dict[str | int, FindingGroup] = {}
    for at, group in enumerate(groups):
        kind = group.findings[0]["kind"]
        if group.rhythm or counts[kind] < FOLDED_FROM or kind == "shift":
            found[at] = group
        else:
            found.setdefault(kind, FindingGroup(None)).findings.extend(group.findings)
    return list(found.values())
