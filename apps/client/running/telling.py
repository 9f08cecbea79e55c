"""What is said of a live run once it is over."""

from collections.abc import Iterator, Mapping
from typing import Any

from apps.analysis import quantities as say

MOST_CAUSES = 3


def closing_lines(reply: Mapping[str, Any]) -> Iterator[str]:
    if reply["state"] == "importing":
        yield f"The server has the output, but has not analysed it yet: {reply['url']}"
    elif not reply["runs"]:
        yield f"No run was stored. {reply['problem'] or ''}".strip()
    for run in reply["runs"]:
        yield run["summary"]
        yield from filter(None, [run["error"], *run["warnings"]])
        yield from list(_causes(run))[:MOST_CAUSES]
        yield run["url"]


def _causes(run: Mapping[str, Any]) -> Iterator[str]:
    """Each leading cause once."""
    told = set()
    for finding in run["findings"]:
        for cause in finding["causes"][:1]:
            if cause["cause"] not in told:
                told.add(cause["cause"])
                where = f"{finding['kind'].capitalize()} at {say.moment(finding['start_s'])}"
                evidence = " ".join(cause["evidence"][:1])
                yield f"{where}: {cause['cause']} ({cause['confidence']} confidence). {evidence}"
