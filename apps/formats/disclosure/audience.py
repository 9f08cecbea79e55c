"""The kinds of reader, by how much of a file's text each may see."""

from enum import Enum, auto


class Audience(Enum):
    """How much of what came from files a reader may see."""

    UPLOADER = auto()  # all of it, with known passwords masked
    VIEWER = auto()  # what BenchHub understood; public readers and every export too
    LINK = auto()  # the same, without addresses and users
