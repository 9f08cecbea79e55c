"""A metric that stays beyond a limit."""

from collections.abc import Collection, Sequence

from django.urls import reverse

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
from apps.collectors.catalogue import describe_metric, split_name
from apps.telemetry.latest import current_values, read_streams
from apps.telemetry.models import Stream
from apps.telemetry.series import recent_samples
from apps.telemetry.templatetags.readings import in_unit

# A few missed polls do not restart the clock, but two samples around an outage prove nothing.
MIN_COVERAGE = 0.5
SLACK_INTERVALS = 3


def observe(rule: Rule, firing: Collection[str]) -> Observations:
    readers: dict[str, tuple[Stream, str, float | None]] = {}
    for stream in read_streams():
        source = stream.source
        names = [name for name in stream.names if rule.metric in (name, split_name(name)[0])]
        values = current_values(stream) if names and rule.covers(source.host) else None
        for name in names if values is not None else ():
            key = f"{source.host_id}/{source.instance or ''}/{name}"
            # Of two sources that read the same thing, the fresher one that works is used.
            if values or key not in readers:
                readers[key] = (stream, name, (values or {}).get(name))
    for key, (stream, name, value) in readers.items():
        yield key, _judge(rule, stream, name, value, key in firing)


def _judge(
    rule: Rule, stream: Stream, name: str, value: float | None, is_firing: bool
) -> Firing | Healthy | None:
    source, metric = stream.source, describe_metric(name)
    interval_s = (stream.slow and source.slow_interval_s) or source.interval_s

    def history(span_s: float) -> list[tuple[float, float]]:
        samples = recent_samples(
            source.host, name, span_s + SLACK_INTERVALS * interval_s + 60, source.instance
        )
        return [(t, sample) for t, sample in samples if sample is not None]

    if value is None:
        is_gone = is_firing and current_values(stream) and not history(0)
        return Healthy(f"{metric.title} is no longer reported.") if is_gone else None
    now = f"{metric.title} is {in_unit(value, metric.unit).strip()}"
    if not _is_beyond(rule, value):
        return Healthy(f"{now}.")
    if is_firing:
        return None
    if rule.duration_s:
        beyond = [(t, _is_beyond(rule, sample)) for t, sample in history(rule.duration_s)]
        if not has_lasted(beyond, rule.duration_s, interval_s):
            return None
    detail = (
        f"{now}, and has been {_limits(rule)}{lasting(rule)}."
        if rule.duration_s
        else f"{now}, {_limits(rule)}."
    )
    return Firing(server_name(source), detail, reverse("host", args=[source.host.name]), (source.host.name,))


def has_lasted(samples: Sequence[tuple[float, bool]], duration_s: float, interval_s: float) -> bool:
    """Returns whether the samples, oldest first, have been bad for the last `duration_s`."""
    for count, (t, is_bad) in enumerate(reversed(samples), 1):
        if not is_bad:
            break
        if samples[-1][0] - t >= duration_s:
            return count >= MIN_COVERAGE * duration_s / interval_s
    return False


def _is_beyond(rule: Rule, value: float) -> bool:
    return (rule.above is not None and value > rule.above) or (rule.below is not None and value < rule.below)


def _limits(rule: Rule) -> str:
    unit = describe_metric(rule.metric or "").unit
    limits = {"above": rule.above, "below": rule.below}
    return " or ".join(
        f"{side} {in_unit(limit, unit).strip()}" for side, limit in limits.items() if limit is not None
    )


CONDITION = Condition(
    observe,
    describe=lambda rule: f"{rule.metric} {_limits(rule)}{lasting(rule)}, on {hosts_of(rule)}",
    fields=("metric", "above", "below", "duration_s", "host", "tag"),
    nothing_to_watch="No host that this rule covers reports the metric.",
)
