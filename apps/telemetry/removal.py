"""Lists what the removal of a source, or of a host's sources, would delete."""

from datetime import datetime

from django.db.models import Max, Min
from django.utils import timezone
from rest_framework import viewsets

from apps.accounts.models import Role
from apps.analysis.quantities import counted
from apps.hosts.models import Host
from apps.telemetry.models import Chunk, RecentSample, Source
from apps.web.consequences import named
from apps.web.removal import Goes, Lines, PreviewsRemoval, Stays, describes_removal_of


class SourceRemovalViewSet(PreviewsRemoval, viewsets.GenericViewSet):
    queryset = Source.objects.select_related("host")
    write_role = Role.OPERATOR

    def removal_question(self, source: Source) -> str:
        return f"Remove the source {source.display_url} of {source.host} for good?"

    def removal_lines(self, source: Source) -> Lines:
        yield from _source_lines(source)
        if others := source.host.sources.exclude(pk=source.pk).order_by("id"):
            urls = named(other.display_url for other in others)
            yield Stays(f"The host {source.host}, with {counted(len(others), 'other source')}: {urls}")
        else:
            yield Stays(f"The host {source.host}, which will have no source")
        if not source.is_polled:
            yield Stays("The agent itself. Stop it first, or its next samples add the source again")


@describes_removal_of(Host)
def sources_of_host(host: Host) -> Lines:
    for source in host.sources.order_by("id"):
        yield from _source_lines(source)


def _source_lines(source: Source) -> Lines:
    held = [_samples(source)]
    if records := source.variable_sets.count():
        held.append(f"{counted(records, 'record')} of its server variables")
    yield Goes(f"The source {source.display_url}, with {named(held)}")


def _samples(source: Source) -> str:
    streams = source.streams.defer("latest")
    metrics = {name for stream in streams for name in stream.names}
    if not metrics:
        return "no samples"
    times_ms = [
        *Chunk.objects.filter(stream__in=streams).aggregate(Min("first_ms"), Max("last_ms")).values(),
        *RecentSample.objects.filter(stream__in=streams).aggregate(Min("t_ms"), Max("t_ms")).values(),
    ]
    zone = timezone.get_current_timezone()
    days = sorted(datetime.fromtimestamp(t_ms / 1000, zone).date() for t_ms in times_ms if t_ms is not None)
    span = f" from {days[0]} to {days[-1]}" if len(set(days)) > 1 else f" of {days[0]}" if days else ""
    return f"all its samples ({counted(len(metrics), 'metric')}{span})"
