"""Loads what the runs of a study used, once in a request."""

from collections.abc import Iterable, Sequence
from typing import Any

import orjson
from django.db.models import TextField
from django.db.models.functions import Cast

from apps.collectors.catalogue import TITLES
from apps.comparisons.study.measures import THROUGHPUT, is_rate_limited, measure_of
from apps.comparisons.study.results import StudyRun
from apps.comparisons.study.study import Study
from apps.formats.disclosure.audience import Audience
from apps.formats.tables.units import period_s
from apps.reasons.usage import SideUsage
from apps.recordings.costs import CPU
from apps.runs.importing.known import IDS_PER_QUERY
from apps.runs.models import Run
from apps.runs.storage.transactions import batches

# A side's latest runs in a cell stand for it.
MAX_REPEATS = 8
# For a run without intervals, whose mean includes its start.
NEAR_ITS_RATE = 0.9


class Usages:
    def __init__(self, study: Study) -> None:
        # Other names are those of tables and disks, or the uploader's own.
        self._only_known = study.screen.audience is Audience.LINK
        self._profiles: dict[int, dict[str, Any]] = {}
        self._usages: dict[tuple[int, ...], SideUsage | None] = {}

    @classmethod
    def of(cls, study: Study) -> "Usages":
        found: Usages = study.memo.setdefault(cls, cls(study))
        return found

    def load(self, groups: Iterable[Sequence[StudyRun]]) -> None:
        absent = {run.pk for runs in groups for run in runs[-MAX_REPEATS:]} - self._profiles.keys()
        for some in batches(list(absent), IDS_PER_QUERY):
            rows = Run.objects.filter(pk__in=some).values_list("id", Cast("profile", TextField()))
            self._profiles |= {pk: {} for pk in some} | {pk: orjson.loads(text) for pk, text in rows}

    def profile(self, run: StudyRun) -> dict[str, Any]:
        self.load([[run]])
        return self._profiles[run.pk]

    def usage(self, runs: Sequence[StudyRun]) -> SideUsage | None:
        """Returns the mean usage of the latest of these runs, or None if they have no throughput."""
        runs = runs[-MAX_REPEATS:]
        if (key := tuple(run.pk for run in runs)) not in self._usages:
            self.load([runs])
            repeats = list(filter(None, map(self._of_run, runs)))
            self._usages[key] = SideUsage.of(repeats) if repeats else None
        return self._usages[key]

    def _of_run(self, run: StudyRun) -> SideUsage | None:
        if not (rate := measure_of(run, THROUGHPUT)) or rate.value <= 0:
            return None
        profile, stability, unit_s = self.profile(run), run.stability or {}, period_s(run.throughput_unit)
        means = profile.get("means", {})
        between_stalls = profile.get("between_stalls")
        return SideUsage(
            rate.value / unit_s,
            run.concurrency,
            {name: mean for name, mean in means.items() if name in TITLES} if self._only_known else means,
            between_stalls and between_stalls / unit_s,
            stability.get("stalled_share", 0.0),
            profile.get("stall_cause"),
            profile.get("client_is_busiest", False),
            _keeps_its_rate(run, rate.value),
            frozenset(run.hosts),
            cpu.value if (cpu := measure_of(run, CPU)) and cpu.unit == "ms" else None,
            run.latency_ms.get("avg", 0) / 1000 or None,
            profile.get("watched_hosts", 0),
        )


def _keeps_its_rate(run: StudyRun, throughput: float) -> bool:
    if (is_met := (run.stability or {}).get("rate_met")) is None:
        is_met = throughput >= NEAR_ITS_RATE * (run.target_rate or 0)
    return is_rate_limited(run) and is_met
