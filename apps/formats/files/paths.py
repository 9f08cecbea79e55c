"""Cleans and splits the paths of uploaded files. These are shown and matched, never opened."""

import re
import unicodedata

from apps.formats.passwords.masking import mask

ARCHIVE_SUFFIX = re.compile(r"\.(?:zip|tar|tgz|tbz2?|txz|tzst)(?= \(\d+\)$|$)", re.I)
COPY_MARK = re.compile(r" \(\d+\)(?=(?:\.[^./]*)?$)")
_COMPRESSION_SUFFIX = re.compile(r"(?<=[^/])\.(?:gz|gzip|zst|zstd|xz|bz2)$", re.I)
_TEXT_SUFFIXES = re.compile(
    r"(?<=.)(?:\.(?:txt|text|log|out|output|err|stdout|stderr|res|result|dat|csv|tsv|tab|jsonl?|ndjson|md"
    r"|xls[xm]|cnf|conf|ini))+$",
    re.I,
)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_SYSTEM_FOLDERS = {"__macosx", ".git", ".svn", ".hg", "__pycache__", ".ipynb_checkpoints", "$recycle.bin"}
_SYSTEM_FILES = {".ds_store", "thumbs.db", "desktop.ini", ".directory", ".gitkeep", ".gitignore"}


def clean_path(path: str) -> str:
    """Returns a relative path with forward slashes and no password.

    Accents are joined (NFC), since macOS spells them apart.
    """
    text = unicodedata.normalize("NFC", _UNPRINTABLE.sub("", path)).replace("\\", "/")
    parts = [part.strip() for part in mask(text).split("/")]
    parts = [part for part in parts if part not in ("", ".", "..") and not re.fullmatch("[A-Za-z]:", part)]
    return "/".join(parts) or "upload"


def is_system_file(path: str) -> bool:
    *folders, name = path.lower().split("/")
    return (
        name in _SYSTEM_FILES
        or name.startswith(("._", "~$", ".~lock."))
        or not _SYSTEM_FOLDERS.isdisjoint(folders)
    )


def without_compression_suffix(path: str) -> str:
    return _COMPRESSION_SUFFIX.sub("", path)


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def stem_of(path: str) -> str:
    """Returns the name without the endings of text files. `mysql-8.0` keeps its `.0`."""
    return _TEXT_SUFFIXES.sub("", name_of(path))


class DistinctPaths:
    """Hands out each path once; a second `a.txt` becomes `a (2).txt`."""

    def __init__(self) -> None:
        self._copies: dict[str, int] = {}

    def claim(self, path: str) -> str:
        base, dot, suffix = path.rpartition(".")
        if not name_of(base) or "/" in suffix:
            base, dot, suffix = path, "", ""
        candidate = path
        while candidate in self._copies:
            self._copies[path] += 1
            candidate = f"{base} ({self._copies[path]}){dot}{suffix}"
        self._copies[candidate] = 1
        return candidate
