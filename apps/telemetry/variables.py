"""Server variables, stored when they change."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from django.db.models import Exists, OuterRef

from apps.formats.disclosure.audience import Audience
from apps.formats.disclosure.screen import Screen
from apps.telemetry.models import Source, VariableSet

SETS_COMPARED = 50


@dataclass(frozen=True)
class Change:
    at: str
    name: str
    old: str | None
    new: str | None


@dataclass(frozen=True)
class Variables:
    changed_at: str | None
    variables: dict[str, str]
    changes: list[Change]  # the newest first


def note_variables(source_id: int, at: datetime, values: Mapping[str, str]) -> None:
    newest = VariableSet.objects.filter(source=source_id).order_by("at").last()
    if newest is None or (newest.at < at and newest.values != values):
        VariableSet.objects.create(source_id=source_id, at=at, values=dict(values))


def variables_of(source: Source, audience: Audience = Audience.VIEWER) -> Variables:
    screen = Screen(audience)
    sets = list(source.variable_sets.order_by("-at")[:SETS_COMPARED])
    changes = [
        _change(name, old, new, screen)
        for new, old in pairwise(sets)
        for name in sorted(new.values.keys() | old.values.keys())
        if old.values.get(name) != new.values.get(name)
    ]
    if not sets:
        return Variables(None, {}, [])
    variables = screen.settings(dict(sorted(sets[0].values.items())))
    return Variables(sets[0].at.isoformat(timespec="seconds"), variables, changes)


def _change(name: str, old: VariableSet, new: VariableSet, screen: Screen) -> Change:
    before, after = (
        screen.value(name, held.values[name]) if name in held.values else None for held in (old, new)
    )
    return Change(new.at.isoformat(timespec="seconds"), name, before, after)


def remove_replaced(before: datetime) -> None:
    """The set that was in force at that time stays."""
    newer = VariableSet.objects.filter(source=OuterRef("source"), at__gt=OuterRef("at"), at__lt=before)
    VariableSet.objects.filter(Exists(newer)).delete()
