"""Reads the values that the user lists in the option `oids`."""

import math
import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from apps.collectors.model import BadSource
from apps.collectors.reading import RawReading

ENTRY = re.compile(
    r"([A-Za-z]\w{0,59}) *= *\.?([012](?:\.\d{1,10}){1,63})(?::(gauge|counter32|counter64))?", re.ASCII
)
MAX_OIDS = 100
# net-snmp wraps floating-point numbers in an Opaque value, behind these bytes.
OPAQUE_FORMATS = {b"\x9f\x78\x04": ">f", b"\x9f\x79\x08": ">d"}


@dataclass(frozen=True)
class OwnOid:
    name: str
    oid: str
    kind: str


def parse_own_oids(text: str) -> list[OwnOid]:
    oids = []
    for entry in filter(None, map(str.strip, re.split(r"[,\n]", text))):
        match = ENTRY.fullmatch(entry)
        arcs = [int(arc) for arc in match[2].split(".")] if match else []
        if not match or max(arcs) >= 2**32 or arcs[1] >= 40:
            raise BadSource(
                "oids is a list such as users=1.3.6.1.2.1.25.1.5.0, segments=1.3.6.1.2.1.6.10.0:counter32."
            )
        oids.append(OwnOid(match[1], ".".join(map(str, arcs)), match[3] or "gauge"))
    if len(oids) > MAX_OIDS or len({own.name for own in oids}) < len(oids):
        raise BadSource(f"oids takes at most {MAX_OIDS} entries, each with a different name.")
    return oids


def add_own_oids(reading: RawReading, oids: list[OwnOid], values: Mapping[str, Any]) -> None:
    for own in oids:
        if (value := number(values.get(own.oid))) is None:
            reading.warnings.append(f"The agent gives no number for {own.name} ({own.oid}).")
        elif own.kind == "gauge":
            reading.gauges[f"snmp.{own.name}"] = value
        else:
            reading.counters[f"snmp.{own.name}_per_s"] = value
            if own.kind == "counter32":
                reading.wrapping[f"snmp.{own.name}_per_s"] = math.inf


def number(value: Any) -> float | None:
    """Returns an SNMP value as a finite number, or None. Agents often send numbers as text."""
    try:
        if isinstance(value, bytes) and value[:3] in OPAQUE_FORMATS:
            (value,) = struct.unpack(OPAQUE_FORMATS[value[:3]], value[3:])
        found: float = value if isinstance(value, int) else float(value)
    except (TypeError, ValueError, struct.error):
        return None
    return found if math.isfinite(found) else None
