"""Lists what deleting runs or an experiment removes and leaves, for the user to confirm."""

from collections import Counter
from collections.abc import Iterable, Sequence

from django.db.models import QuerySet

from apps.analysis.quantities import counted
from apps.formats.ordering import natural_key
from apps.runs.models import TRASH_KEPT, Experiment, Run, TrashEntry
from apps.web.consequences import Consequences

LISTED_VARIANTS = 5
LISTED_LINES = 20
RESTORABLE = f"What goes to the trash can be restored for {TRASH_KEPT.days} days"
# What the apps above this one attach to an experiment, by the name of the relation.
RELATED_OBJECTS = {
    "written_notes": ("note", {}),
    "saved_views": ("saved view", {}),
    "share_links": ("share link", {"revoked_at": None}),
    "change_points": ("change point", {}),
    "expiry_rules": ("expiry rule", {}),
}


def by_variant(variants: Iterable[str]) -> str:
    """Counts runs by their variants, as "3 runs of galera" or "5 runs: 3 of galera, 2 of ndb"."""
    counts = Counter(variants)
    runs, names = counted(counts.total(), "run"), sorted(counts, key=natural_key)
    if len(names) < 2:
        return " of ".join([runs, *names])
    parts = [f"{counts[name]:,} of {name}" for name in names[:LISTED_VARIANTS]]
    others = len(names) - len(parts)
    return f"{runs}: {', '.join(parts)}" + (f" and {counted(others, 'more variant')}" if others else "")


def of_trashing_runs(experiment: Experiment, runs: QuerySet[Run]) -> Consequences:
    chosen = list(runs.only("name", "variant", "workload", "concurrency", "tool").order_by("id"))
    left = list(experiment.runs.exclude(pk__in=runs).values_list("variant", flat=True))
    ended = sorted({run.variant for run in chosen} - set(left), key=natural_key)
    lines = [", ".join(filter(None, [f"Run {run.pk}: {run}", run.workload])) for run in chosen]
    return Consequences(
        question=f"Move {counted(len(chosen), 'run')} to the trash?",
        goes=[*_listed([f"All of the variant {one}" for one in ended], "variant"), *_listed(lines, "run")],
        stays=[by_variant(left) if left else f"The experiment {experiment}, with no runs", RESTORABLE],
    )


def of_trashing_experiment(experiment: Experiment) -> Consequences:
    variants = list(experiment.runs.values_list("variant", flat=True))
    counts = {
        noun: getattr(experiment, relation).filter(**conditions).count()
        for relation, (noun, conditions) in RELATED_OBJECTS.items()
    }
    return Consequences(
        question=f"Move the experiment {experiment} to the trash?",
        goes=[
            by_variant(variants) if variants else "The experiment, which has no runs",
            *(counted(count, noun) for noun, count in counts.items() if count),
        ],
        stays=[RESTORABLE, f"A later upload to {experiment.slug} starts a new experiment"],
    )


def of_emptying(chosen: Sequence[TrashEntry], every: Sequence[TrashEntry]) -> Consequences:
    experiments = {entry.experiment_id for entry in chosen if entry.whole_experiment}
    ids = {entry.pk for entry in chosen}
    going = [entry for entry in every if entry.pk in ids or entry.experiment_id in experiments]
    others = len(every) - len(going)
    runs = counted(sum(entry.run_count for entry in going), "run")
    return Consequences(
        question=f"Delete {runs} for good, raw files included? This cannot be undone.",
        goes=_listed([f"{entry.slug}: {entry}" for entry in going], "item"),
        stays=["Everything outside the trash"]
        + ([f"{counted(others, 'other item')} in the trash"] if others else []),
    )


def _listed(lines: Sequence[str], noun: str) -> list[str]:
    more = len(lines) - LISTED_LINES
    return [*lines[:LISTED_LINES], *([f"And {counted(more, f'more {noun}')}"] if more > 0 else [])]
