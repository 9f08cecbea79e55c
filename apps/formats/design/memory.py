"""What an experiment remembers of how its runs were named, so that later uploads agree."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from apps.formats.design.files import bare_folder
from apps.formats.design.trimming import PathLayout, Trim
from apps.formats.design.workloads import WorkloadRule
from apps.formats.names.patterns import match_path

# The latest so many, since an experiment such as `unsorted` may take one kind of upload after another.
MAX_KEPT = 20


@dataclass
class NamingMemory:
    # The patterns that were given, each with the folders that it left out.
    patterns: list[tuple[str, list[str]]] = field(default_factory=list)
    layouts: list[tuple[PathLayout, WorkloadRule]] = field(default_factory=list)
    concurrency: set[str] = field(default_factory=set)
    labels: dict[str, str] = field(default_factory=dict)
    under_test: set[str] = field(default_factory=set)
    scripts: dict[str, str] = field(default_factory=dict)
    # Variants by their full names. A table may have thousands, so its unchanged ones are left out.
    names: dict[str, str] = field(default_factory=dict)
    # Those that the experiment has now, however they were named. They are not stored here.
    variants: Collection[str] = ()

    @classmethod
    def load(cls, stored: Mapping[str, Any], variants: Collection[str] = ()) -> Self:
        return cls(
            [(pattern, list(folders)) for pattern, folders in stored.get("patterns", ())],
            [(_layout(layout), WorkloadRule(**_tuples(rule))) for layout, rule in stored.get("layouts", ())],
            set(stored.get("concurrency", ())),
            dict(stored.get("labels", {})),
            set(stored.get("under_test", ())),
            dict(stored.get("scripts", {})),
            dict(stored.get("names", {})),
            variants,
        )

    def dump(self) -> dict[str, Any]:
        """Returns the memory as JSON values."""
        return {
            "patterns": self.patterns[-MAX_KEPT:],
            "layouts": [[asdict(layout), asdict(rule)] for layout, rule in self.layouts[-MAX_KEPT:]],
            "concurrency": sorted(self.concurrency),
            "labels": self.labels,
            "under_test": sorted(self.under_test),
            "scripts": self.scripts,
            "names": self.names,
        }

    def copy(self) -> Self:
        return self.load(self.dump(), self.variants)

    def remember(self, pattern: str, folders: Iterable[str]) -> None:
        """Stores a pattern as the latest. `folders` are those above what the pattern matched."""
        known = {*dict(self.patterns).get(pattern, ()), *map(bare_folder, folders)}
        self.patterns = [*(one for one in self.patterns if one[0] != pattern), (pattern, sorted(known))]

    def pattern_for(self, path: str) -> str | None:
        """Returns the latest pattern that matches the path, or None.

        A match under a new folder does not count, since that would pool its runs with the stored ones.
        """
        for pattern, folders in reversed(self.patterns):
            if (found := match_path(pattern, path)) and bare_folder(found[1]) in ("", *folders):
                return pattern
        return None

    def merged(self, other: Self) -> Self | None:
        """Returns this memory merged with that of a concurrent upload, or None if their names conflict."""
        if any(other.labels.get(place, label) != label for place, label in self.labels.items()):
            return None
        if any(other.names.get(full, name) != name for full, name in self.names.items()):
            return None
        theirs = {name for full, name in other.names.items() if full not in self.names}
        if any(name in theirs for full, name in self.names.items() if full not in other.names):
            return None
        both = other.copy()
        both.patterns += [one for one in self.patterns if one not in other.patterns]
        both.layouts += [one for one in self.layouts if one not in other.layouts]
        both.concurrency |= self.concurrency
        both.labels |= self.labels
        both.under_test |= self.under_test
        both.scripts = self.scripts | both.scripts
        both.names |= self.names
        return both


def _tuples(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}


def _layout(stored: Mapping[str, Any]) -> PathLayout:
    return replace(
        PathLayout(**_tuples(stored)), trims=tuple(Trim(**_tuples(trim)) for trim in stored["trims"])
    )
