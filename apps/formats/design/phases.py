"""Sets aside the parts of the paths that only say whether a file is of a load phase or a run phase."""

import re
from collections.abc import Sequence

from apps.formats.design.files import StudyFile
from apps.formats.design.parts import PartForm, PathPart, PathRole
from apps.formats.series.operations import LOAD


def mark_phases(files: Sequence[StudyFile]) -> None:
    """Keeps `load` and `run` out of the variant where the runs state that phase themselves."""
    phased = [file for file in files if file.stated.phase]
    counters: list[PathPart] = []
    for file in phased:
        parts = [part for part in file.parts if part.role is PathRole.VARIANT]
        own = [part for part in parts if (part.word or part.text).lower() == file.stated.phase]
        if own and (parts[1:] or file.title or len(files) > 1):
            own[-1].role = PathRole.REPEAT if own[-1].word else PathRole.IGNORED
            counters += _counter(file, own[-1])
    # `run_workloada_2` is the second run, as `run_2` is. Versions and settings do not count up from 1.
    numbers = {part.number for part in counters}
    for part in counters if numbers == set(range(1, len(numbers) + 1)) else ():
        part.role = PathRole.REPEAT
    # In `run_a` and `run_b`, the letters are short for the workloads that the runs state.
    letters = [_letter(file) for file in phased]
    if all(letters) and len({part.text for part in letters if part}) > 1:
        for part in filter(None, letters):
            part.role = PathRole.IGNORED


def _counter(file: StudyFile, phase: PathPart) -> list[PathPart]:
    *others, last = file.names[-1].parts or [phase]
    return (
        [last] if phase in others and last.form is PartForm.NUMBER and last.role is PathRole.VARIANT else []
    )


def _letter(file: StudyFile) -> PathPart | None:
    stated = re.fullmatch(rf"workload([a-z])(?: {LOAD})?", file.stated.workload or "")
    parts = (part for part in file.parts if part.role is PathRole.VARIANT)
    return stated and next((part for part in parts if part.text.lower() == stated[1]), None)
