"""Tells what is left of a result from a file that never was one."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from apps.formats.files.documents import FileProblem, NonResult, NonResultKind, Unreadable
from apps.formats.files.paths import folder_of, name_of
from apps.formats.tables.evidence import names_results
from apps.formats.tools import KNOWN

# With two spaces it is PostgreSQL's own log that speaks.
_FATAL = re.compile(rf"(?:^|\s)((?:{'|'.join(tool.fatal for tool in KNOWN if tool.fatal)}): \S.*)")
_LFS_POINTER = re.compile(r"version https://\S{1,100}/spec/v1\s+oid sha256:")
_RESULT_NAME = re.compile(
    r"[^.]*|.*\.(?:txt|log|out|res|csv|tsv|jsonl?|xls[xm]|zip|tar|tgz|gz|zst|xz|bz2|\d+)", re.I
)
_TEXT_NAME = re.compile(r".*\.(?:txt|log|out|csv|tsv|jsonl?)", re.I)
_HEAD_CHARS = 4096
_QUOTED_CHARS = 200


def remains_of_result(path: str, head: str) -> Unreadable | None:
    """Returns the damage, if the text stands where a result should be."""
    head = head[:_HEAD_CHARS].strip()
    if _LFS_POINTER.match(head) and _RESULT_NAME.fullmatch(name_of(path)):
        return Unreadable("is only a Git LFS pointer; fetch the file with `git lfs pull`")
    lines = [line for line in head.split("\n") if line.strip()]
    errors = [found[1] for line in lines if (found := _FATAL.search(line))]
    # A table of results may quote the errors of its failed runs.
    if errors and (errors[0] in lines[0] or (2 * len(errors) >= len(lines) and not names_results(lines[0]))):
        return Unreadable(f"holds no run, only the error “{errors[0][:_QUOTED_CHARS]}”")
    return None


def with_lost_results(reports: Sequence[FileProblem], results: Collection[str]) -> list[FileProblem]:
    """Returns the reports, with a fault for each unrecognised file that is named like the `results`."""
    words: dict[tuple[int, int], set[str]] = defaultdict(set)  # by a name's length and the place in it
    for name in map(_words, results):
        for at, word in enumerate(name):
            words[len(name), at].add(word)
    folders = {*map(folder_of, results)}
    suffixes = {_words(path)[-1] for path in results}
    nearby, elsewhere = set[str](), set[str]()
    for report in reports:
        if not isinstance(report, NonResult) or report.kind not in (
            NonResultKind.BINARY,
            NonResultKind.OTHER_TEXT,
        ):
            continue
        path, name = report.path, _words(report.path)
        is_garbled = (
            report.kind is NonResultKind.BINARY and _TEXT_NAME.fullmatch(path) and name[-1] in suffixes
        )
        if is_garbled:
            nearby.add(path)
        elif all(word in words.get((len(name), at), ()) for at, word in enumerate(name)):
            (nearby if folder_of(path) in folders else elsewhere).add(path)
    # Folders with a file for each result, under its name, hold something else that was recorded with them.
    lost = nearby | elsewhere if len(elsewhere) <= max(1, len(results) / 2) else nearby
    cause = Unreadable("is named like the results around it, but no run can be read from it")
    return [cause.problem(report.path) if report.path in lost else report for report in reports]


def _words(path: str) -> list[str]:
    """Returns the words of a file's name, with every number made 0."""
    return re.split(r"[_. -]+", re.sub(r"\d+", "0", name_of(path).lower()))
