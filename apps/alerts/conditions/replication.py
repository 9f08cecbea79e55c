"""A replica that has stopped, or lags."""

import time
from collections.abc import Collection

import numpy as np
from django.urls import reverse

from apps.alerts.conditions.metric import SLACK_INTERVALS, has_lasted
from apps.alerts.conditions.model import (
    Condition,
    Firing,
    Healthy,
    Observations,
    hosts_of,
    lasting,
    server_name,
)
from apps.alerts.models import Rule
from apps.analysis import quantities
from apps.telemetry.latest import current_values, read_streams
from apps.telemetry.models import Source
from apps.telemetry.replication import ReplicationChannel, channels_of, running_metrics
from apps.telemetry.series import Query, host_series, recent_samples


def observe(rule: Rule, firing: Collection[str]) -> Observations:
    outcomes: dict[str, Firing | Healthy | None] = {}
    for stream in read_streams().filter(slow=False):
        source, names = stream.source, running_metrics(stream.names)
        if not names or not rule.covers(source.host):
            continue
        values = current_values(stream)
        channels = {channel.metric("running"): channel for channel in channels_of(values)}
        for name in names:
            key = f"{source.host_id}/{source.instance or ''}/{name}"
            is_primary = values.get(f"{name.partition('.')[0]}.replication.is_replica") == 0
            if name in channels and channels[name].is_running is not None:
                outcomes[key] = _judge(rule, source, channels[name], key in firing)
            elif is_primary or (channels and name not in channels):
                outcomes[key] = Healthy("It no longer replicates from that source.")
            elif values and key in firing and not _was_read_lately(source, name):
                outcomes.setdefault(key, Healthy("Its state is no longer reported."))
            else:
                outcomes.setdefault(key, None)
    yield from outcomes.items()


def _was_read_lately(source: Source, metric: str) -> bool:
    samples = recent_samples(source.host, metric, SLACK_INTERVALS * source.interval_s + 60, source.instance)
    return any(value is not None for _, value in samples)


def _judge(
    rule: Rule, source: Source, channel: ReplicationChannel, is_firing: bool
) -> Firing | Healthy | None:
    if channel.is_running and (rule.above is None or (channel.lag_s or 0) <= rule.above):
        return Healthy(channel.sentence)
    if not is_firing and rule.duration_s and not _has_lasted(rule, source, channel):
        return None
    host = source.host.name
    return Firing(server_name(source), channel.sentence, reverse("host", args=[host]), (host,))


def _has_lasted(rule: Rule, source: Source, channel: ReplicationChannel) -> bool:
    """Returns whether the replica has been stopped or lagging for the rule's duration.

    The two count together, since a replica goes from one to the other.
    """
    now_s, span_s = time.time(), rule.duration_s + SLACK_INTERVALS * source.interval_s + 60
    metrics = [channel.metric("running"), channel.metric("lag_s")]
    found = host_series(source.host, Query(metrics, now_s - span_s, now_s, source.instance))
    running, lag_s = (found.series[metric] for metric in metrics)
    is_bad = (running == 0) | (lag_s > (np.inf if rule.above is None else rule.above))
    known = ~np.isnan(running)
    samples = list(zip(found.t[known].tolist(), is_bad[known].tolist(), strict=True))
    return has_lasted(samples, rule.duration_s, source.interval_s)


def describe(rule: Rule) -> str:
    lag = "" if rule.above is None else f" or over {quantities.duration(rule.above)} behind"
    return f"A replica is stopped{lag}{lasting(rule)}, on {hosts_of(rule)}"


CONDITION = Condition(
    observe,
    describe,
    fields=("above", "duration_s", "host", "tag"),
    nothing_to_watch="No host that this rule covers is a replica.",
    keeps_detail_current=True,
)
