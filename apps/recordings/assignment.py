"""Decides which runs and which host a telemetry file belongs to, by where it lies and what it is called."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from apps.formats.files.paths import folder_of, stem_of
from apps.formats.model import ParsedRun
from apps.formats.reading import Configurations
from apps.recordings.model import MARGIN_S, Recording

# Words that say what a file is, and not which run or host it is of.
GENERIC_WORDS = {
    *("vmstat", "iostat", "meminfo", "proc", "mysqladmin", "extended", "ext", "status", "global", "x", "t"),
    *("dstat", "dool", "sar", "mpstat"),
    *("metrics", "telemetry", "monitoring", "stats", "csv", "txt", "log", "out"),
}
# Words that say which of sar's sections a file has.
SECTION_WORDS = {
    *"abdnqruw",
    "all",
    "cpu",
    "dev",
    "disk",
    "io",
    "load",
    "mem",
    "memory",
    "net",
    "network",
    "swap",
}
# The version, date or rotation in the name of a server's log. Unlike other numbers, these name no run.
SERVERS_NUMBERS = re.compile(
    r"(?<=postgresql)-(?:[\d.]+-main|\d{4}-\d\d-\d\d(?:_\d{6})?)(?=\.[^/]*$)|(?<=\.log|\.err)[.-]\d+$"
)
DATABASE_KINDS = ("mysqladmin", "innodb-metrics", "mysql-log", "postgresql-log")
USUAL_INTERVALS_S = (1, 2, 3, 5, 10, 15, 20, 30, 60, 120, 300, 600)


@dataclass(frozen=True)
class TelemetryAssignment:
    """An upload's telemetry files, and which of them each run gets."""

    recordings: dict[str, list[Recording]]  # by the path of their file
    paths: list[list[str]]  # for each run, in order
    # Every file that was read as one, whether or not it has a run. None for one without events.
    server_logs: Mapping[str, Recording | None] = field(default_factory=dict)

    def of_run(self, index: int) -> list[Recording]:
        return [recording for path in self.paths[index] for recording in self.recordings[path]]


def assign(
    files: Mapping[str, list[Recording]],
    runs: Sequence[ParsedRun],
    configurations: Configurations,
    hosts: Sequence[str],
) -> TelemetryAssignment:
    """Assigns each telemetry file to its runs, and gives it a host, an interval and the runs' settings."""
    below: dict[str, list[int]] = defaultdict(list)
    for index, run in enumerate(runs if files else ()):
        if run.intervals or run.duration_s:
            parts = run.paths[0].split("/")
            for depth in range(len(parts)):
                below["/".join(parts[:depth])].append(index)
    words = [set(_words(run.paths[0])) for run in runs] if files else []
    paths: list[list[str]] = [[] for _ in runs]
    owners, labels = {}, {}
    for path, recordings in files.items():
        if found := _owners(path, recordings, runs, below, words):
            owners[path] = found
            run_words = words[found[0]] | (SECTION_WORDS if recordings[0].kind == "sar" else set())
            labels[path] = "-".join(word for word in _words(path) if word not in run_words)
            for index in found:
                paths[index].append(path)
    assigned, overlapping = {}, dict[int, set[str]]()
    for path, found in owners.items():
        if found[0] not in overlapping:
            overlapping[found[0]] = _overlapping_files({other: files[other][0] for other in paths[found[0]]})
        siblings = {(files[other][0].kind, labels[other]) for other in overlapping[found[0]]}
        named = (_with_host(one, path, labels[path], siblings, hosts) for one in files[path])
        own = [runs[index] for index in found]
        assigned[path] = [
            replace(_with_interval(one, own), variables=_settings(own, configurations)) for one in named
        ]
    return TelemetryAssignment(assigned, paths)


def _settings(owners: Sequence[ParsedRun], configurations: Configurations) -> dict[str, str]:
    """Returns the settings of the runs' configuration files, or none if the runs have different files."""
    paths, *others = {run.configuration_paths for run in owners}
    return {} if others else {name: value for path in paths for name, value in configurations[path].items()}


def _words(path: str) -> list[str]:
    """Returns the words of a path that may name a run or a host."""
    found = re.findall(r"[^\W_]+", f"{folder_of(path)}/{stem_of(SERVERS_NUMBERS.sub('', path))}".lower())
    return [word for word in found if word not in GENERIC_WORDS]


