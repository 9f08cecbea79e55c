"""/metrics: the present readings, and BenchHub's own health, in Prometheus's text format."""

from collections import Counter
from collections.abc import Iterator
from typing import get_args

from django.http import HttpResponse
from prometheus_client.core import CollectorRegistry, GaugeMetricFamily
from prometheus_client.exposition import generate_latest
from prometheus_client.registry import Collector
from rest_framework.request import Request
from rest_framework.views import APIView

from apps.accounts.models import Role
from apps.status.backlog import backlog
from apps.status.parts import parts
from apps.telemetry.health import State, health_of, live_leases, watched_sources
from apps.telemetry.latest import current_values, read_streams
from apps.telemetry.models import Source

# Prometheus keeps `instance` for the target that it scrapes.
SOURCE_LABELS = ["host", "source", "kind", "db_instance"]


class MetricsView(APIView):
    read_role = Role.VIEWER
    schema = None

    def get(self, request: Request) -> HttpResponse:
        registry = CollectorRegistry(auto_describe=False)
        registry.register(CurrentMetrics())
        return HttpResponse(
            generate_latest(registry), content_type="text/plain; version=0.0.4; charset=utf-8"
        )


class CurrentMetrics(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield _readings()
        yield from _sources()
        yield from _own_work()


def _labels(source: Source) -> list[str]:
    return [source.host.name, str(source.pk), source.kind, source.instance or ""]


def _readings() -> GaugeMetricFamily:
    family = GaugeMetricFamily("benchhub_reading", "The value read last.", labels=[*SOURCE_LABELS, "metric"])
    for stream in read_streams().defer("names"):
        labels = _labels(stream.source)
        for name, value in current_values(stream).items():
            family.add_metric([*labels, name], value)
    return family


def _sources() -> Iterator[GaugeMetricFamily]:
    up = GaugeMetricFamily("benchhub_source_up", "1 if the source is being read.", labels=SOURCE_LABELS)
    read_at = GaugeMetricFamily(
        "benchhub_source_last_sample_timestamp_seconds", "When it last answered.", labels=SOURCE_LABELS
    )
    states: Counter[str] = Counter()
    for source in watched_sources():
        health = health_of(source)
        states[health.state] += 1
        up.add_metric(_labels(source), health.state in ("ok", "warning"))
        if health.last_sample_at:
            read_at.add_metric(_labels(source), health.last_sample_at.timestamp())
    by_state = GaugeMetricFamily("benchhub_sources", "Sources in each state.", labels=["state"])
    for state in get_args(State):
        by_state.add_metric([state], states[state])
    yield from (up, read_at, by_state)


def _own_work() -> Iterator[GaugeMetricFamily]:
    stuck = GaugeMetricFamily("benchhub_part_stuck", "1 if it is stopped or stuck.", labels=["part"])
    for part in parts():
        stuck.add_metric([part.name], part.state == "stuck")
    yield stuck
    waiting = backlog()
    yield GaugeMetricFamily("benchhub_uploads_pending", "Uploads not yet imported.", waiting.uploads)
    yield GaugeMetricFamily(
        "benchhub_oldest_pending_upload_seconds", "How long it has waited.", waiting.oldest_upload_s
    )
    yield GaugeMetricFamily("benchhub_pollers", "Workers that are polling.", live_leases().count())
    yield GaugeMetricFamily(
        "benchhub_samples_uncompacted", "Samples not yet in a chunk.", waiting.uncompacted_samples
    )
