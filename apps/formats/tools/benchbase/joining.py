"""Joins a run's console output with its files, which BenchBase writes to a folder of their own."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from apps.formats.scanning.tool import ParserDraft
from apps.formats.tools.benchbase.draft import BenchbaseDraft


def join(drafts: Sequence[ParserDraft]) -> Sequence[ParserDraft]:
    runs = [draft for draft in drafts if isinstance(draft, BenchbaseDraft)]
    # A summary shows its run by 16 digits of throughput. Without one, the console names the files.
    files: dict[object, list[BenchbaseDraft]] = defaultdict(list)
    for run in runs:
        if not run.is_console:
            files[run.summary.throughput or run.stem].append(run)
    pairs = [
        (found[0], run)
        for run in runs
        if run.is_console and run.is_whole
        if len(found := files.get(run.summary.throughput) or files.get(run.stem) or []) == 1
    ]
    uses = Counter(own for own, _ in pairs)
    absorbed = {console for own, console in pairs if uses[own] == 1}
    for own, console in pairs:
        if console in absorbed:
            own.absorb(console)
    return [run for run in runs if run not in absorbed]
