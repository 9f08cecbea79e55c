"""Splits a path into its parts, by their form alone."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from apps.formats.design import words

SEPARATORS = "-_., "
# After a digit a dot belongs to a version, as in mysql-8.0.16.
WORD = r"(?:[^-_., ]|(?<=\d)\.(?=\d))+"
_END = r"(?![^-_., ])(?!(?<=\d)\.\d)"
_WORKERS = "|".join(sorted(words.CONCURRENCY))
_NOUNS = "|".join(sorted(words.COUNTED))
_MARKERS = "|".join(sorted((words.REPEAT | words.JOB | words.SETTINGS | {"build"}) - words.COUNTED))
# In ndb_2_nodes_64 the nodes are 2.
_MARKER = rf"(?:{_MARKERS}|{_WORKERS}|(?<!\d[-_])(?:{_NOUNS}))"
_SPACED = rf"{_MARKER}[-_](?!(?:{words.DATE}){_END}){words.QUANTITY}|\d+[-_](?:{_WORKERS})"
_PART = re.compile(
    rf"(?P<gap>[-_., ]*)(?:(?P<date>{words.DATE}){_END}|(?P<script>{words.SCRIPT}){_END}"
    rf"|(?P<ending>{words.NAME_ENDING})|(?:{_SPACED}){_END}|{WORD})",
    re.I,
)
_NAME_FIRST = re.compile(
    rf"([a-z]\w*)=(.+)|([a-z]+)[-_#]?({words.QUANTITY})",
    re.I | re.A,
)
_NUMBER_FIRST = re.compile(r"(\d+)[-_]?([a-z]+)", re.I | re.A)
_NUMBER = re.compile(words.QUANTITY, re.I | re.A)
WORKLOAD_IS = "workload="
MAX_REPEAT = 99
JOB_DIGITS = 7


class PartForm(Enum):
    WORD = auto()
    NAMED = auto()  # BP80, 64threads, fs=xfs
    NUMBER = auto()  # 64, 10G
    SCRIPT = auto()
    OWN = auto()  # not of the path: the variant that a table's row states


class PathRole(Enum):
    VARIANT = auto()
    WORKLOAD = auto()
    CONCURRENCY = auto()
    REPEAT = auto()
    BATCH = auto()
    LABEL = auto()
    IGNORED = auto()
    # The next two would be of the variant, but are not needed to tell it apart.
    CONSTANT = auto()
    SURPLUS = auto()


@dataclass(eq=False)
class PathPart:
    gap: str  # the separators before it
    text: str
    form: PartForm = PartForm.WORD
    role: PathRole = PathRole.VARIANT
    # The lower-cased word that goes with a value, and where in `text` the value lies.
    word: str = ""
    span: tuple[int, int] = (0, 0)
    label: str = ""  # a part of the variant may be a label as well

    @property
    def value(self) -> str:
        return self.text[slice(*self.span)]

    @property
    def number(self) -> int | None:
        return (
            int(self.value)
            if self.value.isascii() and self.value.isdigit() and len(self.value) < 10
            else None
        )


@dataclass(eq=False)
class PathName:
    """The name of one folder or of the file, split into parts."""

    parts: list[PathPart] = field(default_factory=list)
    ending: str = ""
    ends_at_version: bool = False  # what follows that is surplus

    def with_role(self, *roles: PathRole) -> list[PathPart]:
        return [part for part in self.parts if part.role in roles]


def split(text: str, ending: str = "") -> PathName:
    found = list(_PART.finditer(text))
    return PathName(list(map(_part, found)), text[found[-1].end() if found else 0 :] + ending)


def _part(found: re.Match[str]) -> PathPart:
    gap = found["gap"]
    text = found[0][len(gap) :]
    part = PathPart(gap, text, span=(0, len(text)))
    if found["date"] or found["ending"]:
        part.role = PathRole.BATCH if found["date"] else PathRole.IGNORED
    elif found["script"]:
        part.form = PartForm.SCRIPT
    elif text.lower().startswith(WORKLOAD_IS) and text[len(WORKLOAD_IS) :]:
        return PathPart(
            gap + text[: len(WORKLOAD_IS)], text[len(WORKLOAD_IS) :], PartForm.SCRIPT, span=part.span
        )
    elif _NUMBER.fullmatch(text):
        part.form = PartForm.NUMBER
        part.role = PathRole.BATCH if _is_job_number(text, JOB_DIGITS) else part.role
    elif named := _NAME_FIRST.fullmatch(text):
        name = 1 if named[1] else 3
        part.form, part.word, part.span = PartForm.NAMED, named[name].lower(), named.span(name + 1)
        _find_counter(part)
    elif named := _NUMBER_FIRST.fullmatch(text):
        part.form, part.word, part.span = PartForm.NAMED, named[2].lower(), named.span(1)
    return part


def _find_counter(part: PathPart) -> None:
    """Marks `run2` as a repeat and `job4711` as a batch. `iter1000` and `build2` may be under test."""
    if not part.value.isdigit():
        return
    if part.word in words.REPEAT and (part.number or 0) <= MAX_REPEAT and len(part.value) < 5:
        part.role = PathRole.REPEAT
    elif part.word in words.JOB or (part.word in {"build", *words.REPEAT} and _is_job_number(part.value, 3)):
        part.role = PathRole.BATCH


def _is_job_number(text: str, digits: int) -> bool:
    """Returns whether a number is too long and irregular for a setting that somebody chose."""
    return text.isdigit() and digits <= len(text) < 20 and bool(int(text) % 100 and int(text) % 128)


def joined(names: list[list[PathPart]]) -> str:
    """Joins the given parts of each name: `galera-64threads-ssd` without its middle is `galera-ssd`."""
    return "/".join(
        parts[0].text + "".join(part.gap + part.text for part in parts[1:]) for parts in names if parts
    )
