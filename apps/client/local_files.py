"""Finds the files that a command's arguments mean, and names them as an upload would."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from apps.formats.files.documents import SourceFile
from apps.formats.files.paths import ARCHIVE_SUFFIX, without_compression_suffix


def gather(arguments: Sequence[Path], as_typed: bool = True) -> list[SourceFile]:
    """Returns the files under these paths, named with their folders, since those tell variants apart.

    If `as_typed`, names begin at the working folder, so that separate commands add to one experiment.
    Otherwise they begin where the arguments differ.
    """
    paths = [_absolute(argument) for argument in arguments]
    base = Path.cwd()
    if not as_typed or not all(path.is_relative_to(base) for path in paths):
        base = Path(os.path.commonpath([path.parent for path in paths]))
    files = dict.fromkeys(file for path in paths for file in _files_at(path))
    return [SourceFile(_printable(file.relative_to(base).as_posix()), file) for file in files]


def named_alone(arguments: Sequence[Path], files: Sequence[SourceFile]) -> list[str]:
    """Returns the names of those gathered files that are arguments themselves, and not only in a folder."""
    locations = {_absolute(argument) for argument in arguments}
    return [file.path for file in files if file.location in locations]


def dropped_folder(arguments: Sequence[Path]) -> str | None:
    """Returns the name of the only argument, if that is a folder or an archive."""
    path, *others = map(_absolute, arguments)
    is_folder = path.is_dir() or ARCHIVE_SUFFIX.search(without_compression_suffix(path.name))
    return _printable(path.name) if is_folder and not others else None


def _absolute(argument: Path) -> Path:
    # Not resolve(): the name of a link means more to the user than that of its target.
    return Path(os.path.abspath(argument))  # noqa: PTH100


def _files_at(path: Path) -> Iterator[Path]:
    if not path.exists():
        raise ValueError(f"{path} does not exist.")
    found = [path]
    if path.is_dir():
        visible = (file for file in path.rglob("*") if "/." not in f"/{file.relative_to(path)}")
        found = sorted(file for file in visible if file.is_file())
    if not found:
        raise ValueError(f"{path} holds no files.")
    for file in found:
        if not os.access(file, os.R_OK):
            raise ValueError(f"{file} cannot be opened: permission denied.")
        yield file


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")
