"""Finds pgbench's log files, and which of them are the threads of one run."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from apps.formats.files.documents import Document, Unreadable
from apps.formats.scanning.notes import Notes
from apps.formats.tools.pgbench import aggregates, transactions
from apps.formats.tools.pgbench.draft import PgbenchDraft
from apps.formats.tools.pgbench.logrows import LogForm, form_of, read_rows
from apps.formats.tools.pgbench.timeline import PgbenchIntervals

# Thread 0 writes PREFIX.PID, and thread N writes PREFIX.PID.N.
_THREAD = re.compile(r"(?P<first>.*\.[0-9]+)\.(?P<thread>[0-9]{1,4})")
_ADDED_SUFFIXES = re.compile(r"(?:\.(?:gz|zst|xz|log|txt))+$")


def group(documents: Sequence[Document]) -> list[list[Document]]:
    forms: dict[Document, LogForm] = {}
    for document in documents:
        with suppress(OSError):  # reported when it is next opened, as text
            if form := form_of(document):
                forms[document] = form
    firsts = {thread["first"] for document in forms if (thread := _THREAD.fullmatch(_stem(document)))}
    groups: dict[tuple[str, LogForm], list[Document]] = defaultdict(list)
    for document, form in forms.items():
        thread = None if _stem(document) in firsts else _THREAD.fullmatch(_stem(document))
        groups[thread["first"] if thread else _stem(document), form].append(document)
    return [
        sorted(group, key=lambda document: (len(document.path), document.path)) for group in groups.values()
    ]


def read(documents: Sequence[Document]) -> list[PgbenchDraft]:
    form = form_of(documents[0])
    assert form is not None
    notes = [Notes() for _ in documents]
    if form.kind == "transactions":
        logs = [
            transactions.TransactionLog(read_rows(doc, form, own))
            for doc, own in zip(documents, notes, strict=True)
        ]
        together = transactions.are_one_run(logs)
        timelines = [
            transactions.timeline(part) for part in ([logs] if together else [[log] for log in logs])
        ]
    else:
        tables = [
            aggregates.table(read_rows(doc, form, own)) for doc, own in zip(documents, notes, strict=True)
        ]
        together = aggregates.are_one_run(tables)
        timelines = [aggregates.timeline(part) for part in ([tables] if together else [[t] for t in tables])]
    files = list(zip(documents, notes, strict=True))
    parts = [files] if together else [[file] for file in files]
    return [_draft(part, timeline) for part, timeline in zip(parts, timelines, strict=True)]


def _draft(files: Sequence[tuple[Document, Notes]], timeline: PgbenchIntervals | None) -> PgbenchDraft:
    if timeline is None:
        raise Unreadable("is a pgbench log whose times are too far apart to be one run")
    draft = PgbenchDraft(first_line=1)
    draft.timeline = timeline
    for document, notes in files:
        draft.paths.append(document.path)
        draft.notes.absorb(notes, document.path if len(files) > 1 else None)
    threads = [_THREAD.fullmatch(_stem(document)) for document, _ in files]
    expected = 1 + int(threads[-1]["thread"]) if threads[-1] else 1
    if expected > len(files):
        draft.notes.warn(
            f"Only {len(files)} of at least {expected} threads' logs are here, so the intervals are too low."
        )
    return draft


def _stem(document: Document) -> str:
    return _ADDED_SUFFIXES.sub("", document.path)
