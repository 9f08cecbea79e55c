"""What a workload's properties say of a run. YCSB and its port to Go have the same ones."""

import posixpath
import re
from collections.abc import Mapping
from itertools import pairwise

from apps.formats.series.operations import LOAD, PHASE, with_phase
from apps.formats.tools.ycsb import SETUP

FILE = "property-file"
_KEPT = (*SETUP, "operationcount", "maxexecutiontime", "measurementtype", "status", "status.interval")
_FLAGS = {"threads": "threadcount", "target": "target"}


def from_words(words: list[str]) -> dict[str, str]:
    """Returns the properties on a command line, with the name of its workload file."""
    found: dict[str, str] = {}
    words = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
    for option, value in pairwise(words):
        if option in ("-p", "--prop"):
            name, _, stated = value.partition("=")
            found[name] = stated
        elif option in ("-P", "--property_file"):
            name = posixpath.basename(value.replace("\\", "/"))
            if FILE not in found or ("workload" in name and "workload" not in found[FILE]):
                found[FILE] = name
        elif option.startswith("-") and option.lstrip("-") in _FLAGS:
            found[_FLAGS[option.lstrip("-")]] = value
    return found


def number(properties: Mapping[str, str], name: str) -> int | None:
    value = properties.get(name, "")
    return int(value) or None if re.fullmatch(r"[0-9]{1,12}", value) else None


def options(properties: Mapping[str, str]) -> dict[str, str]:
    """Returns the properties that are kept.

    The rest are the database binding's own, and may hold anything.
    """
    return {name: value for name in _KEPT if re.fullmatch(r"[\w.]+", value := properties.get(name, ""))}


def workload(properties: Mapping[str, str]) -> str | None:
    name = properties.get(FILE, "").removesuffix(".properties")
    known = with_phase(name, properties) if re.fullmatch(r"[\w.-]+", name) else None
    return known or (LOAD if properties.get(PHASE) == LOAD else None)
