"""Reads and checks a plan."""

import math
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from apps.client.sweeping.templates import NAME, AxisValue, BadPlan, axes_in, check_axes, command_of

MAX_RUNS = 10_000
MAX_PLAN_BYTES = 1_000_000
SLUG = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
VARIABLE_NAME = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)?", re.ASCII)
# Not `str.isprintable`, which also refuses no-break spaces, joiners and the newest letters.
BREAK_OR_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
REPEAT = "repeat"

TEXT = (str,), "text"
TEXTS = (str, list), "text, or a list of texts"
SECONDS = (int, float), "a number of seconds"
TABLE = (dict,), "a table"
KEYS: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(("experiment", "command", "variant", "baseline", "prepare_every"), TEXT),
    **dict.fromkeys(("hosts", "prepare", "cleanup", "database"), TEXTS),
    **dict.fromkeys(("duration_s", "pause_s"), SECONDS),
    **dict.fromkeys(("matrix", "variables", "labels"), TABLE),
    "repeats": ((int,), "a whole number"),
    "downtime": ((bool,), "true or false"),
}

Words = tuple[str, ...]


@dataclass(frozen=True)
class SweepPlan:
    experiment: str
    command: Words
    prepare: tuple[Words, ...]
    cleanup: tuple[Words, ...]
    prepares_every_run: bool
    matrix: Mapping[str, list[AxisValue]]
    variables: Mapping[str, list[AxisValue]]
    databases: tuple[str, ...]
    repeats: int
    hosts: tuple[str, ...]
    downtime: bool
    labels: Mapping[str, str]
    variant: str | None
    baseline: str | None
    duration_s: float | None
    pause_s: float

    @property
    def axes(self) -> dict[str, list[AxisValue]]:
        return {**self.matrix, **self.variables}


def read_plan(path: Path) -> SweepPlan:
    given = _load(path)
    for key, value in given.items():
        _check_key(key, value)
    if missing := [key for key in ("experiment", "command") if key not in given]:
        raise BadPlan(f"The plan needs `{missing[0]}`.")
    if not SLUG.fullmatch(given["experiment"]):
        raise BadPlan("`experiment` is up to 100 letters, digits, dots, dashes and underscores.")
    if given.get("prepare_every", "run") not in ("run", "change"):
        raise BadPlan('`prepare_every` is "run" or "change".')
    plan = SweepPlan(
        experiment=given["experiment"],
        command=command_of(given["command"], "`command`"),
        prepare=tuple(command_of(text, "`prepare`") for text in _listed(given, "prepare")),
        cleanup=tuple(command_of(text, "`cleanup`") for text in _listed(given, "cleanup")),
        prepares_every_run=given.get("prepare_every", "run") == "run",
        matrix=_axes(given.get("matrix", {})),
        variables=_axes(given.get("variables", {})),
        databases=_listed(given, "database"),
        repeats=given.get("repeats", 3),
        hosts=_listed(given, "hosts"),
        downtime=given.get("downtime", False),
        labels={key: _text(value, f"The label {key}") for key, value in given.get("labels", {}).items()},
        variant=given.get("variant"),
        baseline=given.get("baseline"),
        duration_s=given.get("duration_s"),
        pause_s=given.get("pause_s", 0),
    )
    _check_axes(plan)
    _check_whole(plan)
    return plan


def _load(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_PLAN_BYTES + 1)
        if len(data) > MAX_PLAN_BYTES:
            raise BadPlan(f"{path} is over 1 MB, which no plan is.")
        is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
        text = data.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
        return tomllib.loads(text)
    except OSError as error:
        raise BadPlan(f"{path} cannot be read: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = " It has a no-break space, which TOML takes only in quotes." if "\xa0" in text else ""
        raise BadPlan(f"{path} is not valid TOML: {error}.{hint}") from None


def _check_key(key: str, value: Any) -> None:
    if key not in KEYS:
        raise BadPlan(f"A plan has no `{key}`. Its keys are: {', '.join(KEYS)}.")
    types, described = KEYS[key]
    if type(value) not in types or (isinstance(value, list) and any(type(one) is not str for one in value)):
        raise BadPlan(f"`{key}` must be {described}.")
    if type(value) in (int, float) and not (value > 0 or (key == "pause_s" and value == 0)):
        raise BadPlan(f"`{key}` must be above 0.")
    if isinstance(value, float) and math.isinf(value):
        raise BadPlan(f"`{key}` must be finite.")


def _listed(given: Mapping[str, Any], key: str) -> tuple[str, ...]:
    value = given.get(key, [])
    return (value,) if isinstance(value, str) else tuple(value)


def _text(value: Any, where: str) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list) and not any(isinstance(one, list) for one in value):
        return ",".join(_text(one, where) for one in value)
    if not isinstance(value, str | int | float) or BREAK_OR_CONTROL.search(str(value)):
        raise BadPlan(f"{where} must be one line of text, a number, true or false, or a list of those.")
    return str(value)


def _axes(table: Mapping[str, Any]) -> dict[str, list[AxisValue]]:
    axes = {}
    for axis, given in table.items():
        if not re.fullmatch(NAME, axis) or axis == REPEAT:
            raise BadPlan(f"An axis cannot be called “{axis}”.")
        listed = given if isinstance(given, list) else [given]
        pairs = given.items() if isinstance(given, dict) else [(None, one) for one in listed]
        values = []
        for name, one in pairs:
            text = _text(one, f"A value of {axis}")
            values.append(AxisValue(name or text or "none", text, name is not None))
        if not values or len({value.name.strip() for value in values}) < len(values):
            raise BadPlan(f"{axis} needs at least one value, and none twice.")
        axes[axis] = values
    return axes


def _check_axes(plan: SweepPlan) -> None:
    steps = [word for words in (plan.command, *plan.prepare, *plan.cleanup) for word in words]
    check_axes("A command", [*plan.axes, REPEAT], *steps)
    check_axes(
        "`variant`, `hosts` or a label", plan.axes, plan.variant or "", *plan.hosts, *plan.labels.values()
    )
    if twice := plan.matrix.keys() & plan.variables.keys():
        raise BadPlan(f"{min(twice)} is in both [matrix] and [variables].")
    # Its values would give equal runs under different names.
    if unused := [axis for axis in plan.matrix if axis not in axes_in(*steps, *plan.hosts)]:
        hint = " Keys of the plan itself go above [matrix]." if unused[0] in KEYS else ""
        raise BadPlan(f"No command has {{{unused[0]}}}, so its values would change nothing.{hint}")
    if odd := [name for name in plan.variables if not VARIABLE_NAME.fullmatch(name) or name in KEYS]:
        raise BadPlan(f"{odd[0]} is not a server variable. Keys of the plan itself go above [variables].")


def _check_whole(plan: SweepPlan) -> None:
    if plan.variables and not plan.databases:
        raise BadPlan('[variables] needs a `database`, such as "mysql://admin:${PASSWORD}@db1".')
    if plan.downtime and not plan.hosts:
        raise BadPlan("`downtime` needs `hosts`.")
    if (runs := math.prod(map(len, plan.axes.values())) * plan.repeats) > MAX_RUNS:
        raise BadPlan(f"The plan has {runs:,} runs, and a sweep may have {MAX_RUNS:,}.")
