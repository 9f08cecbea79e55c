"""Describes a server's replication role and state from its metrics."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from apps.analysis import quantities
from apps.formats.ordering import natural_key
from apps.hosts.models import Host
from apps.telemetry.latest import current_values, read_streams

ENGINES = ("mysql", "pg")
RUNNING = re.compile(r"(?:mysql|pg)\.replication\.running(?::.+)?")
CHANNEL_METRIC = re.compile(
    r"(mysql|pg)\.replication\.(running|receiving|applying|lag_s|error_code)(?::(.+))?"
)


@dataclass(frozen=True)
class ReplicationChannel:
    """A replica's link to one source."""

    engine: str
    name: str  # empty for the default channel
    metrics: Mapping[str, float]

    def metric(self, quantity: str) -> str:
        return f"{self.engine}.replication.{quantity}{self.name and f':{self.name}'}"

    @property
    def is_running(self) -> bool | None:
        return bool(self.metrics["running"]) if "running" in self.metrics else None

    @property
    def lag_s(self) -> float | None:
        return self.metrics.get("lag_s")

    @property
    def state(self) -> str:
        if self.is_running is not False:
            return "running" if self.is_running else "in an unknown state"
        idle = [part for part in ("receiving", "applying") if self.metrics.get(part) == 0]
        error = f" (error {code:.0f})" if (code := self.metrics.get("error_code")) else ""
        return (f"not {idle[0]}" if len(idle) == 1 else "stopped") + error

    @property
    def summary(self) -> str:
        return self.state if self.lag_s is None else f"{self.state}, {quantities.duration(self.lag_s)} behind"

    @property
    def sentence(self) -> str:
        return f"Replication{self.name and f' on the channel {self.name}'} is {self.summary}."


@dataclass(frozen=True)
class Replication:
    instance: str | None
    is_replica: bool
    replicas: int
    channels: list[ReplicationChannel]

    @property
    def role(self) -> str:
        served = quantities.counted(self.replicas, "replica")
        if not self.is_replica:
            return f"primary of {served}"
        return f"replica, and source of {served}" if self.replicas else "replica"

    @property
    def is_broken(self) -> bool:
        return any(channel.is_running is False for channel in self.channels)


def running_metrics(names: Iterable[str]) -> list[str]:
    return [name for name in names if ".replication." in name and RUNNING.fullmatch(name)]


def channels_of(values: Mapping[str, float]) -> list[ReplicationChannel]:
    metrics: dict[tuple[str, str], dict[str, float]] = {}
    for name, value in values.items():
        if ".replication." in name and (found := CHANNEL_METRIC.fullmatch(name)):
            metrics.setdefault((found[1], found[3] or ""), {})[found[2]] = value
    return [ReplicationChannel(engine, name, metrics[engine, name]) for engine, name in sorted(metrics)]


def replication_of(host: Host) -> list[Replication]:
    """Returns the latest state of each of the host's servers that is a replica or has one."""
    found = {}
    for stream in read_streams().filter(source__host=host, slow=False):
        values, instance = current_values(stream), stream.source.instance
        is_replica, replicas = (
            sum(values.get(f"{engine}.replication.{quantity}", 0) for engine in ENGINES)
            for quantity in ("is_replica", "replicas")
        )
        if is_replica or replicas:
            found[instance or ""] = Replication(
                instance, bool(is_replica), int(replicas), channels_of(values)
            )
    return [found[instance] for instance in sorted(found, key=natural_key)]
