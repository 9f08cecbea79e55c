"""Writes and reads the list of events that is kept in place of a server's log, which may hold secrets."""

import re
from collections.abc import Iterable
from typing import cast, get_args

import numpy as np

from apps.analysis.causes.model import Event, EventKind
from apps.formats.files.documents import Unreadable
from apps.recordings.model import Recording, TimeBase

HEADING = "BenchHub keeps only the events of this {server} log. Its clock is {base}, from {0:.3f} to {1:.3f}."
TIME = r"(-?\d{1,12}\.\d{3})"
SIGNATURE = re.compile(
    r"\ABenchHub keeps only the events of this (mysql|postgresql) log\. "
    rf"Its clock is (epoch|local|day), from {TIME} to {TIME}\."
)
EVENT = re.compile(rf"{TIME} {TIME} ({'|'.join(get_args(EventKind))}) (.{{1,500}})")
WARNING = "Warning: "


def text_of(log: Recording) -> str:
    lines = [
        HEADING.format(*log.t_s, server=log.kind.removesuffix("-log"), base=log.time_base),
        *(WARNING + warning for warning in log.warnings),
        *(f"{one.start_s:.3f} {one.end_s:.3f} {one.kind} {one.text}" for one in log.events),
    ]
    return "".join(f"{line}\n" for line in lines)


def read(lines: Iterable[str]) -> list[Recording]:
    first, *rest = (line.rstrip() for line in lines)
    heading = SIGNATURE.match(first)
    if heading is None:
        raise Unreadable("does not begin as BenchHub's copy of a server's log does")
    server, base, first_s, last_s = heading.groups()
    rows = filter(None, map(EVENT.fullmatch, rest))
    events = (Event(float(row[1]), float(row[2]), cast(EventKind, row[3]), row[4]) for row in rows)
    return [
        Recording(
            f"{server}-log",
            origin="",
            clock="",
            time_base=cast(TimeBase, base),
            t_s=np.unique([float(first_s), float(last_s)]),
            metrics={},
            instance=server,
            warnings=tuple(line.removeprefix(WARNING) for line in rest if line.startswith(WARNING)),
            events=tuple(sorted(events)),
        )
    ]
