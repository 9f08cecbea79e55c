"""The files of a study, each with the parts of its path and what its runs state."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from apps.formats.design import words
from apps.formats.design.parts import PartForm, PathName, PathPart, PathRole, joined, split
from apps.formats.files.paths import ARCHIVE_SUFFIX, COPY_MARK, name_of, without_compression_suffix
from apps.formats.model import ParsedRun
from apps.formats.names.path_names import folder_names, split_path
from apps.formats.series.operations import PHASE

NAMING = (PathRole.VARIANT, PathRole.CONSTANT, PathRole.SURPLUS)
SLUG_CHARS = 100


@dataclass(frozen=True)
class FileFacts:
    """What the runs of one file state, or those rows of a table that name one variant."""

    path: str
    levels: frozenset[int]  # of concurrency
    workload: str | None = None
    variant: str | None = None
    # False for a table that names its variants, unless another one beside it has the same rows.
    is_named_by_file: bool = True
    phase: str | None = None  # where the tool also measures how its data is loaded


@dataclass(eq=False)
class StudyFile:
    stated: FileFacts
    # The archive and top folders that only wrap the upload, and the last of them that is not generic.
    wrapper: str
    title: str
    names: list[PathName]  # its folders, then itself. A name's height counts up from the file's, which is 0

    @property
    def concurrency(self) -> int | None:
        return next(iter(self.stated.levels)) if len(self.stated.levels) == 1 else None

    @property
    def parts(self) -> Iterator[PathPart]:
        return (part for name in self.names for part in name.parts)

    def text(self, *roles: PathRole, start: int = 0, end: int | None = None) -> str:
        return joined([name.with_role(*roles) for name in self.names[start:end]])

    @property
    def full_name(self) -> str:
        """Returns the variant with nothing dropped. Runs are of one variant exactly if they share this."""
        return self.text(*NAMING)


def runs_by_file(runs: Sequence[ParsedRun]) -> dict[FileFacts, list[ParsedRun]]:
    groups: dict[tuple[str, str | None], list[ParsedRun]] = defaultdict(list)
    tables: dict[Hashable, set[str]] = defaultdict(set)
    for run in runs:
        groups[run.paths[0], run.variant].append(run)
        if run.variant:
            row = run.variant, run.workload, run.concurrency, *sorted(run.labels.items()), run.started_at
            tables[split_path(run.paths[0])[0], row].add(run.paths[0])
    # day1.csv and day2.csv hold repeats, where ssd.csv and hdd.csv do not.
    shared = {frozenset(paths) for paths in tables.values() if len(paths) > 1}
    rivals = {
        path
        for paths in shared
        if len({bare_name(split_path(one)[1]) for one in paths}) > 1
        for path in paths
    }
    return {
        FileFacts(
            path,
            frozenset(run.concurrency for run in group if run.concurrency is not None),
            group[0].workload,
            variant,
            not variant or path in rivals,
            None if variant else group[0].options.get(PHASE),
        ): group
        for (path, variant), group in groups.items()
    }


def files_of(
    stated: Sequence[FileFacts], experiment: str | None, kept: Iterable[str] = ()
) -> list[StudyFile]:
    """Splits each path into its names, without the folders that only wrap the upload.

    The wrappers in `kept` stay, as folders like any other.
    """
    folders = [split_path(one.path)[0] for one in stated]
    inner = [folder_names(folder, in_full=False) for folder in folders]
    titled, kept = _titled_depth(inner, experiment), set(kept)
    files = []
    for one, folder, names in zip(stated, folders, inner, strict=True):
        title, names = names[titled - 1] if titled else "", names[titled:]
        whole = folder_names(folder, in_full=True)
        if names and (titled or len(names) + 1 >= len(whole)) and _is_wrapping(names[0], titled):
            names = names[1:]
        wrapper = "/".join(whole[: len(whole) - len(names)])
        if wrapper in kept:
            wrapper, title, names = "", "", whole
        files.append(StudyFile(one, wrapper, title, [*map(split, names), *_last_names(one)]))
    return files


def _is_wrapping(name: str, is_inside: int) -> bool:
    """Returns whether a folder only wraps the upload, as `benchmark_logs` does.

    In `results/logs/`, the second folder may be a variant.
    """
    found = re.split(r"[-_. ]+", name.lower())
    return set(found) <= words.GENERIC and bool(is_inside or found[1:])


def _titled_depth(folders: Sequence[list[str]], experiment: str | None) -> int:
    """Returns the depth of the shared folder that has the experiment's name, or 0 if there is none."""
    for depth, names in enumerate(zip(*folders, strict=False), 1):
        if len(set(names)) > 1:
            break
        if experiment and slug_of(names[0]).lower() == experiment.lower() == names[0].lower().replace(
            " ", "-"
        ):
            return depth
    return 0


def _last_names(one: FileFacts) -> Iterator[PathName]:
    if one.is_named_by_file:
        *book, stem = split_path(one.path)[1].split("/")
        yield from map(split, book)
        name = name_of(one.path)
        copy = COPY_MARK.search(stem)
        last = split(COPY_MARK.sub("", stem), name[len(stem) :] if name.startswith(stem) else "")
        # Two files of one name came from different places, so they stay apart.
        last.parts += [PathPart(" ", copy[0].strip(), PartForm.OWN)] if copy else []
        yield last
    if one.variant:
        yield PathName([PathPart("", one.variant, PartForm.OWN)])


def bare_name(name: str) -> str:
    """Returns the name without dates and repeat or job numbers, or "" if only generic words are left."""
    parts = split(ARCHIVE_SUFFIX.sub("", COPY_MARK.sub("", name))).with_role(PathRole.VARIANT)
    return "" if all(part.text.lower() in words.GENERIC for part in parts) else joined([parts])


def bare_folder(folder: str) -> str:
    return "/".join(filter(None, map(bare_name, folder_names(folder, in_full=False))))


def slug_of(name: str) -> str:
    """Returns the experiment slug for a folder or archive of that name."""
    letters = unicodedata.normalize("NFKD", bare_name(name).replace("ß", "ss"))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.sub(r"[^A-Za-z0-9._-]+", "-", plain).strip("-._")[:SLUG_CHARS]


def proposed_experiment(folder: str) -> str:
    """Returns the slug to propose for a dropped folder or archive; "" for `results`, `main` or `ssd`."""
    slug = slug_of(without_compression_suffix(name_of(folder)))
    return "" if re.sub(r"[-_.\d]+$", "", slug.lower()) in words.SIDES | words.GENERIC | {""} else slug
