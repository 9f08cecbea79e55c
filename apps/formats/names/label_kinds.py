"""Tells labels that are settings from those that only identify a run: a repeat, a commit or a remark.

It goes by the label alone, so that no other run and no filter can change the answer.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

_HISTORY = r"commit|sha|hash|rev(ision)?|branch|ref|pr|mr|(pull|merge)[_-]request"
_REMARKS = r"status|runner|author|user|notes?|comments?|url|file|path|date|time(stamp)?|[a-z]+[_-]at"
_COUNTERS = (
    r"rep(eat|etition|licate)?|run|round|trial|iter(ation)?|attempt|try|take|pass|seed|sample"
    r"|build|job|pipeline|batch|day|night|nr|no|idx"
)
_NEVER_A_SETTING = re.compile(
    rf"((ci|git)[_-])?({_HISTORY}|{_REMARKS})([_-]?(id|no|number))?|(.*[_-])?(id|uuid|commit|sha|date|timestamp)",
    re.I,
)
_COUNTER = re.compile(
    rf"((ci|git|test|bench)[_-])?({_COUNTERS})([_-]?(id|no|num|number))?|.*[_-](repeat|seed)", re.I
)
# `run=2` and `run=b` count, where `run=warm` and `build=pgo` say what was run.
_COUNT = re.compile(r"[a-z]|.*\d.*", re.I)
# `build=17` counts, where `build=gcc12` does not. And a size is a setting under any name: `file=100G`.
_BUILD_NUMBER = re.compile(r"[a-z]|(b|build|#)?[-_]?\d+([-_]\d+)*|[0-9a-f]{7,}|.*\d{4,}.*", re.I)
_SIZE = re.compile(r"\d+(\.\d+)? ?[KMGT](i?B)?")
_HOW_TO_COMMIT = re.compile(r".+[_-]commit=(\d|[a-z_]*[g-z][a-z_]*)", re.I)  # synchronous_commit=off
_IDENTIFIER = re.compile(r"(?=.*[a-f])(?=.*\d)[0-9a-f-]{12,}|\d{4}-\d\d-\d\d.*|https?://.*", re.I)
_VERSION_NAME = re.compile(r"(.*[_-])?(version|ver|release|tag|kernel|image|nightly)", re.I)
_VERSION = re.compile(r"\d+\.\d+\.\d")


@lru_cache(maxsize=65_536)
def is_setting(name: str, value: str) -> bool:
    if _SIZE.fullmatch(value) or _HOW_TO_COMMIT.fullmatch(f"{name}={value}"):
        return True
    if not value or _NEVER_A_SETTING.fullmatch(name) or _IDENTIFIER.fullmatch(value):
        return False
    return not (
        _COUNTER.fullmatch(name) and (_BUILD_NUMBER if name.lower() == "build" else _COUNT).fullmatch(value)
    )


def is_version(name: str, values: Iterable[str]) -> bool:
    return bool(_VERSION_NAME.fullmatch(name)) or any(map(_VERSION.search, values))
