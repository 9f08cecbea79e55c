"""What an uploader is told about the runs of an upload, beyond what their files hold."""

from collections.abc import Sequence

from apps.analysis import quantities as say
from apps.runs.importing.known import parts_of
from apps.runs.importing.matching import Match
from apps.runs.models import Run
from apps.runs.origins import PLACE, mixed_origins, pooling_sentence

LISTED_FILES = 10


def add_warnings(matches: Sequence[Match], slug: str) -> list[str]:
    """Gives the matches their own warnings, and returns those about the upload as a whole."""
    return [*_left_out(matches), *_copies(matches), *_pooled(matches, slug)]


def _left_out(matches: Sequence[Match]) -> list[str]:
    originals = {
        match.draft.path: f"run {match.run.run_id} ({match.run.path})" if match.run.run_id else match.run.path
        for match in matches
        if not (match.is_new or match.is_continued)
        and (not match.run.run_id or parts_of(match.run.path)[-1] != parts_of(match.draft.path)[-1])
    }
    said = [
        f"{path} holds a copy of {original}, which is stored once." for path, original in originals.items()
    ]
    more = len(said) - LISTED_FILES
    return said[:LISTED_FILES] + ([f"So do {say.counted(more, 'more file')}."] if more > 0 else [])


def _copies(matches: Sequence[Match]) -> list[str]:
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


def _pooled(matches: Sequence[Match], slug: str) -> list[str]:
    fresh = [match for match in matches if match.is_new and match.draft.values["origin"] is not None]
    stored = Run.objects.filter(experiment__slug=slug, excluded=None, origin__isnull=False)
    own = {match.draft.values["origin"] for match in fresh}
    if not own or not stored.exclude(origin__in=own if len(own) == 1 else ()).exists():
        return []
    runs = [*(match.draft.values for match in fresh), *stored.values("origin", *PLACE)]
    mixed = mixed_origins(runs)[: len(fresh)]
    for match, origins in zip(fresh, mixed, strict=True):
        if others := [
            origin or "another upload" for origin in origins if origin != match.draft.values["origin"]
        ]:
            match.warnings.append(f"On upload it became a repeat of a run from {others[0]}.")
    return pooling_sentence(mixed)
