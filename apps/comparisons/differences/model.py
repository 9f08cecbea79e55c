"""The differences, as the API gives them and the exports write them."""

from dataclasses import dataclass
from typing import Literal

from apps.comparisons.comparability import listed
from apps.comparisons.differences.contrasts import NOT_SET
from apps.comparisons.tables import ReportTable, texts

# The page shows the first, and folds the others away.
SettingGroup = Literal["main", "other", "no-effect", "one-version", "identity"]


@dataclass(frozen=True)
class Difference:
    """A setting that differs between the baseline and the contender, spelled as in their files."""

    kind: str
    name: str
    baseline: list[str]
    contender: list[str]
    topic: str | None
    group: SettingGroup
    # The cells in which it differs. Empty for all.
    where: str
    # Those of the reasons for the gap that it bears on.
    reasons: list[str]


@dataclass(frozen=True)
class SettingValue:
    text: str
    variants: list[str]
    # False if the variants lack the variable, or it does nothing there.
    applies: bool


@dataclass(frozen=True)
class Setting:
    """A setting's values across all variants.

    If they change from cell to cell, it comes once for each `where`.
    """

    kind: str
    name: str
    values: list[SettingValue]
    topic: str | None
    group: SettingGroup
    where: str
    reasons: list[str]


@dataclass(frozen=True)
class Differences:
    baseline: str
    contender: str
    differences: list[Difference]
    # How many settings, options and labels are the same on both sides.
    alike: int
    warnings: list[str]
    notes: list[str]
    variants: list[str]
    settings: list[Setting]
    alike_in_all: int

    @property
    def table(self) -> ReportTable:
        rows = [
            [
                *(one.kind, one.name),
                *(listed(side) or NOT_SET.text for side in (one.baseline, one.contender)),
                *(one.topic, one.group, one.where),
            ]
            for one in self.differences
        ]
        titles = texts("kind", "name", self.baseline, self.contender, "topic", "group", "where")
        return ReportTable("differences", "What differs", titles, rows)

    @property
    def settings_table(self) -> ReportTable:
        rows = []
        for one in self.settings:
            own = {variant: value.text for value in one.values for variant in value.variants}
            rows.append([one.kind, one.name, one.topic, one.group, one.where, *map(own.get, self.variants)])
        titles = texts("kind", "name", "topic", "group", "where", *self.variants)
        return ReportTable("settings", "What differs", titles, rows)
