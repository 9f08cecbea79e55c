"""Reads snmp:// (v2c) and snmp3:// sources."""

from typing import Any

from apps.collectors.deadline import Deadline
from apps.collectors.model import PollFailed
from apps.collectors.network import first_that_answers, resolve
from apps.collectors.reading import RawReading
from apps.collectors.snmp import host
from apps.collectors.snmp.own_oids import add_own_oids, parse_own_oids
from apps.collectors.snmp.session import SnmpRequests, v3_user
from apps.collectors.target import SourceTarget

AGENT_UPTIME = "1.3.6.1.2.1.1.3.0"
# net-snmp reads interfaces every 3 s, so shorter spans would give zeros and spikes by turns.
MIN_COUNTER_SPAN_S = 9
VIEW_REMEDY = (
    "In snmpd.conf: view systemonly included .1.3.6.1.4.1.2021, and: view systemonly included .1.3.6.1.2.1"
)
NO_ANSWER_REMEDY = (
    "An agent also stays silent for a wrong community or a sender that it does not allow. "
    "In snmpd.conf: agentAddress udp:161, and: rocommunity COMMUNITY WORKER_ADDRESS"
)


class SnmpReader:
    def __init__(self, target: SourceTarget) -> None:
        self._target = target
        self._remedy = "In snmpd.conf: agentAddress udp:161" if v3_user(target) else NO_ANSWER_REMEDY
        self._own_oids = parse_own_oids(target.options.get("oids", ""))

    def read(self) -> RawReading:
        target = self._target
        with Deadline(target.address, target.timeout_s, self._remedy) as deadline:
            return first_that_answers(
                resolve(target.host, deadline),
                lambda address: self._read(SnmpRequests(target, address, deadline)),
            )

    def read_slow(self) -> RawReading:
        return RawReading()

    def close(self) -> None:
        """Nothing stays open."""

    def _read(self, session: SnmpRequests) -> RawReading:
        reading = RawReading(min_counter_span_s=MIN_COUNTER_SPAN_S)
        values = session.get([AGENT_UPTIME, *host.SCALARS])
        host.add_scalars(reading, values)
        add_own_oids(reading, self._own_oids, _get_each(session, [own.oid for own in self._own_oids]))
        for what, add in (("Disks", host.add_disks), ("Network interfaces", host.add_interfaces)):
            with reading.part(what):
                try:
                    add(reading, session)
                except PollFailed as failure:
                    if failure.kind != "reply":
                        raise
                    reading.leave_out(what, failure.detail)
        if not (reading.gauges.keys() - {"host.uptime_s"} or reading.counters):
            raise PollFailed(
                "privilege",
                f"{self._target.address} answers, but shows no load, memory, disks or network.",
                VIEW_REMEDY,
            )
        if "load.1m" not in reading.gauges:
            reading.warnings.append(f"The agent shows no load, CPU or memory. {VIEW_REMEDY}")
        elif not any(name.startswith("net.") for name in reading.counters):
            reading.warnings.append(f"The agent shows no network interfaces. {VIEW_REMEDY}")
        if isinstance(ticks := values.get(AGENT_UPTIME), int):
            reading.clock_s = reading.uptime_s = ticks / host.TICKS_PER_S
        else:
            reading.wrapping.clear()  # a wrap cannot be told from a restart
        return reading


def _get_each(session: SnmpRequests, oids: list[str]) -> dict[str, Any]:
    """Gets the OIDs' values. One bad OID spoils a whole reply, so a failed request is retried in halves."""
    try:
        values = session.get(oids)
    except PollFailed as failure:
        if failure.kind != "reply":
            raise
        values = {}
    if values or len(oids) < 2:
        return values
    half = len(oids) // 2
    return _get_each(session, oids[:half]) | _get_each(session, oids[half:])
