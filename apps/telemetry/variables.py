"""Stores a server's variables whenever they change, and lists the changes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise

from django.db.models import Exists, OuterRef

from apps.formats.disclosure.audience import Audience
from apps.formats.disclosure.screen import Screen
from apps.telemetry.models import Source, VariableSet

SETS_COMPARED = 50


@dataclass(frozen=True)
class VariableChange:
    at: str
    name: str
    old: str | None
    new: str | None


@dataclass(frozen=True)
class SourceVariables:
    changed_at: str | None
    variables: dict[str, str]
    changes: list[VariableChange]  # the newest first


def note_variables(source_id: int, at: datetime, values: Mapping[str, str]) -> None:
    newest = VariableSet.objects.filter(source=source_id).order_by("at").last()
    if newest is None or (newest.at < at and newest.values != values):
        VariableSet.objects.create(source_id=source_id, at=at, values=dict(values))


def variables_of(source: Source) -> SourceVariables:
    sets = list(source.variable_sets.order_by("-at")[:SETS_COMPARED])
    changes = [
        VariableChange(new.at.isoformat(timespec="seconds"), name, old.values.get(name), new.values.get(name))
        for new, old in pairwise(sets)
        for name in sorted(new.values.keys() | old.values.keys())
        if old.values.get(name) != new.values.get(name)
    ]
    if not sets:
        return SourceVariables(None, {}, [])
    return SourceVariables(
        sets[0].at.isoformat(timespec="seconds"), dict(sorted(sets[0].values.items())), changes
    )


def shown_variables(source: Source, audience: Audience) -> SourceVariables:
    """Returns `variables_of`, with the values hidden that this audience may not see."""
    found, screen = variables_of(source), Screen(audience)
    changes = [
        replace(
            one,
            old=one.old and screen.value(one.name, one.old),
            new=one.new and screen.value(one.name, one.new),
        )
        for one in found.changes
    ]
    return SourceVariables(found.changed_at, screen.settings(found.variables), changes)


def remove_replaced(before: datetime) -> None:
    """Deletes the sets of variables replaced before that time. The one then in force stays."""
    newer = VariableSet.objects.filter(source=OuterRef("source"), at__gt=OuterRef("at"), at__lt=before)
    VariableSet.objects.filter(Exists(newer)).delete()
