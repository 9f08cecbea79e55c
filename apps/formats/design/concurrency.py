"""Finds the parts of the paths that state the concurrency."""

import re
from collections import defaultdict
from collections.abc import Iterator, MutableSet, Sequence

from apps.formats.design import words
from apps.formats.design.files import StudyFile
from apps.formats.design.parts import PartForm, PathPart, PathRole, split

NEARLY_ALL = 0.9
FEW = 4
DOTTED = "dotted"
LAST = "last"
BEFORE_LAST = "last but one"
_SPACED = re.compile(r"[a-z]+[-_]\d+", re.I)


def find_concurrency(files: Sequence[StudyFile], known: MutableSet[str]) -> None:
    """Marks the parts of the paths that state the concurrency.

    `known` holds the positions that have stated it in a sweep; those of these files are added.
    """
    _split_dotted(files, known)
    by_position: dict[str, list[tuple[StudyFile, PathPart]]] = defaultdict(list)
    for file in files:
        for position, part in _numbers(file):
            by_position[position].append((file, part))
    # The last number of a name counts only where nothing else does.
    for position, found in sorted(
        by_position.items(), key=lambda pair: (pair[0].startswith(LAST), pair[0] != BEFORE_LAST)
    ):
        stated = [(file, part) for file, part in found if file.concurrency]
        agreeing = [part.number for file, part in stated if part.number == file.concurrency]
        share = len(agreeing) / len(stated) if stated else 1
        if share < 1 and len({part.number for _, part in found}) == 1 and len(found) == len(files):
            continue  # such as the name of the folder that holds them all
        if len(set(agreeing)) > 1 and share >= NEARLY_ALL:
            known.add(position)
        for file, part in found:
            # Of pg_15.txt and pg_16.txt at 16 threads, neither names its concurrency.
            is_usual = share > 0.5 or (len(stated) < FEW and part.word in words.CONCURRENCY)
            if is_usual and _is_concurrency(file, part, position, is_swept=position in known):
                _mark(file, part, position)


def _is_concurrency(file: StudyFile, part: PathPart, position: str, is_swept: bool) -> bool:
    if not file.stated.levels:  # as in a log that stops before it says
        return bool(part.number) and (is_swept or part.word in words.CONCURRENCY)
    if part.number != file.concurrency:
        return False
    is_first = all(other.role is not PathRole.CONCURRENCY for other in file.parts)
    if part.word in words.CONCURRENCY or (
        is_swept and (is_first or not (part.word and position.startswith(LAST)))
    ):
        return True
    return is_first and (part.word in words.MAYBE_CONCURRENCY or position.startswith(LAST))


def _mark(file: StudyFile, part: PathPart, position: str) -> None:
    if part.word and position.startswith(LAST):  # big_cache_64 sets no cache
        parts, start = file.names[-1].parts, part.span[0]
        parts.insert(parts.index(part), PathPart(part.gap, part.text[: start - 1]))
        part.gap, part.text, part.word, part.span = part.text[start - 1], part.value, "", (0, len(part.value))
    part.role = PathRole.CONCURRENCY


def _numbers(file: StudyFile) -> Iterator[tuple[str, PathPart]]:
    """Yields each whole number with a key for its position: the word beside it, or else where it stands."""
    for height, name in enumerate(reversed(file.names)):
        parts = [part for part in name.with_role(PathRole.VARIANT) if part.form is not PartForm.OWN]
        numbers = [part for part in parts if part.form is PartForm.NUMBER]
        for part in name.with_role(PathRole.VARIANT, PathRole.REPEAT):
            if part.text.lower() == f"{file.concurrency}t":  # and not terabytes
                part.form, part.word, part.span = PartForm.NAMED, "t", (0, len(part.text) - 1)
            if part.number is None or part.form not in (PartForm.NAMED, PartForm.NUMBER):
                continue
            is_last = not height and part is name.parts[-1]
            if is_last and part.word not in words.CONCURRENCY and _SPACED.fullmatch(part.text):
                if part.role is PathRole.VARIANT or not numbers:
                    yield f"{LAST} {part.word}", part
            elif part.role is PathRole.REPEAT:
                continue
            elif part.word:
                yield f"{part.word}# {height}", part
            elif part is parts[-1] and (not height or len(parts) == 1):
                yield f"{LAST} {height}", part
            elif not height and parts[-2:] == [part, numbers[-1]]:  # as in a_64_1.txt
                yield BEFORE_LAST, part
            else:
                yield f"number {height} {len(numbers) - numbers.index(part)}", part


def _split_dotted(files: Sequence[StudyFile], known: MutableSet[str]) -> None:
    """Splits the `64.2` of `oltp_64.2.txt` in two where a sweep shows that it is no version."""
    found = [
        (file, name.parts)
        for file in files
        if (name := file.names[-1]).parts and re.fullmatch(rf"{file.concurrency}\.\d+", name.parts[-1].text)
    ]
    if len({file.concurrency for file, _ in found}) > 1 and len(found) >= NEARLY_ALL * len(files):
        known.add(DOTTED)
    for _, parts in found if DOTTED in known else ():
        (first,), (second,) = (split(text).parts for text in parts[-1].text.split("."))
        first.gap, second.gap = parts[-1].gap, "."
        parts[-1:] = first, second
