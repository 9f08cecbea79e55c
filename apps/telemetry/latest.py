"""Lists a host's metrics with their latest values."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.db.models import QuerySet

from apps.collectors.catalogue import describe_metric
from apps.hosts.models import Host
from apps.telemetry.health import is_current
from apps.telemetry.models import Stream
from apps.telemetry.store.tables import unpack


@dataclass(frozen=True)
class Latest:
    name: str
    instance: str | None
    title: str
    unit: str
    additive: bool
    source: int
    value: float | None  # null unless the source is working and its last sample has this metric
    t: float  # of that sample


def read_streams() -> QuerySet[Stream]:
    """Returns the streams that have a sample, the freshest last."""
    streams = Stream.objects.filter(latest_ms__isnull=False).select_related("source__host")
    return streams.defer("forecasts", "source__memory").order_by("latest_ms")


def current_values(stream: Stream) -> dict[str, float]:
    """Returns the stream's latest values, or none if they are stale or its source is failing."""
    return unpack(stream.latest) if is_current(stream) else {}


def latest_of(host: Host) -> list[Latest]:
    """Returns the latest value of each of the host's metrics. Of two sources of one, the fresher is used."""
    found: dict[tuple[str, str], Latest] = {}
    for latest in _entries(read_streams().filter(source__host=host)):
        key = (latest.name, latest.instance or "")
        if latest.value is not None or key not in found:
            found[key] = latest
    return [found[key] for key in sorted(found)]


def _entries(streams: Iterable[Stream]) -> Iterator[Latest]:
    for stream in streams:
        values, t = current_values(stream), (stream.latest_ms or 0) / 1000
        for name in stream.names:
            metric = describe_metric(name)
            described = (metric.title, metric.unit, metric.additive)
            yield Latest(name, stream.source.instance, *described, stream.source_id, values.get(name), t)
