"""Where a run belongs: the experiment and the names that a user may change."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from apps.runs.models import Run

# Those of its fields that are columns of Run under the same name.
PLACEMENT = ("variant", "workload", "concurrency", "labels", "hosts", "batch", "started_at")


@dataclass(frozen=True, slots=True)
class RunPlacement:
    experiment: str  # its slug
    variant: str
    workload: str | None
    concurrency: int | None
    labels: Mapping[str, str]
    hosts: list[str]
    batch: str | None
    started_at: datetime | None  # in UTC: a local time in a repeated hour equals no time of another zone

    def __hash__(self) -> int:
        labels = frozenset(self.labels.items())
        return hash((self.variant, self.workload, self.concurrency, labels, self.batch, self.started_at))

    @classmethod
    def of_columns(cls, experiment: str, columns: Mapping[str, Any]) -> "RunPlacement":
        return cls(experiment, **{name: columns[name] for name in PLACEMENT})

    @classmethod
    def of_run(cls, run: Run) -> "RunPlacement":
        """Where the run is now, after users' edits."""
        return cls.of_columns(run.experiment.slug, vars(run))

    @classmethod
    def of_json(cls, as_read: Mapping[str, Any]) -> "RunPlacement":
        """Reads `Run.as_read`."""
        started_at = as_read["started_at"] and datetime.fromisoformat(as_read["started_at"])
        return cls.of_columns(as_read["experiment"], {**as_read, "started_at": started_at})

    def columns(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in PLACEMENT} | {"labels": dict(self.labels)}

    def as_json(self) -> dict[str, Any]:
        """Returns the value of `Run.as_read`."""
        started_at = self.started_at and self.started_at.isoformat()
        return self.columns() | {"experiment": self.experiment, "started_at": started_at}

    @property
    def own_name(self) -> str:
        """The variant without its folders, which depend on the files that came with it."""
        return self.variant.rpartition("/")[2]
