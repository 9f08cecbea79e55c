"""Formats metrics' values and clocks' offsets for sentences."""

from collections.abc import Mapping, Sequence
from typing import Any

from apps.analysis.causes.model import Movement
from apps.analysis.quantities import number
from apps.collectors.catalogue import describe_metric
from apps.formats.sizes import size_text

MAX_MOVED_METRICS = 3
BASES = {
    "stated": "Placed by its times.",
    "zone": "Its times have no time zone. The only zone in which they overlap the run is used.",
    "fitted": "Placed where its activity best matches the throughput.",
    "shared": "Placed by the times or the metrics that it shares with other telemetry of its host.",
    "assumed": "Its place in time is only assumed.",
    "unknown": "Its place in time is not known, so it is not used.",
    "user": "Placed by you.",
}


def amount(value: float, unit: str) -> str:
    """Returns a value with its unit, such as "1.5 MiB/s"."""
    if unit.startswith("bytes"):
        return size_text(value) + unit.removeprefix("bytes")
    return (
        ("-" if value < 0 else "")
        + number(abs(value))
        + {"": "", "%": "%", "1/s": "/s"}.get(unit, f" {unit}")
    )


def movement(moved: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a moved metric with its title, and its usual and changed values as text."""
    metric = describe_metric(moved["metric"])
    amounts = {name: amount(moved[name], metric.unit) for name in ("usual", "during")}
    return {**moved, **amounts, "title": metric.title}


def moved_sentence(moved: Sequence[Movement]) -> str:
    """Returns a sentence on the metrics that moved most, without those that merely follow the throughput."""
    own = [one for one in moved if not one.follows_throughput and not one.before][:MAX_MOVED_METRICS]
    if not own:
        return ""
    moves = (movement(vars(one)) | {"way": "rose" if one.during > one.usual else "fell"} for one in own)
    return (
        "It shows: "
        + "; ".join("{title} {way} from {usual} to {during}".format(**one) for one in moves)
        + "."
    )


def place_of(thing: Mapping[str, Any]) -> str:
    """Returns "host, instance" for a cause, a chart, a movement or a recording."""
    return ", ".join(filter(None, [thing["host"], thing["instance"]]))


def clock_sentence(clock: Mapping[str, Any]) -> str:
    suggested_s = clock["suggested_offset_s"]
    suggestion = (
        "" if suggested_s is None else f" It follows the throughput at an offset of {suggested_s:+g} s."
    )
    hourly_s = 3600 * clock.get("drift", 0)
    drift = f" It loses {number(abs(hourly_s), 2)} s an hour, which is allowed for."
    return BASES[clock["basis"]] + (drift if hourly_s else "") + suggestion
