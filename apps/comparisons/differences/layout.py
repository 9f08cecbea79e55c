"""The settings as the page and the Markdown lay them out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from apps.comparisons.differences.model import Differences, Setting, SettingGroup, SettingValue
from apps.comparisons.grouping import grouped
from apps.comparisons.tables import ReportTable, texts

# With more variants, a row lists its values, each with those that have it.
MAX_COLUMNS = 12
MAX_NAMED = 5
# So few other settings are shown with the main ones.
FEW = 8
FOLDS: dict[SettingGroup, str] = {
    "other": "Other settings",
    "no-effect": "Settings of features that are off",
    "one-version": "Variables that only some have",
    "identity": "Identities and paths",
}
NOT_COMPARED = "not compared"


@dataclass(frozen=True)
class ValueSpan:
    """A value across neighbouring columns."""

    text: str
    width: int
    # Everyone who has the value. Empty if an earlier span of the row has named them.
    who: str
    style: str


@dataclass(frozen=True)
class SettingRow:
    setting: Setting
    spans: list[ValueSpan]


@dataclass(frozen=True)
class SettingsSection:
    title: str  # empty for the main one
    count: int
    has_columns: bool
    rows: list[SettingRow]

    def table(self, variants: Sequence[str]) -> ReportTable:
        rows = []
        for row in self.rows:
            one = row.setting
            if self.has_columns:
                cells = [span.text for span in row.spans for _ in range(span.width)]
            else:
                cells = ["; ".join(f"{span.text}: {span.who}" for span in row.spans)]
            about = [one.topic or one.kind, one.where and f"at {one.where}"]
            about += ["may explain the gap"] if one.reasons else []
            rows.append([one.name, ", ".join(filter(None, about)), *cells])
        titles = texts("name", "about", *(variants if self.has_columns else ["values"]))
        return ReportTable("settings", self.title, titles, rows)


def parts_of(found: Differences) -> list[SettingsSection]:
    groups = grouped(found.settings, lambda one: one.group)
    if len(groups.get("other", ())) <= FEW:
        groups["main"] = [*groups.get("main", ()), *groups.pop("other", ())]
    has_columns = len(found.variants) <= MAX_COLUMNS
    return [
        SettingsSection(
            title,
            len({(one.kind, one.name) for one in settings}),
            has_columns,
            [SettingRow(one, _spans(one, found, has_columns)) for one in settings],
        )
        for group, title in {"main": "", **FOLDS}.items()
        if (settings := groups.get(group))
    ]


def _spans(setting: Setting, found: Differences, has_columns: bool) -> list[ValueSpan]:
    present = {variant for value in setting.values for variant in value.variants}
    values = [
        *setting.values,
        SettingValue(NOT_COMPARED, [one for one in found.variants if one not in present], False),
    ]
    place = {variant: at for at, value in enumerate(values) for variant in value.variants}
    columns = [place[variant] for variant in found.variants]
    spans, named = [], set()
    for at, run in groupby(columns if has_columns else sorted(columns)):
        value = values[at]
        style = "void" if not value.applies else "usual" if found.baseline in value.variants else "unlike"
        spans.append(ValueSpan(value.text, len([*run]), "" if at in named else _who(value, values), style))
        named.add(at)
    return spans


def _who(value: SettingValue, values: Sequence[SettingValue]) -> str:
    is_most = value is max(values, key=lambda one: len(one.variants))
    count = len(value.variants)
    return f"the other {count} variants" if is_most and count > MAX_NAMED else ", ".join(value.variants)
