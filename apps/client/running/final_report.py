"""The lines that are printed when a live run is over."""

from collections.abc import Iterator, Mapping
from typing import Any


def closing_lines(reply: Mapping[str, Any]) -> Iterator[str]:
    from apps.client.cause_summary import cause_lines  # with NumPy, which would delay the benchmark's start

    if reply["state"] == "importing":
        yield f"The server has the output, but has not analysed it yet: {reply['url']}"
    elif not reply["runs"]:
        yield f"No run was stored. {reply['problem'] or ''}".strip()
    if reply["runs"] and reply.get("hint"):
        yield reply["hint"]
    for run in reply["runs"]:
        yield run["summary"]
        yield from filter(None, [run["error"], *run["warnings"]])
        yield from cause_lines(run) if any(finding.get("explanation") for finding in run["findings"]) else ()
        yield run["url"]
