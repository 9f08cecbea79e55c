"""A run's names, and changes to them in a form that can be stored, repeated and reversed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

LABEL = "label:"
# What a user may edit, besides the labels.
EDITABLE = ("variant", "workload", "concurrency", "batch")


@dataclass(frozen=True, slots=True)
class Names:
    variant: str
    workload: str | None = None
    concurrency: int | None = None
    batch: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    # The keys of the labels that its path gave. None for a run that was stored before that was noted.
    path_labels: list[str] | None = None
    origin: str | None = None

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Names":
        """Returns the names among a run's columns, or in its `as_read`."""
        return cls(
            values["variant"],
            values["workload"],
            values["concurrency"],
            values["batch"],
            values["labels"],
            values.get("path_labels"),
            values.get("origin"),
        )

    def get(self, key: str) -> Any:
        return self.labels.get(key.removeprefix(LABEL)) if key.startswith(LABEL) else getattr(self, key)

    def editable(self) -> "Names":
        return Names(self.variant, self.workload, self.concurrency, self.batch, self.labels)


# The old and the new value of each attribute or `label:KEY` that changes. None stands for no such label.
Change = dict[str, tuple[Any, Any]]


class RunChange(NamedTuple):
    run_id: int
    # To the names that users see, and to those that an upload of its file is known by.
    shown: Change
    as_read: Change


def difference(before: Names, after: Names) -> Change:
    keys = [*EDITABLE, "path_labels", "origin", *(LABEL + key for key in {**before.labels, **after.labels})]
    return {key: (old, new) for key in keys if (old := before.get(key)) != (new := after.get(key))}


def reversed_change(change: Change) -> Change:
    return {key: (new, old) for key, (old, new) in change.items()}


def fits(names: Names, change: Change) -> bool:
    """Whether the names still have the old values that the change would replace."""
    return all(names.get(key) == old for key, (old, _) in change.items())


def changed(names: Names, change: Change) -> Names:
    labels, others = dict(names.labels), {}
    for key, (_, new) in change.items():
        if not key.startswith(LABEL):
            others[key] = new
        elif new is None:
            labels.pop(key.removeprefix(LABEL), None)
        else:
            labels[key.removeprefix(LABEL)] = new
    return replace(names, labels=labels, **others)
