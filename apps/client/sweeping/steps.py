"""The runs of a plan, in the order in which they are made."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from apps.client.running.facts import command_line
from apps.client.sweeping.plan import BREAK_OR_CONTROL, REPEAT, SweepPlan, Words
from apps.client.sweeping.templates import AxisValue, BadPlan, Choice, axes_in, fill, fill_command
from apps.formats.facts import last_number
from apps.formats.limits import DEFAULT_LIMITS
from apps.formats.tools import tool_starting, tool_within

WORKLOAD = "workload"
CONCURRENCY_NAMES = ("concurrency", "clients", "threads", "connections", "vu", "users", "terminals")
# How a script of the user's may be told its length.
LENGTH_OPTION = "--(?:max[-_])?(?:time|seconds)[= ]|-T ?"


@dataclass(frozen=True)
class Step:
    plan: SweepPlan
    choice: Choice
    repeat: int
    concurrency_axis: str | None
    variant_axes: Sequence[str]

    def _filled(self, words: Words, is_shown: bool = False) -> Words:
        repeat = AxisValue(str(self.repeat), str(self.repeat))
        return fill_command(words, {**self.choice, REPEAT: repeat}, is_shown=is_shown)

    def _named(self, template: str) -> str:
        return fill(template, {axis: value.name for axis, value in self.choice.items()}, is_shown=True)

    def _pairs(self, axes: Sequence[str]) -> list[str]:
        return [f"{axis}={self.choice[axis].name}" for axis in axes]

    @property
    def command(self) -> Words:
        return self._filled(self.plan.command)

    def commands(self, templates: Sequence[Words]) -> list[Words]:
        return [self._filled(words) for words in templates]

    def shown(self, words: Words) -> str:
        return command_line(self._filled(words, is_shown=True))

    def can_follow(self, prepared: "Step | None") -> bool:
        """Whether what was prepared for that step also serves this one."""
        if prepared is None or self.plan.prepares_every_run:
            return False
        return self.commands(self.plan.prepare) == prepared.commands(self.plan.prepare)

    @property
    def variables(self) -> dict[str, AxisValue]:
        return {name: self.choice[name] for name in self.plan.variables}

    @cached_property
    def variant(self) -> str:
        if self.plan.variant:
            return self._named(self.plan.variant)
        return ", ".join(self._pairs(self.variant_axes)) or "default"

    @cached_property
    def workload(self) -> str | None:
        """The workload's name.

        It takes in the axes that the variant's name leaves out, so that unlike runs are never pooled.
        """
        apart = (*self.variant_axes, self.concurrency_axis, WORKLOAD)
        others = [axis for axis, values in self.plan.axes.items() if len(values) > 1 and axis not in apart]
        is_named = WORKLOAD in self.choice and WORKLOAD not in self.variant_axes
        own = [self.choice[WORKLOAD].name] if is_named else []
        return ", ".join([*own, *self._pairs(others)]) or None

    @property
    def concurrency(self) -> int | None:
        return int(self.choice[self.concurrency_axis].text) if self.concurrency_axis else None

    @property
    def hosts(self) -> list[str]:
        texts = {axis: value.text for axis, value in self.choice.items()}
        names = (name.strip() for host in self.plan.hosts for name in fill(host, texts).split(","))
        return list(dict.fromkeys(filter(None, names)))

    def fields(self, batch: str) -> dict[str, Any]:
        labels = {key: self._named(template) for key, template in self.plan.labels.items()}
        apart = (self.concurrency_axis, WORKLOAD)
        labels |= {axis: value.name for axis, value in self.choice.items() if axis not in apart}
        return {
            "experiment": self.plan.experiment,
            "variant": self.variant,
            # A variant that is a workload must still fall in the same cell as the others.
            "workload": self.workload or ("varied" if WORKLOAD in self.variant_axes else None),
            "concurrency": self.concurrency,
            "labels": labels | {REPEAT: str(self.repeat)},
            "hosts": self.hosts,
            "batch": batch,
            "command_line": self.shown(self.plan.command),
        }

    @cached_property
    def key(self) -> str:
        """Identifies the step in the journal. It survives an edit of the plan that leaves this run alone."""
        commands = [self.shown(words) for words in (*self.plan.prepare, self.plan.command)]
        choice = {axis: value.text for axis, value in self.choice.items()}
        described = [self.plan.experiment, self.variant, self.workload, self.repeat, commands, choice]
        return hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()[:20]

    @cached_property
    def length_s(self) -> float | None:
        """How long the benchmark runs, without its prepare and cleanup steps."""
        text = " ".join(self.command)
        if self.plan.duration_s:
            return self.plan.duration_s
        tool = tool_within(self.command)
        return (
            tool.launch.length_s(text) if tool and tool.launch else last_number(LENGTH_OPTION, text)
        ) or None

    def __str__(self) -> str:
        concurrency = self._pairs([self.concurrency_axis] if self.concurrency_axis else [])
        return "; ".join(filter(None, [self.variant, self.workload, *concurrency, f"repeat {self.repeat}"]))


def _concurrency_axis(plan: SweepPlan) -> str | None:
    text = " ".join(plan.command)
    found = list(CONCURRENCY_NAMES)
    # A tool's threads need not be its concurrency, so where it has an option for that, the option tells.
    if (tool := tool_within(plan.command)) and tool.launch and (option := tool.launch.concurrency_option):
        named = re.findall(rf" (?:{option})\{{([\w.-]+)\}}(?![^\s'\"])", text)
        # Behind another program, the option may be that program's own, or be set in some other way.
        found = named if tool_starting(plan.command) else [*reversed(named), *found]
    counts = [
        axis
        for axis, values in plan.matrix.items()
        if all(re.fullmatch(r"[1-9][0-9]{0,6}", value.text) for value in values)
    ]
    return next((axis for axis in found if axis in counts), None)


def steps_of(plan: SweepPlan) -> list[Step]:
    """Returns the plan's runs in order.

    Every run is made once before any is repeated, and the variants of a cell run back to back.
    """
    concurrency = _concurrency_axis(plan)
    varied = [axis for axis, values in plan.axes.items() if len(values) > 1]
    if plan.variant:
        variant_axes = [axis for axis in plan.axes if axis in axes_in(plan.variant)]
    else:
        variant_axes = [axis for axis in varied if axis not in (concurrency, WORKLOAD)]
    cells: dict[tuple[AxisValue, ...], list[Choice]] = defaultdict(list)
    for values in product(*plan.axes.values()):
        choice = dict(zip(plan.axes, values, strict=True))
        cells[tuple(choice[axis] for axis in varied if axis not in variant_axes)].append(choice)
    steps = [
        Step(plan, choice, repeat + 1, concurrency, variant_axes)
        for repeat in range(plan.repeats)
        for place, choices in enumerate(cells.values())
        for choice in _in_turn(choices, repeat + place, plan.repeats)
    ]
    _check(plan, steps[: len(steps) // plan.repeats])
    return steps


def _in_turn(choices: list[Choice], turn: int, repeats: int) -> list[Choice]:
    """Orders the variants so that each is as early as any other on average.

    It rotates them if that comes out even, and otherwise reverses them.
    """
    if repeats % len(choices) == 0:
        first = turn % len(choices)
        return choices[first:] + choices[:first]
    return choices[::-1] if turn % 2 else choices


def _check(plan: SweepPlan, one_round: Sequence[Step]) -> None:
    """Raises BadPlan for whatever would otherwise stop the sweep hours in."""
    for step in one_round:
        fields = step.fields("")
        if not all(step.commands([*plan.prepare, plan.command, *plan.cleanup])):
            raise BadPlan(f"A command of {step} is empty.")
        _check_names(fields)
    if len({(step.variant, step.workload, step.concurrency) for step in one_round}) < len(one_round):
        raise BadPlan("`variant` gives different runs the same name. Put something between its axes.")
    variants = list(dict.fromkeys(step.variant for step in one_round))
    if plan.baseline and plan.baseline not in variants:
        raise BadPlan(f"`baseline` must be one of the variants: {'; '.join(variants[:20])}.")


def _check_names(fields: dict[str, Any]) -> None:
    """Checks the names as the server will, but before a prepare step has taken its hour."""
    labels, limits = fields["labels"], DEFAULT_LIMITS
    if len(labels) > limits.labels_per_run:
        raise BadPlan(f"A run may have {limits.labels_per_run} labels, with its axes and its repeat.")
    for key in labels:
        if "=" in key or not 0 < len(key.strip()) <= limits.label_key_chars:
            rule = f"Its name has up to {limits.label_key_chars} characters, and no =."
            raise BadPlan(f"A label cannot be called “{key[:40]}”. {rule}")
    for name in (fields["variant"], fields["workload"] or "", *labels, *labels.values()):
        if len(name) > limits.name_chars:
            raise BadPlan(f"“{name[:40]}…” is too long for a name. Name the values, or set `variant`.")
        if BREAK_OR_CONTROL.search(name):
            raise BadPlan(f"The name “{name[:40]}” must be one line of text.")
