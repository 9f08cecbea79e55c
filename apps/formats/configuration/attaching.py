"""Decides which files describe a run, and which of them wins."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from apps.formats.configuration.scripts import agreed_settings
from apps.formats.configuration.settings import UNKNOWN, Settings, SettingsSource
from apps.formats.files.paths import folder_of, stem_of
from apps.formats.model import ParsedRun

Configurations = MutableMapping[str, Mapping[str, str]]  # by path

_CONFIGURATION_WORDS = (
    r"my|postgresql|show|global|variables|vars|settings|config|conf|all|param(?:eter)?s?|ya?ml|auto|server"
)
_SCRIPT_WORDS = r"(?:ba|k|z)?sh|(?:re)?start|script|cmd|opts"
_REPEAT = re.compile(r"(?<![a-z])(?:run|try|rep(?:eat)?|iter(?:ation)?|trial|round|r)[_-]?\d+", re.I)
MAX_WORDS = 12  # of a file's name, within which a configuration's name is looked for


class _ConfigurationFile(NamedTuple):
    """A configuration file. These sort from the lowest precedence to the highest."""

    depth: int
    owner_length: int
    source: SettingsSource
    path: str


def attach_configurations(runs: Sequence[ParsedRun], paths: Configurations) -> list[ParsedRun]:
    """Returns the runs, each with the paths of the configuration files that apply to it.

    A file applies to the runs beside and below it; `ndb.cnf` beside `ndb_8.txt` applies only to files of that
    name.
    `paths` has what `read_configuration` gave for each file. There, a script's values are replaced with
    unknown ones if its place among the files leaves them in doubt.
    """
    if not paths:
        return list(runs)
    stems: dict[str, set[str]] = defaultdict(set)
    logs = {run.paths[0] for run in runs}
    for path in logs:
        for folder, stem in _ancestry(path):
            stems[folder].update(_phrases(stem))
    files: dict[tuple[str, str], list[_ConfigurationFile]] = defaultdict(
        list
    )  # by folder and owner; "" is every run
    for path, settings in paths.items():
        source = settings.source if isinstance(settings, Settings) else SettingsSource.OPTION_FILE
        folder = folder_of(path)
        owner = next((one for one in _owners(path, source) if one in stems[folder]), "")
        files[folder, owner].append(_ConfigurationFile(path.count("/"), len(owner), source, path))
    for (folder, owner), own in files.items():
        if scripts := [file.path for file in own if file.source is SettingsSource.SCRIPT]:
            settings = agreed_settings([paths[path] for path in scripts])
            if not owner and _is_above_several_setups(folder, runs):
                settings = dict.fromkeys(settings, UNKNOWN)
            for path in scripts:
                paths[path] = Settings(SettingsSource.SCRIPT, {name: settings[name] for name in paths[path]})
    found = {path: _by_precedence(list(_files_of(path, files))) for path in logs}
    return [replace(run, configuration_paths=some) if (some := found[run.paths[0]]) else run for run in runs]


def _files_of(
    path: str, files: Mapping[tuple[str, str], list[_ConfigurationFile]]
) -> Iterator[_ConfigurationFile]:
    for folder, stem in _ancestry(path):
        yield from files.get((folder, ""), ())
        named = [file for key in _phrases(stem) for file in files.get((folder, key), ())]
        # Of ndb.cnf and ndb_tuned.cnf, ndb_tuned_8.txt takes the second. A script displaces only scripts.
        longest = {_precedence_group(file.source): file.owner_length for file in named}
        yield from (file for file in named if file.owner_length == longest[_precedence_group(file.source)])


def _precedence_group(source: SettingsSource) -> SettingsSource:
    return (
        source if source in (SettingsSource.SCRIPT, SettingsSource.PARAMETERS) else SettingsSource.OPTION_FILE
    )


def _by_precedence(files: list[_ConfigurationFile]) -> tuple[str, ...]:
    """Returns the paths by precedence, the nearest last.

    Option files come before the nearest script, whose command line wins.
    """
    files.sort()
    scripts = [file for file in files if file.source is SettingsSource.SCRIPT]
    if scripts:
        options = [file for file in files if file.source < SettingsSource.SCRIPT and file > scripts[-1]]
        files = [file for file in files if file not in options]
        at = next(at for at, file in enumerate(files) if file[:3] == scripts[-1][:3])
        files[at:at] = options
    return tuple(file.path for file in files)


def _is_above_several_setups(folder: str, runs: Sequence[ParsedRun]) -> bool:
    """Returns whether all runs lie below the folder, in subfolders that are different set-ups.

    Those differ in more than concurrency or repeat. A script above them is edited between one set-up and
    the next, and shows only the last.
    """
    prefix = f"{folder}/" if folder else ""
    if not all(run.paths[0].startswith(prefix) for run in runs):
        return False
    setups = {
        re.sub(rf"(?<!\d)0*{run.concurrency}(?!\d)", "", below, count=1)
        for run in runs
        for below in [_REPEAT.sub("", folder_of(run.paths[0].removeprefix(prefix)))]
    }
    return len(setups) > 1


def _owners(path: str, source: SettingsSource) -> Iterator[str]:
    """Yields the names of the runs that the file may belong to: `ndb` for `start-ndb.sh`."""
    choices = [_CONFIGURATION_WORDS]
    if source is SettingsSource.SCRIPT:
        # `run_a.sh` may be that of `run_a.txt` or of `a.txt`, but `run.sh` is not only that of `run.txt`.
        words = f"{_CONFIGURATION_WORDS}|{_SCRIPT_WORDS}"
        choices = [words, f"{words}|run|bench(?:mark)?"]
    owners = [
        re.sub(rf"^(?:(?:{words})(?:[_. -]|$))+|(?:[_. -](?:{words}))+$", "", stem_of(path), flags=re.I)
        for words in choices
    ]
    yield from owners if all(owners) else ()


def _ancestry(path: str) -> list[tuple[str, str]]:
    """Returns each folder above the file, outermost first, with the stem of the next part of the path."""
    parts = path.split("/")
    return [("/".join(parts[:depth]), stem_of(part)) for depth, part in enumerate(parts)]


def _phrases(stem: str) -> list[str]:
    """Returns each sequence of whole words in the stem, the shortest first."""
    words = list(re.finditer(r"[^_. -]+", stem))
    stretches = {
        stem[one.start() : last.end()] for at, one in enumerate(words[:MAX_WORDS]) for last in words[at:]
    }
    return sorted(stretches, key=len)