def _owners(
    path: str,
    recordings: Sequence[Recording],
    runs: Sequence[ParsedRun],
    below: Mapping[str, list[int]],
    words: Sequence[set[str]],
) -> list[int]:
    """Returns the indexes of the runs that a file belongs to.

    Of the runs in and below the nearest folder that has any, they are those whose names are most like the
    file's.
    """
    folder = folder_of(path)
    while folder and folder not in below:
        folder = folder_of(folder)
    near = below.get(folder, [])
    if itself := [index for index in near if path in runs[index].paths]:
        return itself
    own = set(_words(path))
    shared = {index: len(own & words[index]) for index in near}
    most = max(shared.values(), default=0)
    alike = [index for index in near if shared[index] == most]
    # Of ndb.txt and ndb_tuned.txt, ndb.vmstat takes the first.
    if most > len(set(_words(f"{folder}/"))):
        alike = [index for index in alike if words[index] <= own] or alike
    return [index for index in alike if _may_overlap(runs[index], recordings)] or alike


def _may_overlap(run: ParsedRun, recordings: Sequence[Recording]) -> bool:
    if run.started_at is None or recordings[0].time_base != "epoch":
        return True
    start_s = run.started_at.timestamp()
    end_s = start_s + _length_s(run)
    return any(one.t_s[0] < end_s + MARGIN_S and one.t_s[-1] > start_s - MARGIN_S for one in recordings)


def _length_s(run: ParsedRun) -> float:
    return max(run.duration_s or 0, float(run.series["t_s"][-1]) if run.series and run.intervals else 0)


def _overlapping_files(files: Mapping[str, Recording]) -> set[str]:
    """Returns those of one run's files that overlap another of their kind, and so are of separate servers.

    sar's sections in a file each, and the parts of a rotated log, do not overlap.
    """
    by_metric = defaultdict(list)
    for path, one in files.items():
        for metric in one.metrics.keys() - {"cpu.count"}:
            by_metric[one.kind, metric].append(path)
    overlapping = {path for paths in by_metric.values() if len(paths) > 1 for path in paths}
    logs = sorted((one.kind, one.t_s[0], one.t_s[-1], path) for path, one in files.items() if not one.metrics)
    latest: dict[str, tuple[float, str]] = {}
    for kind, first_s, last_s, path in logs:
        if kind in latest and first_s < latest[kind][0] - 1:
            overlapping |= {path, latest[kind][1]}
        latest[kind] = max(latest.get(kind, (last_s, path)), (last_s, path))
    return overlapping


def _with_host(
    recording: Recording, path: str, label: str, siblings: Collection[tuple[str, str]], hosts: Sequence[str]
) -> Recording:
    """Returns the recording with the host or instance that its path names.

    `label` is what the file's name has beyond the run's, which tells two files of one kind apart.
    """
    spelled = f"-{'-'.join(_words(path))}-"
    stated = [host for host in hosts if _words(host) and f"-{'-'.join(_words(host))}-" in spelled]
    if recording.host or stated:
        return replace(recording, host=recording.host or max(stated, key=len))
    if label in {name for kind, name in siblings if kind not in (*DATABASE_KINDS, "csv")}:
        return replace(recording, host=label)
    if recording.kind in DATABASE_KINDS and (recording.kind, label) in siblings:
        return replace(recording, instance=label or recording.instance)
    return recording


def _with_interval(recording: Recording, owners: Sequence[ParsedRun]) -> Recording:
    """Gives a file that states no interval the shortest usual one with which it lasts as long as its runs."""
    recording = replace(recording, is_shared=len(owners) > 1)
    if recording.time_base != "rows":
        return recording
    needed_s = 0.75 * sum(map(_length_s, owners)) / (recording.t_s[-1] + 1)
    step_s = next((step_s for step_s in USUAL_INTERVALS_S if step_s >= needed_s), USUAL_INTERVALS_S[-1])
    guess = f"It has no times. Its interval is taken to be {step_s} s, going by the length of the run."
    return replace(
        recording, t_s=recording.t_s * step_s, time_base="elapsed", warnings=(*recording.warnings, guess)
    )
