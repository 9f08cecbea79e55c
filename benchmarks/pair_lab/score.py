"""Uploads the lab's pairs to a throwaway installation, and scores the reasons that its API gives.

usage: python -m benchmarks.pair_lab.score [FOLDER] [--each]
"""

import argparse
import csv
import io
import re
import tarfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from benchmarks.cause_lab.views import VMSTAT
from benchmarks.installation import temporary_installation
from benchmarks.pair_lab.scenes import NO_REASON, SCENES

RECORDINGS = Path(__file__).with_name("recordings.tar.xz")
# The metrics that each kind of user would have.
VIEWS = {
    "All sources": ".*",
    "vmstat and iostat": rf"{VMSTAT}|disk\..*|cpu\.count",
    "vmstat": VMSTAT,
    "The logs alone": "",
}
Pairs = Mapping[str, Mapping[str, str]]


def load(source: Path = RECORDINGS) -> Pairs:
    """Returns each pair's files by their paths, from a folder or an archive of one."""
    if source.is_dir():
        files = {str(path.relative_to(source)): path.read_text() for path in source.glob("*/*/*")}
    else:
        with tarfile.open(source) as archive:
            files = {one.name: file.read().decode() for one in archive if (file := archive.extractfile(one))}
    pairs: dict[str, dict[str, str]] = defaultdict(dict)
    for path, text in sorted(files.items()):
        pair, _, rest = path.partition("/")
        pairs[pair][rest] = text
    return pairs


def _only(pattern: str, table: str) -> str:
    rows = list(csv.reader(io.StringIO(table)))
    kept = [at for at, name in enumerate(rows[0]) if at < 2 or re.fullmatch(pattern, name)]
    return "".join(",".join(row[at] for at in kept) + "\n" for row in rows if any(row[at] for at in kept[2:]))


def explained(api: Any, pairs: Pairs, pattern: str) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each pair's name, its true reason, and the reply."""
    for number, (name, files) in enumerate(pairs.items()):
        sent = {
            path: _only(pattern, text) if path.endswith(".csv") else text
            for path, text in files.items()
            if pattern or not path.endswith(".csv")
        }
        experiment = f"pair-{number}-{len(pattern)}"
        api.add_runs(sent, experiment, pattern="{variant}/run.txt", workload="lab")
        reply = api.get(f"experiments/{experiment}/explanation/", baseline="plain", contender="changed")
        yield name, SCENES[name.partition(".")[0]].reason, reply.json()


def outcome(truth: str, reply: Mapping[str, Any]) -> str:
    first = next(iter(reply["reasons"]), None)
    if truth == NO_REASON:
        return "invented" if first else "silent"
    if not first:
        return "no reason" if reply["slower"] else "no gap"
    if first["reason"] == truth and reply["slower"] == "changed":
        return "right"
    return "confidently wrong" if first["confidence"] == "high" else "wrong"


def report(pairs: Pairs, each: bool) -> None:
    from django.core.management import call_command

    from benchhub.celery import app
    from tests.support.api import Api

    app.conf.update(task_always_eager=True, task_eager_propagates=True)
    call_command("migrate", verbosity=0)
    api, columns = (
        Api.with_role("admin"),
        ("right", "no gap", "no reason", "wrong", "confidently wrong", "silent", "invented"),
    )
    lines = [["Telemetry", *columns], ["---"] * (len(columns) + 1)]
    for view, pattern in VIEWS.items():
        counts: Counter[str] = Counter()
        for name, truth, reply in explained(api, pairs, pattern):
            counts[found := outcome(truth, reply)] += 1
            if each:
                print(f"{view}; {name}; {found}: {reply['sentence']}", *reply["observations"])
        lines.append([view, *(str(counts[column]) for column in columns)])
    print(*(f"| {' | '.join(line)} |" for line in lines), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=RECORDINGS)
    parser.add_argument("--each", action="store_true", help="also print the sentences")
    arguments = parser.parse_args()
    with temporary_installation():
        report(load(arguments.folder), arguments.each)


if __name__ == "__main__":
    main()
