"""Decides whether the dates and job numbers in the paths are batches, or only say when a run was made."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from apps.formats.design.concurrency import NEARLY_ALL
from apps.formats.design.files import NAMING, StudyFile
from apps.formats.design.parts import PartForm, PathPart, PathRole

DATE, JOB = "date", "job"
# So many of them in one cell are a history.
HISTORY = 4


def unmark_stray_numbers(files: Sequence[StudyFile]) -> None:
    """Gives long numbers back to the variant, as sizes or commits, unless nearly all files have one.

    Only then are they job numbers or Unix times.
    """
    bare = [
        [
            part
            for part in file.parts
            if part.role is PathRole.BATCH and part.text.isdigit() and not _is_day(part)
        ]
        for file in files
    ]
    parts = [part for found in bare for part in found]
    if sum(map(bool, bare)) < NEARLY_ALL * len(files) or all(int(part.text) % 1024 == 0 for part in parts):
        for part in parts:
            part.role, part.form = PathRole.VARIANT, PartForm.NUMBER


def _is_day(part: PathPart) -> bool:
    return part.form is PartForm.WORD and len(part.text) != len("1700000000")


def label_unbatched_stamps(files: Sequence[StudyFile]) -> None:
    """Turns dates and job numbers into labels, unless they are batches.

    A batch holds several variants, or is a step of a history.
    """
    stamps = {file: [part for part in file.parts if part.role is PathRole.BATCH] for file in files}
    variants: dict[str, set[str]] = defaultdict(set)
    cells: dict[Hashable, set[str]] = defaultdict(set)
    for file, parts in stamps.items():
        if parts[1:]:
            return
        for part in parts:
            variants[part.text].add(file.full_name)
            cells[file.text(*NAMING, PathRole.LABEL, PathRole.WORKLOAD), file.concurrency].add(part.text)
    is_shared = any(len(found) > 1 for found in variants.values())
    is_history = any(len(found) >= HISTORY for found in cells.values())
    if len(set().union(*variants.values())) > 1 and not (is_shared or is_history):
        for part in (part for parts in stamps.values() for part in parts):
            part.role, part.label = PathRole.LABEL, DATE if part.form is PartForm.WORD else JOB
