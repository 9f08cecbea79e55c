"""Joins a run's summary, from standard output, with its command and status lines, from standard error."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from apps.formats.files.paths import name_of
from apps.formats.scanning.tool import ParserDraft
from apps.formats.tools.ycsb.draft import YcsbDraft

MAX_PAIRS = 250_000
_ROLE = re.compile(r"(?:std)?(?:out|err)(?:put|ors?)?|status|summary|res(?:ults?)?|logs?|te?xt|dat")


def join(drafts: Sequence[ParserDraft]) -> Sequence[ParserDraft]:
    runs = [draft for draft in drafts if isinstance(draft, YcsbDraft)]
    outs = [run for run in runs if run.summary and not (run.statuses or run.has_started)]
    errs = [run for run in runs if not run.summary]
    if len(outs) * len(errs) > MAX_PAIRS:
        return runs
    fitting = [(out, err) for out in outs for err in errs if _ends_alike(out, err)]
    neighbours = {*pairwise(runs)}
    absorbed: set[YcsbDraft] = set()
    for pairs in (
        [pair for pair in fitting if pair in neighbours and pair[0].paths == pair[1].paths],
        [pair for pair in fitting if _name(pair[0]) == _name(pair[1])],
        # Runs with a set number of operations all end on the same count, so this may well find none.
        [pair for pair in fitting if pair[1].statuses],
    ):
        pairs = [(out, err) for out, err in pairs if not out.has_started and err not in absorbed]
        uses = Counter(run for pair in pairs for run in pair)
        for out, err in pairs:
            if uses[out] == uses[err] == 1:
                out.absorb(err)
                absorbed.add(err)
    return [run for run in runs if run not in absorbed]


def _ends_alike(out: YcsbDraft, err: YcsbDraft) -> bool:
    if not err.statuses:
        return err.has_started and not (err.command and err.command.options.get("status"))
    last, duration_s = err.statuses[-1][0], out.summary.duration_s or 0
    total = (out.summary.throughput or 0) * duration_s
    return abs(last.total - total) < 1 and abs(last.seconds - duration_s) < 2


def _name(run: YcsbDraft) -> list[str]:
    return [
        word for word in re.findall(r"[^\W_]+", name_of(run.paths[0]).lower()) if not _ROLE.fullmatch(word)
    ]
