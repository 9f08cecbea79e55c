"""What differs between two variants, other than their results."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rest_framework.exceptions import ValidationError

from apps.comparisons.comparability import listed, unlike_runs, unlike_setups
from apps.comparisons.dimensions import is_telling_label, label_key, ordered
from apps.comparisons.setting_values import meaning
from apps.comparisons.sides import sides_of
from apps.comparisons.study import Study
from apps.comparisons.tables import Table, texts
from apps.formats.disclosure.screen import HIDDEN
from apps.runs.models import KeptFile, Run

KINDS = ("version", "configuration", "option", "label", "set-up")
NOT_SET = "not set"
_VERSIONS = {"version", "server_version", "server-version", "version_comment", "innodb_version"}

# For each kind and name, a spelling of each distinct value.
Facts = dict[tuple[str, str], dict[object, str]]


@dataclass(frozen=True)
class Difference:
    kind: str
    name: str
    baseline: list[str]
    contender: list[str]


@dataclass(frozen=True)
class Differences:
    baseline: str
    contender: str
    differences: list[Difference]
    # How many settings, options and labels are the same on both sides.
    alike: int
    warnings: list[str]
    notes: list[str]

    @property
    def table(self) -> Table:
        rows = [
            [one.kind, one.name, *(listed(side) or NOT_SET for side in (one.baseline, one.contender))]
            for one in self.differences
        ]
        return Table(
            "differences", "What differs", texts("kind", "name", self.baseline, self.contender), rows
        )


def differences(study: Study, baseline: str = "", contender: str = "") -> Differences | None:
    """None with fewer than two variants."""
    names = sides_of(study, baseline, contender)
    if not all(names):
        return None
    sides = [[run for run in study.counted if run.variant == name] for name in names]
    configurations = _configurations(study, names)
    configured = [any(run.pk in configurations for run in side) for side in sides]
    notes = []
    if not all(configured):
        lacking = listed(f"“{name}”" for name, has in zip(names, configured, strict=True) if not has)
        notes.append(
            f"No configuration came with {lacking}. Upload my.cnf or SHOW VARIABLES beside the logs."
        )
    ours, theirs = (_facts(side, configurations if all(configured) else {}) for side in sides)
    keys = sorted(ours.keys() | theirs.keys(), key=lambda key: (KINDS.index(key[0]), key[1]))
    found = [
        Difference(*key, *(ordered(key[1], side.get(key, {}).values()) for side in (ours, theirs)))
        for key in keys
        if ours.get(key, {}).keys() != theirs.get(key, {}).keys()
    ]
    if study.screen.hides_any(value for one in found for value in (*one.baseline, *one.contender)):
        notes.append(f"What could hold a secret is {HIDDEN}. The letters only tell such values apart.")
    both = [*sides[0], *sides[1]]
    unlike = [one.name for one in found]
    expected = [name for run in both for name in run.options if name not in unlike]
    return Differences(
        *names, found, len(keys) - len(found), unlike_runs(both) + unlike_setups([both], expected), notes
    )


def checked_differences(study: Study, query: Mapping[str, str]) -> Differences:
    """For scripts, which must not be given other variants than they asked for."""
    for side in ("baseline", "contender"):
        if query.get(side) and all(run.variant != query[side] for run in study.counted):
            raise ValidationError({side: "No run that counts has this variant."})
    found = differences(study, query.get("baseline", ""), query.get("contender", ""))
    if found is None or query.get("contender", "") not in ("", found.contender):
        raise ValidationError("Differences need two variants.")
    return found


def _configurations(study: Study, variants: Sequence[str]) -> dict[int, dict[str, str]]:
    """Each `Run.configuration`, screened, in two queries. Runs with the same files share one dict."""
    runs = [run for run in study.counted if run.variant in variants and run.configuration_paths]
    if not runs:
        return {}
    links = Run.files.through.objects.filter(
        run__experiment=study.experiment, run__variant__in=variants, keptfile__settings__isnull=False
    )
    file_ids = {
        (run_id, path): file_id
        for run_id, path, file_id in links.values_list("run", "keptfile__path", "keptfile")
    }
    settings = dict(KeptFile.objects.filter(pk__in=links.values("keptfile")).values_list("id", "settings"))
    files = {
        run.pk: tuple(file_ids.get((run.pk, path), 0) for path in run.configuration_paths) for run in runs
    }
    merged = {
        ids: study.screen.settings(
            {name: value for id_ in ids for name, value in (settings.get(id_) or {}).items()}
        )
        for ids in dict.fromkeys(files.values())
    }
    return {run_id: merged[ids] for run_id, ids in files.items()}


def _facts(runs: Sequence[Run], configurations: Mapping[int, Mapping[str, str]]) -> Facts:
    stated: dict[tuple[str, str, str], None] = {}
    distinct = {id(found): found for run in runs if (found := configurations.get(run.pk))}
    for configuration in distinct.values():
        stated |= dict.fromkeys(("configuration", *pair) for pair in configuration.items())
    for run in runs:
        own = {
            "tool": run.tool,
            "workload": run.workload,
            "hosts": ", ".join(run.hosts),
            "rate": run.target_rate and f"{run.target_rate:g}",
            "unit": run.throughput_unit,
        }
        stated |= dict.fromkeys(("set-up", name, str(value)) for name, value in own.items() if value)
        stated |= {("version", f"{run.tool} version", run.tool_version): None} if run.tool_version else {}
        stated |= dict.fromkeys(("option", name, value) for name, value in run.options.items())
        stated |= dict.fromkeys(
            ("label", name, value)
            for name, value in run.labels.items()
            if name == "commit" or is_telling_label(label_key(name))
        )
    facts: Facts = defaultdict(dict)
    for kind, name, value in stated:
        facts["version" if name in _VERSIONS and kind != "label" else kind, name].setdefault(
            meaning(name, value), value
        )
    return dict(facts)
