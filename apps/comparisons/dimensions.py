"""The ways in which runs can be told apart. Each can filter, or be an axis, a series or a facet."""

import re
from collections.abc import Iterable

from apps.comparisons.study.results import StudyRun
from apps.formats.names.label_kinds import is_setting
from apps.formats.ordering import natural_key

VARIANT, WORKLOAD, CONCURRENCY, TOOL, MEASURE = "variant", "workload", "concurrency", "tool", "measure"
NONE = "none"
NOT_STATED = "not stated"
BUILT_IN = (VARIANT, WORKLOAD, CONCURRENCY, TOOL, "tool_version", "host", "batch", "run")
_RESERVED = {*BUILT_IN, MEASURE, NONE}
_QUANTITY = re.compile(r"(-?\d{1,18}(?:\.\d{1,18})?)[ _-]?([^\W\d_]*|%)")
_SIZE_POWERS = {"b": 0} | {
    prefix + ending: power for power, prefix in enumerate("kmgt", 1) for ending in ("", "b", "ib")
}

DimensionValues = dict[str, str]


def label_key(name: str) -> str:
    """Returns a label's dimension: its own name, or `label.NAME` if that name means something else."""
    return f"label.{name}" if name in _RESERVED or name.startswith(("label.", "option.")) else name


def dimension_values(run: StudyRun) -> DimensionValues:
    """Returns the run's value in each dimension that it states."""
    own = (run.side, run.workload, run.concurrency, run.tool, run.tool_version, ", ".join(run.hosts))
    values = {
        key: str(value) for key, value in zip(BUILT_IN, (*own, run.batch, run.pk), strict=True) if value
    }
    values |= {label_key(name): value for name, value in run.labels.items() if value}
    return values | {f"option.{name}": value for name, value in run.options.items() if value}


def dimension_title(key: str) -> str:
    kind, _, name = key.partition(".")
    return f"{name} ({kind})" if name and kind in ("label", "option") else key


def is_setting_key(key: str, values: Iterable[str]) -> bool:
    """Whether that dimension is a label that says what was run."""
    if key in _RESERVED or key.startswith("option."):
        return False
    return any(is_setting(key.removeprefix("label."), value) for value in values if value != NOT_STATED)


def named(key: str, value: str) -> str:
    """Returns a value in a form that can stand alone, as in a legend: `nodes 4`, but `galera`."""
    speaks = key in (VARIANT, WORKLOAD, TOOL, MEASURE) or value[:1].isalpha()
    return value if speaks and value != NOT_STATED else f"{dimension_title(key)} {value}"


def positions(key: str, values: Iterable[str]) -> dict[str, float] | None:
    """Returns where each value, such as `16` or `512M`, lies on a number line.

    None for names and versions.
    """
    matches = {value: _QUANTITY.fullmatch(value) for value in values if value != NOT_STATED}
    found = {value: match for value, match in matches.items() if match}
    if not found or len(found) < len(matches) or "version" in key.lower():
        return None
    endings = {match[2].lower() for match in found.values()}
    if endings == {""} and key == VARIANT:  # 5.7 and 8.0
        return None
    if len({ending.removesuffix("s") for ending in endings}) == 1:
        numbers = {value: float(match[1]) for value, match in found.items()}
        return numbers if len(set(numbers.values())) == len(numbers) else None  # 8.1 and 8.10
    if endings <= {"", *_SIZE_POWERS}:
        return {
            value: float(match[1]) * 1024 ** _SIZE_POWERS.get(match[2].lower(), 0)
            for value, match in found.items()
        }
    return None


def size_of(value: str) -> float:
    """Returns the bytes of a value written like `512M`, or 0 for any other."""
    match = _QUANTITY.fullmatch(value)
    power = _SIZE_POWERS.get(match[2].lower()) if match else None
    return float(match[1]) * 1024**power if match and power is not None else 0.0


def version_key(name: str) -> tuple[str, str]:
    """Returns a key for natural order, with `17beta1` and `8.0.1-rc2` before their releases."""
    early = re.sub(r"(?<=\d)[._-]?(?=(?:alpha|beta|rc|pre)(?![a-z]))", "\0", name, flags=re.I)
    return natural_key(f"{early}\1")[0], name


def ordered(key: str, values: Iterable[str]) -> list[str]:
    distinct = set(values)
    numbers = positions(key, distinct) or {}
    return sorted(distinct, key=lambda one: (one == NOT_STATED, numbers.get(one, 0), version_key(one)))
