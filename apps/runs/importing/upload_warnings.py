"""Writes the warnings about an upload's runs: copies, parts of stored runs, and doubtful repeats."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence

from apps.analysis.quantities import counted
from apps.formats.configuration.repeats import differing_sentence, differing_settings
from apps.formats.disclosure.audience import Audience
from apps.formats.disclosure.screen import Screen
from apps.formats.names.label_kinds import is_setting
from apps.runs.importing.drafts import RunDraft
from apps.runs.importing.equal_rows import is_row
from apps.runs.importing.known import parts_of
from apps.runs.importing.matching import DraftMatch
from apps.runs.models import Run
from apps.runs.origins import PLACE, UNNAMED, RunOrigin, mixed_origins, pooling_sentence

LISTED_FILES = 10


def add_warnings(
    matches: Sequence[DraftMatch], slug: str, configurations: Mapping[str, Mapping[str, str]]
) -> list[str]:
    """Gives the matches their own warnings, and returns those about the upload as a whole."""
    return [
        *_left_out(matches),
        *_earlier_parts(matches),
        *_stored_rows(matches),
        *_copies(matches),
        *_pooled(matches, slug),
        *_differing_repeats(matches, configurations),
    ]


def _left_out(matches: Sequence[DraftMatch]) -> list[str]:
    originals = {
        match.draft.path: f"run {match.run.run_id} ({match.run.path})" if match.run.run_id else match.run.path
        for match in matches
        if not (match.is_new or match.is_continued or match.is_earlier_part)
        and (not match.run.run_id or parts_of(match.run.path)[-1] != parts_of(match.draft.path)[-1])
    }
    warnings = [
        f"{path} holds a copy of {original}, which is stored once." for path, original in originals.items()
    ]
    return _first_few(warnings)


def _earlier_parts(matches: Sequence[DraftMatch]) -> list[str]:
    return _first_few(
        [
            f"{match.draft.path} holds an earlier part of run {match.run.run_id}, which stays as it is."
            for match in matches
            if match.is_earlier_part
        ]
        + [
            f"Run {part.run_id} ({part.path}) is a part of run {match.run.run_id}, and goes to the trash."
            for match in matches
            for part in match.absorbed
        ]
    )


def _stored_rows(matches: Sequence[DraftMatch]) -> list[str]:
    """Returns a warning for each changed table that has rows which were stored before."""
    rows = [match for match in matches if is_row(match.draft)]
    changed = {match.draft.path for match in rows if match.is_new or match.is_continued}
    stored = Counter(match.draft.path for match in rows if match.run.run_id and not match.is_new)
    widened = {match.draft.path for match in rows if match.is_continued}
    return _first_few(
        [
            f"{path} holds {counted(count, 'row')} stored before"
            f"{' with fewer columns' if path in widened else ''}. Each counts once."
            for path, count in stored.items()
            if path in changed
        ]
    )


def _first_few(warnings: list[str]) -> list[str]:
    more = len(warnings) - LISTED_FILES
    return warnings[:LISTED_FILES] + (
        [f"The same goes for {counted(more, 'more file')}."] if more > 0 else []
    )


def _copies(matches: Sequence[DraftMatch]) -> list[str]:
    count = 0
    for match in matches:
        if original := match.original:
            count += 1
            name = f"run {original.run_id}" if original.run_id else original.path
            match.warnings.append(f"This is a copy of {name}. On one side of a comparison, they count once.")
    if not count:
        return []
    what = "1 run is a copy of another" if count == 1 else f"{count:,} runs are copies of others"
    return [f"{what} in the experiment. A copy does not count as a repeat."]


def _pooled(matches: Sequence[DraftMatch], slug: str) -> list[str]:
    fresh = [match for match in matches if match.is_new and match.draft.origin is not None]
    stored = Run.objects.filter(experiment__slug=slug, excluded=None, origin__isnull=False)
    own = {match.draft.origin for match in fresh}
    if not own or not stored.exclude(origin__in=own if len(own) == 1 else ()).exists():
        return []
    mixed = _mixed(
        [RunOrigin.of(match.draft.origin, match.draft.placement) for match in fresh],
        [RunOrigin.of(row.origin, row) for row in stored.values_list("origin", *PLACE, named=True)],
    )
    for match, origins in zip(fresh, mixed, strict=True):
        if others := [origin or UNNAMED for origin in origins if origin != match.draft.origin]:
            match.warnings.append(f"On upload it became a repeat of a run from {others[0]}.")
    return pooling_sentence(mixed)


def _mixed(fresh: Sequence[RunOrigin], stored: Sequence[RunOrigin]) -> list[list[str]]:
    """Returns, for each new run, the origins that it is pooled with, including its own; or an empty list."""
    # By the archive or top folder alone, since a nightly archive may have a dated folder inside.
    batches: dict[Hashable, dict[str, set[str | None]]] = defaultdict(lambda: defaultdict(set))
    for run in stored:
        batches[run.names][run.top].add(run.batch)
    mixed = []
    for run, in_batch in zip(fresh, mixed_origins([*fresh, *stored]), strict=False):
        top, earlier = run.top, batches[run.names]
        if top in earlier:
            # It has been said once, and the unnamed upload may well have been the same archive.
            mixed.append([] if top and set(in_batch) == {"", run.origin} else in_batch)
        else:
            # Unnamed uploads in several batches are a series of repeats, which this one carries on.
            others = [origin for origin, own in earlier.items() if origin or len(own) == 1]
            mixed.append(in_batch or ([top, *others] if others else []))
    return mixed


def _differing_repeats(
    matches: Sequence[DraftMatch], configurations: Mapping[str, Mapping[str, str]]
) -> list[str]:
    """Returns a warning if repeats differ in their settings. `configurations` has those of each file."""
    cells: dict[Hashable, dict[str, RunDraft]] = defaultdict(dict)
    for match in matches:
        run = match.draft.parsed
        if run.configuration_paths and not run.error:
            cells[_cell(match)].setdefault(match.run.identity, match.draft)  # a copy is no repeat
    screen = Screen(Audience.VIEWER)  # who may read an upload's warnings too
    names, flagged = set(), []
    known: dict[Hashable, dict[str, str]] = {}
    for drafts in cells.values():
        files = frozenset(draft.parsed.configuration_paths for draft in drafts.values())
        if len(files) > 1 and files not in known:
            known[files] = differing_settings(
                {name: value for path in paths for name, value in configurations[path].items()}
                for paths in files
            )
        if settings := known.get(files):
            names |= {screen.name(*pair) for pair in settings.items()}
            flagged.append(next(iter(drafts.values())))
    if not flagged:
        return []
    return [differing_sentence(names, len(flagged), f"the cell of {flagged[0].path}")]


def _cell(match: DraftMatch) -> Hashable:
    """Returns a key that is equal for runs that differ only in batch, start, hosts or repeat number."""
    run, placement = match.draft.parsed, match.draft.placement if match.is_new else match.run.placement
    stated = (
        frozenset(pair for pair in own.items() if is_setting(*pair))
        for own in (placement.labels, run.options)
    )
    names = placement.experiment, placement.variant, placement.workload, placement.concurrency
    return *names, run.tool, run.throughput_unit, run.target_rate, placement.labels.get("commit"), *stated
