"""Reads from telemetry whether a live run's hosts are ready, and their variables and hardware."""

import re
from collections import Counter
from collections.abc import Mapping

from django.db.models import QuerySet

from apps.hosts.models import hosts_by_name, hosts_named
from apps.live.models import LiveRun
from apps.telemetry.fast_polling import shortest_interval_s
from apps.telemetry.health import health_of, watched_sources
from apps.telemetry.models import Source, Stream, VariableSet
from apps.telemetry.store.tables import unpack

SIZES = ("cpu.count", "mem.MemTotal")


def _sources(live: LiveRun) -> QuerySet[Source]:
    return watched_sources().filter(host__in=hosts_named(live.hosts)).order_by("host__name", "id")


def _has_fresh_variables(source: Source, live: LiveRun) -> bool:
    return source.variables_read_at is not None and source.variables_read_at >= live.created_at


def is_ready(live: LiveRun) -> bool:
    """Returns whether every working source has a sample, and variables, from after the run was announced."""
    for source in _sources(live):
        health = health_of(source)
        if (
            not source.is_polled
            or health.state in ("failing", "silent")
            or shortest_interval_s(source.kind) > 1
        ):
            continue
        if health.last_sample_at is None or health.last_sample_at < live.created_at:
            return False
        never_gave_any = source.variables_read_at is None and source.slow_warnings
        if source.slow_interval_s and not never_gave_any and not _has_fresh_variables(source, live):
            return False
    return True


def host_warnings(live: LiveRun) -> list[str]:
    known = hosts_by_name(live.hosts)
    sources = list(_sources(live))
    watched = {source.host for source in sources}
    warnings = [
        f"There is no host {name}, so it has no telemetry." for name in live.hosts if name not in known
    ]
    warnings += [
        f"{name} has no source, so it has no telemetry."
        for name in sorted(known)
        if known[name] not in watched
    ]
    for source in sources:
        if (health := health_of(source)).state in ("failing", "silent"):
            warnings.append(f"{source}: {health.detail}")
    return warnings


def record_variables(live: LiveRun) -> None:
    """Record each source's variables, if read since the run was announced. Older ones may be stale."""
    for source in _sources(live):
        if str(source.pk) not in live.variable_sets and _has_fresh_variables(source, live):
            newest = source.variable_sets.order_by("at").values_list("id", flat=True).last()
            live.variable_sets[str(source.pk)] = newest


def _sizes_of(host_name: str) -> dict[str, str]:
    """Returns a host's CPU count, CPU model and memory, as last read."""
    found: dict[str, str] = {}
    hosts = hosts_named([host_name])
    streams = Stream.objects.filter(source__host__in=hosts, slow=False, latest_ms__isnull=False)
    for packed in streams.order_by("latest_ms").values_list("latest", flat=True):
        found |= {name: f"{value:.0f}" for name, value in unpack(packed).items() if name in SIZES}
    machine_sets = VariableSet.objects.filter(source__host__in=hosts, source__instance=None)
    newest = machine_sets.order_by("at").values_list("values", flat=True).last() or {}
    return found | ({"cpu.model": newest["cpu.model"]} if "cpu.model" in newest else {})


def _describe_machine(machine: Mapping[str, str]) -> str:
    count, memory = machine.get("cpu.count"), machine.get("mem.MemTotal", "")
    cpus = count and f"{count} CPU{'' if count == '1' else 's'}"
    model = cpus and "cpu.model" in machine and f"{cpus} ({' '.join(machine['cpu.model'].split())})"
    size = memory.isdecimal() and f"{max(1, round(int(memory) / 2**30))} GiB"
    return ", ".join(str(part) for part in (model or cpus, size) if part)


def hardware_of(live: LiveRun) -> str | None:
    """Describe the hardware of the run's hosts or, without hosts, of the machine that ran the command."""
    machines = [_sizes_of(name) for name in live.hosts] or [live.machine]
    return "; ".join(sorted(set(map(_describe_machine, machines)) - {""})) or None


def settings_of(live: LiveRun) -> dict[str, str]:
    """Returns the variables of the run's databases and machines, by name.

    A name gets its host as a prefix only if there are several, so that runs on different hosts compare.
    """
    sets = VariableSet.objects.filter(pk__in=live.variable_sets.values()).select_related("source__host")
    databases: dict[str, Mapping[str, str]] = {}
    machines = {name: _sizes_of(name) for name in live.hosts}
    per_host = Counter(
        host for host, instance in {(s.source.host_id, s.source.instance) for s in sets} if instance
    )
    for held in sets.order_by("source"):
        host, instance = held.source.host, held.source.instance
        called = host.name_among(live.hosts)
        if instance:
            databases[f"{called}.{instance}" if per_host[host.pk] > 1 else called] = held.values
        else:
            machines.setdefault(called, {}).update(held.values)
    settings = {f"client.{name}": value for name, value in live.machine.items()}
    for group in (databases, {name: values for name, values in machines.items() if values}):
        for owner, values in group.items():
            prefix = f"{owner}." if len(group) > 1 else ""
            settings |= {prefix + name: value for name, value in values.items()}
    return {re.sub(r"[^\w.-]|^(?=[^A-Za-z_])", "_", name): value for name, value in sorted(settings.items())}
