"""Reads what Opsview lists: downtime, and hosts."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from apps.downtime.opsview.comments import mark_in
from apps.downtime.opsview.session import OpsviewError, OpsviewSession

# The first needs only the right to view hosts; the second, to configure them.
HOST_ROUTES = ("status/host", "config/host")


@dataclass(frozen=True)
class ListedDowntime:
    comment: str
    author: str
    start: datetime
    end: datetime
    started: bool
    hosts: frozenset[str]
    services: frozenset[tuple[str, str]]  # host and service

    @property
    def mark(self) -> str | None:
        return mark_in(self.comment)

    def covers(self, host_name: str) -> bool:
        return any(same_host(host_name, listed) for listed in self.hosts)


def same_host(one: str, other: str) -> bool:
    return one.casefold() == other.casefold()  # as Opsview's database compares


def list_downtime(session: OpsviewSession, **filters: Any) -> list[ListedDowntime]:
    """Returns all downtime that matches the filters, or raises. An entry left out would look removed."""
    # Opsview pages by object, and can miss some between pages.
    reply = session.call("GET", "downtime", {"rows": "all", **filters})
    zone = cache(lambda: _server_zone(session))
    try:
        if "list" not in reply and int(reply["summary"]["rows"]) == 0:
            return []
        return [_entry(row, zone) for row in reply["list"]]
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError, OSError):
        raise OpsviewError("Opsview's list of downtime is not in a form that BenchHub knows.", 200) from None


def _entry(row: dict[str, Any], zone: Callable[[], tzinfo]) -> ListedDowntime:
    objects = row.get("objects") or {}
    return ListedDowntime(
        comment=_text(row["comment"]),
        author=_text(row.get("author")),
        start=_moment(row["start_time"], zone),
        end=_moment(row["scheduled_end_time"], zone),
        started=bool(int(row.get("started") or 0)),
        hosts=frozenset(_text(host["hostname"]) for host in objects.get("hosts") or ()),
        services=frozenset(
            (_text(service["hostname"]), _text(service["servicename"]))
            for service in objects.get("services") or ()
        ),
    )


def _text(value: object) -> str:
    """Returns the value as text, without the characters that a database cannot store."""
    return re.sub("[\0\ud800-\udfff]", "?", "" if value is None else str(value))


def _moment(value: Any, zone: Callable[[], tzinfo]) -> datetime:
    if re.fullmatch(r"\d+(\.\d*)?", str(value)):
        return datetime.fromtimestamp(int(float(value)), UTC)
    moment = datetime.fromisoformat(value)
    return moment.replace(tzinfo=moment.tzinfo or zone()).astimezone(UTC)


def _server_zone(session: OpsviewSession) -> tzinfo:
    info = session.call("GET", "info")
    try:
        return ZoneInfo(str(info.get("server_timezone")))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        # Today's offset: an hour out beyond a daylight saving change.
        return timezone(timedelta(seconds=int(info["server_timezone_offset"])))


def list_hosts(session: OpsviewSession) -> list[str]:
    refusals = []
    for route in HOST_ROUTES:
        try:
            return sorted({_text(row["name"]) for row in session.call("GET", route, {"rows": "all"})["list"]})
        except (KeyError, TypeError):
            refusals.append(
                OpsviewError("Opsview's list of hosts is not in a form that BenchHub knows.", 404)
            )
        except OpsviewError as error:
            if not is_refusal(error):
                raise
            refusals.append(error)
    raise refusals[0]


def is_refusal(error: OpsviewError) -> bool:
    """Returns whether the error is a 4xx that a retry would not mend."""
    return error.status is not None and 400 <= error.status < 500 and error.status not in (408, 429)
