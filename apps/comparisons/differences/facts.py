"""What each run states about its set-up, as the study's audience may see it."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from apps.comparisons.configurations import Configurations
from apps.comparisons.study.results import StudyRun, grouped_by_conditions
from apps.comparisons.study.study import Study
from apps.formats.configuration.effective import is_dump, respelled, without_effect
from apps.formats.configuration.repeats import identifies
from apps.formats.configuration.tuning import REDO_SIZE
from apps.formats.configuration.values import meaning
from apps.formats.names.label_kinds import is_setting

KINDS = ("version", "configuration", "option", "label", "set-up")
_VERSIONS = {"version", "server_version", "server-version", "version_comment", "innodb_version"}

Key = tuple[str, str]  # kind and name


@dataclass(frozen=True, eq=False, slots=True)
class Fact:
    """One stated value. Each is made once and compared by identity, so that thousands compare quickly."""

    text: str
    meaning: object
    identifies: bool = False
    has_effect: bool = True


@dataclass(frozen=True, eq=False)
class FactSheet:
    """The facts that a run states. Runs that state the same share one sheet."""

    facts: Mapping[Key, Fact]
    # The server's variables, if a dump lists them all.
    dumped: Collection[Key] = ()
    without_effect: re.Pattern[str] | None = None


class FactSheets:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._configured: dict[tuple[int, ...], FactSheet] = {}
        self._own: dict[tuple[tuple[str, str, str], ...], FactSheet] = {}
        # Dumps have hundreds of settings, and nearly all in common.
        self._setting = cache(self._screened)
        self._stated = cache(_stated)

    @classmethod
    def of(cls, study: Study) -> "FactSheets":
        found: FactSheets = study.memo.setdefault(cls, cls(study))
        return found

    def configured(self, runs: Iterable[StudyRun]) -> dict[int, FactSheet]:
        """Returns the sheet of each run's configuration files, by run id, for the runs that have any."""
        parts = Configurations.of(self._study).parts(runs)
        return {pk: self._of_files(files) for pk, files in parts.items() if files}

    def own(self, runs: Iterable[StudyRun]) -> dict[int, FactSheet]:
        """Returns the sheet of each run's tool, options and labels, by run id."""
        return {
            run.pk: sheet
            for sheet, alike in grouped_by_conditions(runs, self._of_run).items()
            for run in alike
        }

    def _of_files(self, files: Sequence[Mapping[str, str]]) -> FactSheet:
        if (identity := tuple(map(id, files))) not in self._configured:
            merged: dict[str, str] = {}
            variables: set[str] = set()
            for file in files:
                merged |= (settings := respelled(file))
                variables.update(settings if is_dump(file) else ())
            idle = without_effect(merged)
            facts = {
                name: self._setting(name, text, not idle.fullmatch(name)) for name, text in merged.items()
            }
            dumped = {facts[name][0] for name in variables}
            self._configured[identity] = FactSheet(dict(facts.values()), dumped, idle)
        return self._configured[identity]

    def _screened(self, name: str, value: str, has_effect: bool) -> tuple[Key, Fact]:
        is_worked_out = name == REDO_SIZE and value.isdigit()
        title, text = (name, value) if is_worked_out else self._study.screen.setting(name, value)
        fact = Fact(text, meaning(name, text), identifies(name, value), has_effect)
        return _key("configuration", title), fact

    def _of_run(self, run: StudyRun) -> FactSheet:
        setup = {
            "tool": run.tool,
            "workload": run.workload,
            "hosts": ", ".join(run.hosts),
            "rate": run.target_rate and f"{run.target_rate:g}",
            "unit": run.throughput_unit,
        }
        stated = (
            *(("set-up", name, str(value)) for name, value in setup.items() if value),
            *([("version", f"{run.tool} version", run.tool_version)] if run.tool_version else ()),
            *(("option", *pair) for pair in run.options.items()),
            *(("label", *pair) for pair in run.labels.items() if pair[0] == "commit" or is_setting(*pair)),
        )
        if stated not in self._own:
            self._own[stated] = FactSheet(dict(self._stated(*one) for one in stated))
        return self._own[stated]


def _stated(kind: str, name: str, value: str) -> tuple[Key, Fact]:
    is_identity = kind == "option" and identifies(name.replace("-", "_"), value)
    return _key(kind, name), Fact(value, meaning(name, value), is_identity)


def _key(kind: str, name: str) -> Key:
    return "version" if name in _VERSIONS and kind != "label" else kind, name
