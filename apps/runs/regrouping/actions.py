"""Defines what each regrouping action does to names, for stored runs and later uploads alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from apps.runs.models import Regrouping
from apps.runs.regrouping.names import Names
from apps.web.consequences import quoted

Action = Regrouping.Action


@dataclass(frozen=True, slots=True)
class RunSource:
    """The tool and the files that a run was read from."""

    tool: str
    paths: Sequence[str]


def describe(regrouping: Regrouping) -> str:
    variant, label, name = map(quoted, (regrouping.variant, regrouping.label, regrouping.name))
    sentences: Mapping[Any, str] = {
        Action.PATTERN: f"Apply the pattern {regrouping.pattern}",
        Action.SWAP: f"Make the label {label} the variant, and the variant the label {name}",
        Action.RENAME_VARIANT: f"Rename the variant {variant} to {name}",
        Action.RENAME_LABEL: f"Rename the label {label} to {name}",
    }
    return sentences[regrouping.action]


def clashes(regrouping: Regrouping, names: Names) -> bool:
    """Whether the action would overwrite another label of the run."""
    if regrouping.label not in names.labels or regrouping.name == regrouping.label:
        return False
    value = names.variant if regrouping.action == Action.SWAP else names.labels[regrouping.label]
    return names.labels.get(regrouping.name, value) != value


def renamed(regrouping: Regrouping, names: Names) -> Names:
    """Returns the names after a swap or a renaming, unchanged if it does not concern them."""
    label, name = regrouping.label, regrouping.name
    if regrouping.action == Action.RENAME_VARIANT:
        return replace(names, variant=name) if names.variant == regrouping.variant else names
    if label not in names.labels or clashes(regrouping, names):
        return names
    labels = dict(names.labels)
    value = labels.pop(label)
    from_path = names.path_labels and sorted({name if key == label else key for key in names.path_labels})
    if regrouping.action == Action.RENAME_LABEL:
        return replace(names, labels=labels | {name: value}, path_labels=from_path)
    if not value:
        return names
    return replace(names, variant=value, labels=labels | {name: names.variant}, path_labels=from_path)
