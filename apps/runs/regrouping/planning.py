"""Works out what a regrouping, or its undoing, would change. It writes nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from django.db.models import Q

from apps.formats.options import ReadOptions
from apps.runs.importing.fields import read_options
from apps.runs.models import Experiment, Regrouping, Run, Upload
from apps.runs.regrouping.actions import Action, RunSource, clashes, renamed
from apps.runs.regrouping.names import Names, RunChange, changed, difference, fits, reversed_change
from apps.runs.regrouping.patterns import REPLACEABLE, Read, by_pattern, with_archive, with_path_labels
from apps.runs.regrouping.references import Caution, Edit, Renaming, references
from apps.runs.regrouping.writing import COLUMNS, names_as_read
from apps.runs.storage.transactions import batches
from apps.web.consequences import quoted


class InvalidRegrouping(Exception):
    """A field of the regrouping is wrong. The message is shown to the user."""

    def __init__(self, field: str, detail: str) -> None:
        super().__init__(detail)
        self.field = field


@dataclass(frozen=True, slots=True)
class RunToRegroup:
    pk: int
    upload_id: int
    source: RunSource
    complete: bool
    shown: Names
    as_read: Names
    # One that has been moved to another experiment keeps the names that it shows there.
    is_here: bool
    in_trash: bool

    @property
    def is_seen(self) -> bool:
        return self.is_here and not self.in_trash


@dataclass
class RegroupingPlan:
    experiment: Experiment
    runs: list[RunToRegroup]
    swapped: tuple[str, str] | None = None
    changes: dict[int, RunChange] = field(default_factory=dict)
    # Of the runs that users see: those that it does not apply to, and those whose edits it leaves alone.
    unmatched: list[RunToRegroup] = field(default_factory=list)
    edited: list[RunToRegroup] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    replaced_fields: dict[str, list[str]] = field(default_factory=dict)

    def add(self, run: RunToRegroup, shown: Names, as_read: Names) -> None:
        seen = difference(run.shown, shown) if run.is_here else {}
        if (read := difference(run.as_read, as_read)) or seen:
            self.changes[run.pk] = RunChange(run.pk, seen, read)

    @cached_property
    def references(self) -> tuple[list[Edit], list[Caution]]:
        return references(self.renaming)

    @cached_property
    def renaming(self) -> Renaming:
        names = {
            run.pk: (run.shown, changed(run.shown, self.changes[run.pk].shown))
            if run.pk in self.changes
            else (run.shown, run.shown)
            for run in self.runs
            if run.is_seen
        }
        return Renaming(self.experiment, names, self.swapped)

    @property
    def run_count(self) -> int:
        """How many of the runs that users see get another name."""
        return sum(
            run.is_seen and run.pk in self.changes and bool(self.changes[run.pk].shown) for run in self.runs
        )


def stored_runs(experiment: Experiment, among: Q | None = None) -> list[RunToRegroup]:
    """Returns the runs that an upload to the experiment may meet again, those in the trash too."""
    own = Run.stored.filter(experiment=experiment)
    runs = Run.stored.filter(Q(experiment=experiment) | (among or Q(upload__in=own.values("upload"))))
    rows = runs.exclude(upload__status__in=Upload.HIDING).order_by("id")
    return [
        RunToRegroup(
            row["id"],
            row["upload"],
            RunSource(row["tool"], row["paths"] or [""]),
            row["complete"],
            Names.of(row).editable(),
            names_as_read(row),
            is_here=row["experiment"] == experiment.pk,
            in_trash=row["trash_entry"] is not None,
        )
        for row in rows.values(
            "id", "upload", "experiment", "trash_entry", "tool", "paths", "complete", *COLUMNS
        )
        if among or row["experiment"] == experiment.pk or row["as_read"]["experiment"] == experiment.slug
    ]


def plan_regrouping(regrouping: Regrouping) -> RegroupingPlan:
    plan = RegroupingPlan(regrouping.experiment, stored_runs(regrouping.experiment))
    if regrouping.action == Action.PATTERN:
        _plan_pattern(plan, regrouping.pattern)
    else:
        _check(regrouping, [run for run in plan.runs if run.is_seen])
        _plan_renaming(plan, regrouping)
    return plan


def _check(regrouping: Regrouping, runs: Sequence[RunToRegroup]) -> None:
    if regrouping.action == Action.RENAME_VARIANT:
        if not any(run.shown.variant == regrouping.variant for run in runs):
            raise InvalidRegrouping("variant", f"No run has the variant {quoted(regrouping.variant)}.")
    elif not any(regrouping.label in run.shown.labels for run in runs):
        raise InvalidRegrouping("label", f"No run has the label {quoted(regrouping.label)}.")
    elif clash := next((run for run in runs if clashes(regrouping, run.shown)), None):
        raise InvalidRegrouping(
            "name", f"Run {clash.pk} already has a label {quoted(regrouping.name)}, which would be lost."
        )


def _by_upload(runs: Sequence[RunToRegroup], *columns: str) -> Iterator[tuple[Upload, list[RunToRegroup]]]:
    groups = defaultdict(list)
    for run in runs:
        groups[run.upload_id].append(run)
    for some in batches(list(groups)):
        for upload in Upload.objects.filter(pk__in=some).only("fields", *columns).order_by("id"):
            yield upload, groups[upload.pk]


def _plan_renaming(plan: RegroupingPlan, regrouping: Regrouping) -> None:
    if regrouping.action == Action.SWAP:
        plan.swapped = regrouping.label, regrouping.name
        plan.unmatched = [
            run for run in plan.runs if run.is_seen and not run.shown.labels.get(regrouping.label)
        ]
    for upload, runs in _by_upload(plan.runs):
        read = [(run.source, run.as_read) for run in runs]
        if regrouping.label:  # under its new key, a label could no longer be told to be from the path
            read = with_path_labels(read, read_options(upload.fields))
        for run, (_, before) in zip(runs, read, strict=True):
            after = renamed(regrouping, before)
            plan.add(run, renamed(regrouping, run.shown), run.as_read if after == before else after)


def _plan_pattern(plan: RegroupingPlan, pattern: str) -> None:
    replaced: dict[str, set[str]] = defaultdict(set)
    for upload, runs in _by_upload(plan.runs, "entries"):
        options = read_options(upload.fields)
        read = [*((run.source, run.as_read) for run in runs), *_files_stored_before(upload, runs)]
        for run, matched in zip(runs, by_pattern(pattern, read, options, ReadOptions()), strict=False):
            if matched is None:
                plan.unmatched += [run] if run.is_seen else []
                continue
            for name in REPLACEABLE:
                replaced[name].add(getattr(options, name) or "")
            origin = with_archive(matched.names.origin, run.as_read.origin, run.source.paths[0])
            after = replace(matched.names, origin=origin)
            if upload.fields.get("batch"):
                after = replace(after, batch=run.as_read.batch)
            change = difference(run.as_read.editable(), after.editable())
            unedited = {key: values for key, values in change.items() if fits(run.shown, {key: values})}
            shown = changed(run.shown, unedited)
            plan.add(run, shown, after)
            if run.is_seen:
                plan.edited += [run] if any(shown.get(key) != after.get(key) for key in change) else []
                plan.warnings += matched.warnings
    plan.replaced_fields = {name: sorted(values - {""}) for name, values in replaced.items()}


def _files_stored_before(upload: Upload, runs: Sequence[RunToRegroup]) -> list[Read]:
    """Returns the upload's files that were stored before, since the names of its own runs depend on them."""
    paths = {run.source.paths[0] for run in runs}
    tools = {entry["path"]: entry["tool"] for entry in upload.entries if entry["path"] not in paths}
    return [(RunSource(tool, [path]), Names("", path_labels=[])) for path, tool in tools.items()]


def plan_undoing(regrouping: Regrouping) -> RegroupingPlan:
    """Returns the plan that reverses a regrouping.

    A run whose changed names have been edited since keeps them all: half of a swap would lose one.
    """
    experiment = regrouping.experiment
    plan = RegroupingPlan(experiment, stored_runs(experiment, Q(pk__in=regrouping.changes.values("run"))))
    if regrouping.action == Action.SWAP:
        plan.swapped = regrouping.name, regrouping.label
    runs = {run.pk: run for run in plan.runs}
    for run_id, *made in regrouping.changes.values_list("run", "shown", "as_read"):
        if run := runs.get(run_id):
            shown, as_read = map(reversed_change, made)
            if not (run.is_here and fits(run.shown, shown)):
                plan.edited += [run] if run.is_seen else []
                shown = {}
            plan.changes[run_id] = RunChange(run_id, shown, as_read)
    return plan
