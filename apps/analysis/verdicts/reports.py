"""A gate's reply as text, Markdown and JUnit XML: for the command, and for curl through the API."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any
from xml.etree import ElementTree

from apps.analysis.verdicts.wording import change, interval, is_count, side_value

Reply = Mapping[str, Any]
HEADINGS = {"passed": "Passed", "warning": "Warning", "failed": "Failed", "unjudged": "Could not be judged"}
COLUMNS = ("Cell", "Measure", "Baseline", "Contender", "Change", "95% interval", "Verdict")
CALLED = ("regression", "improvement")
# Keeps a comment under GitHub's limit of 65,536 characters.
MARKDOWN_ROWS = 100


def _plain(text: str) -> str:
    """Removes what would steer a terminal, start a CI runner's command on a new line, or break XML."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]", " ", text)


def _rows(reply: Reply) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    if (overall := reply.get("overall")) and overall["cells"] > 1:
        rows.append(
            ("overall", overall["title"], "", "", change(overall), interval(overall), overall["verdict"])
        )
    for cell in reply.get("cells", ()):
        if not is_count(cell) or cell["baseline"] or cell["contender"] or cell["main"]:
            sides = (side_value(cell, "baseline"), side_value(cell, "contender"))
            ratio = ("", "") if is_count(cell) else (change(cell), interval(cell))
            rows.append((cell["place"], cell["title"], *sides, *ratio, cell["verdict"]))
    return rows


def _facts(reply: Reply) -> list[str]:
    sides = [
        f"{side.capitalize()} {reply[side]['description']}"
        for side in ("baseline", "contender")
        if reply.get(side)
    ]
    checks = [
        f"{HEADINGS[check['outcome']]}: {check['name']}: {check['detail']}"
        for check in reply["checks"]
        if not check["of_cell"] and check["detail"] not in reply["sentence"]
    ]
    return [*sides, *checks, *reply.get("notes", ())]


def as_text(reply: Reply) -> str:
    lines = [f"{HEADINGS[reply['outcome']]}: {reply['sentence']}"]
    lines += [f"Why: {reply['reason']}"] if reply.get("reason") else []
    if rows := _rows(reply):
        widths = [max(map(len, column)) for column in zip(COLUMNS, *rows, strict=True)]
        lines += ["", *("  ".join(map(str.ljust, row, widths)).rstrip() for row in (COLUMNS, *rows))]
    if rest := [*_facts(reply), *filter(None, [reply.get("url")])]:
        lines += ["", *rest]
    return "\n".join(map(_plain, lines)) + "\n"


def _escaped(text: str) -> str:
    """Escapes text for Markdown.

    An invisible joiner keeps a name from becoming a mention, a reference or a link.
    """
    text = re.sub(r"([\\`*_\[\]<>|~&!$#])", r"\\\1", _plain(text))
    return re.sub(r"(@|#|:(?=//)|www(?=\.))", "\\1\N{WORD JOINER}", text)


def _table(rows: list[tuple[str, ...]]) -> list[str]:
    lines = [f"| {' | '.join(map(_escaped, row))} |" for row in (COLUMNS, *rows[:MARKDOWN_ROWS])]
    more = [f"And {len(rows) - MARKDOWN_ROWS} more.", ""] if len(rows) > MARKDOWN_ROWS else []
    return [lines[0], "|---|---|--:|--:|--:|--:|---|", *lines[1:], "", *more]


def as_markdown(reply: Reply) -> str:
    rows = _rows(reply)
    called = sorted((row for row in rows if row[-1] in CALLED), key=lambda row: CALLED.index(row[-1]))
    lines = [f"### Benchmark gate: {_escaped(reply['experiment'])}", ""]
    lines += [f"**{HEADINGS[reply['outcome']]}.** {_escaped(reply['sentence'])}", ""]
    if reply.get("reason"):
        lines += [f"**Why.** {_escaped(reply['reason'])}", ""]
    if called:
        lines += _table(called)
    if rest := [row for row in rows if row[-1] not in CALLED]:
        lines += [
            f"<details><summary>Unchanged or inconclusive: {len(rest)}</summary>",
            "",
            *_table(rest),
            "</details>",
            "",
        ]
    lines += [f"- {_escaped(fact)}" for fact in _facts(reply)[:MARKDOWN_ROWS]]
    if reply.get("url"):
        lines += ["", f"[Open in BenchHub]({reply['url']})"]
    return "\n".join(lines) + "\n"


def as_junit(reply: Reply) -> str:
    counts = Counter(check["outcome"] for check in reply["checks"])
    name = _plain(f"benchhub.{reply['experiment']}")
    totals = {
        "tests": str(counts.total()),
        "failures": str(counts["failed"]),
        "errors": str(counts["unjudged"]),
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(
        root, "testsuite", totals, name=name, skipped=str(counts["warning"]), time="0"
    )
    seen: Counter[str] = Counter()
    for check in reply["checks"]:
        seen[check["name"]] += 1
        # GitLab drops a case whose name it has seen.
        title = check["name"] + (f" ({seen[check['name']]})" if seen[check["name"]] > 1 else "")
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=_plain(title), time="0")
        detail = _plain(check["detail"])
        if tag := {"failed": "failure", "unjudged": "error", "warning": "skipped"}.get(check["outcome"]):
            ElementTree.SubElement(case, tag, message=detail).text = detail
        else:
            ElementTree.SubElement(case, "system-out").text = detail
    ElementTree.SubElement(suite, "system-out").text = as_text(reply)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


REPORTS: dict[str, Callable[[Reply], str]] = {"text": as_text, "markdown": as_markdown, "junit": as_junit}
