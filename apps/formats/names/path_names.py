"""Derives a variant's name from the folders and the stem of one path."""

import re

from apps.formats.design.words import NAME_ENDING
from apps.formats.files.paths import ARCHIVE_SUFFIX, COPY_MARK, folder_of, stem_of

_GENERIC = r"results?|logs?|out|outputs?|data|runs|bench|benchmarks?|study"
_GENERIC_FOLDER = re.compile(_GENERIC, re.I)
_GENERIC_SHEET = re.compile(
    rf"(?:sheet|tabelle|feuil(?:le)?|hoja|foglio|blad|planilha|лист) ?1?|{_GENERIC}", re.I
)
_WORKBOOK = re.compile(r"\.xls[xm]$", re.I)
_REPEAT = re.compile(r"(?:^|[_. -])(?:run|rep|repeat|try|trial|iter)[_-]?(\d{1,4})$", re.I)
_NAME_ENDING = re.compile(rf"\.(?:{NAME_ENDING})")
_WORKERS = r"(?:threads?|thds|thr|clients?|conns?|connections|users)"


def folder_names(folder: str, *, in_full: bool) -> list[str]:
    """Returns the folders as parts of a variant.

    Unless `in_full`, those that only wrap the upload are left out.
    """
    parts = folder.split("/") if folder else []
    if parts and not in_full and ARCHIVE_SUFFIX.search(parts[0]):
        del parts[0]
    names: list[str] = []
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        name = ARCHIVE_SUFFIX.sub("", part)
        if name == part or name != following:  # a.zip/a/ is one folder
            names.append(name)
    if names and not in_full and _GENERIC_FOLDER.fullmatch(names[0]):
        del names[0]
    return names


def split_path(path: str) -> tuple[str, str]:
    """Returns the folder and the stem. A sheet's stem includes its workbook."""
    folder, stem = folder_of(path), stem_of(path)
    if not is_sheet(path):
        return folder, stem
    book = stem_of(folder)
    return folder_of(folder), book if _GENERIC_SHEET.fullmatch(stem) else f"{book}/{stem}"


def is_sheet(path: str) -> bool:
    return bool(_WORKBOOK.search(folder_of(path)))


def variant_in_stem(stem: str, concurrency: int | None, folder: str = "") -> tuple[str, str | None]:
    """Returns the stem without its concurrency and its repeat number, and that number."""
    copy = COPY_MARK.search(stem)
    name = _NAME_ENDING.sub("", COPY_MARK.sub("", stem))
    repeat = _REPEAT.search(name)
    if repeat and not repeat.start() and not folder_names(folder, in_full=False):
        repeat = None  # `run1` is all that names this variant
    if repeat:
        name = name[: repeat.start()]
    if concurrency is not None:
        name = _without_concurrency(name, concurrency)
    # Two files of one name came from different places, so they stay apart.
    return (name + (copy[0] if copy else "")).strip(), repeat[1] if repeat else None


def _without_concurrency(name: str, concurrency: int) -> str:
    number = f"0*{concurrency}"
    marked = rf"{_WORKERS}[_=-]?{number}|{number}[_-]?{_WORKERS}|[ct]{number}|{number}[ct]"
    # After a digit a dot belongs to a version, as in mysql-8.0.16.
    start = r"(?:^|[_ -]+|(?<!\d)\.|\.(?!\d))"
    match = re.search(rf"{start}(?:{marked})(?=[_. -]|$)", name, re.I) or re.search(
        rf"{start}{number}$", name
    )
    return (name[: match.start()] + name[match.end() :]).strip("_.- ") if match else name
