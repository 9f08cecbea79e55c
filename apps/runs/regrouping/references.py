"""Updates whatever else names a variant or a label after a regrouping. Other apps add theirs by signal."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from django.apps import apps
from django.db.models import Model

from apps.runs.models import Experiment
from apps.runs.regrouping.names import Names
from apps.runs.signals import regrouping_planned
from apps.web.consequences import quoted

VARIANT = "variant"


class Edit(NamedTuple):
    """A new text for a field of some row. It is made only if the field still has the old one."""

    model: str
    pk: int
    field: str
    old: str
    new: str
    title: str  # such as "the baseline"

    @classmethod
    def of(cls, row: Model, field: str, new: str, title: str) -> "Edit":
        return cls(row._meta.label, row.pk, field, getattr(row, field), new, title)

    def reversed(self) -> "Edit":
        return self._replace(old=self.new, new=self.old)

    def make(self) -> None:
        rows = apps.get_model(self.model)._base_manager.filter(pk=self.pk, **{self.field: self.old})
        rows.update(**{self.field: self.new})


@dataclass(frozen=True)
class Caution:
    code: Literal["merged", "pooled", "edited", "expiry", "disclosed", "baseline", "conflict"]
    detail: str


@dataclass(frozen=True)
class Renaming:
    experiment: Experiment
    # Every run that users see, changed or not, by id: its names before and after.
    runs: Mapping[int, tuple[Names, Names]]
    # For a swap: the label that becomes the variant, and the one that the variant becomes.
    swapped: tuple[str, str] | None = None

    @cached_property
    def variants(self) -> dict[str, str]:
        """The new name of each variant whose runs stay together."""
        names = defaultdict(set)
        for before, after in () if self.swapped else self.runs.values():
            names[before.variant].add(after.variant)
        return {old: new for old, (new, *others) in names.items() if not others}

    @cached_property
    def keys(self) -> dict[str, str]:
        """The new key of each label whose values move to another. The variant counts as one."""
        if self.swapped:
            return {self.swapped[0]: VARIANT, VARIANT: self.swapped[1]}
        heirs: dict[str, set[str]] = {}
        for before, after in self.runs.values():
            for key, value in before.labels.items():
                same = {new for new, other in after.labels.items() if other == value}
                heirs[key] = heirs.get(key, same) & same
        return {key: min(same) for key, same in heirs.items() if len(same) == 1 and key not in same}

    def pair(self, key: str, value: str) -> tuple[str, str]:
        """Returns what `key=value` becomes, where the key is a label's or `variant`."""
        return self.keys.get(key, key), self.variants.get(value, value) if key == VARIANT else value


def references(renaming: Renaming) -> tuple[list[Edit], list[Caution]]:
    """Returns the edits that keep everything pointing at the same runs, and what the user should know."""
    replies: list[Any] = [reply for _, reply in regrouping_planned.send(Experiment, renaming=renaming)]
    found = [item for reply in (_baseline(renaming), *replies) for item in reply]
    edits = [item for item in found if isinstance(item, Edit) and item.old != item.new]
    return edits, [item for item in found if isinstance(item, Caution)]


def _baseline(renaming: Renaming) -> Iterator[Edit | Caution]:
    baseline = renaming.experiment.baseline
    before, after = ({names[side].variant for names in renaming.runs.values()} for side in (0, 1))
    if baseline in renaming.variants:
        yield Edit.of(renaming.experiment, "baseline", renaming.variants[baseline], "the baseline")
    elif baseline in before - after:
        yield Edit.of(renaming.experiment, "baseline", "", "")
        yield Caution("baseline", f"The baseline {quoted(baseline)} is no longer a variant, and is unset.")


def colours_after(renaming: Renaming, wanted: Mapping[str, int]) -> dict[str, int]:
    """Returns the colours that carry over: first those `wanted`, then those of the present variants."""
    colours, variants = renaming.experiment.colours, {after.variant for _, after in renaming.runs.values()}
    staying = [
        (name, colour) for name, colour in colours.items() if renaming.variants.get(name, name) == name
    ]
    # A variant that is made of several takes the first free colour, as a new one does.
    sources = Counter(renaming.variants.values())
    renamed = [
        (new, colours[old]) for old, new in renaming.variants.items() if sources[new] == 1 and old in colours
    ]
    carried: dict[str, int] = {}
    taken = set()
    for variant, colour in [*wanted.items(), *staying, *renamed]:
        if variant in variants and variant not in carried and colour not in taken:
            carried[variant] = colour
            taken.add(colour)
    return carried
