"""Adds and removes downtime, for exactly one host and exactly one comment."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime

from apps.downtime.opsview.listing import is_refusal, list_downtime, list_hosts, same_host
from apps.downtime.opsview.session import OpsviewError, OpsviewSession

WILDCARD = re.compile(r"[%_\\]")


class DowntimeRefused(Exception):
    """Opsview will not put this host into downtime, however often it is asked."""

    def __init__(self, text: str, selected_others: bool = False) -> None:
        super().__init__(text)
        self.selected_others = selected_others


def add_downtime(
    session: OpsviewSession,
    host: str,
    start: datetime,
    end: datetime,
    comment: str,
    inventory: Callable[[], Iterable[str]],
) -> None:
    """Put one host into downtime, or raise DowntimeRefused.

    Opsview may or may not read a name as an SQL LIKE pattern. An escaped name is safe either way, so it is
    tried first.
    """
    body = {"starttime": int(start.timestamp()), "endtime": int(end.timestamp()), "comment": comment}
    escaped = WILDCARD.sub(r"\\\g<0>", host)
    try:
        _post(session, host, escaped, body)
    except DowntimeRefused as refusal:
        if escaped == host or refusal.selected_others or not _is_safe_unescaped(session, host, inventory):
            raise
        _post(session, host, host, body)


def _post(session: OpsviewSession, host: str, selector: str, body: dict[str, object]) -> None:
    try:
        reply = session.call("POST", "downtime", {"hst.hostname": selector}, body)
    except OpsviewError as error:
        if error.status in (400, 404):
            raise DowntimeRefused(
                f"Opsview does not know the host {host}, or refused its downtime. {error}"
            ) from None
        raise
    try:
        count = int(reply["summary"]["num_hosts"])
        selected = [str(row["hostname"]) for row in reply["list"]["hosts"]] if count else []
    except (KeyError, TypeError, ValueError):
        return  # the next listing shows whether it worked
    if not any(same_host(host, name) for name in selected):
        raise DowntimeRefused(f"Opsview does not know the host {host}.", selected_others=bool(selected))


def _is_safe_unescaped(session: OpsviewSession, host: str, inventory: Callable[[], Iterable[str]]) -> bool:
    try:
        # If the host exists and its escaped name missed it, names are not patterns here.
        return any(same_host(host, name) for name in list_hosts(session))
    except OpsviewError as error:
        if not is_refusal(error):
            raise OpsviewError(str(error), error.status, delivered=False) from None
    pattern = re.compile(".".join(map(re.escape, host.split("_"))), re.IGNORECASE)
    if "%" in host or any(pattern.fullmatch(name) and not same_host(host, name) for name in inventory()):
        raise DowntimeRefused(
            f"The name {host} could select other hosts, and this account may not list hosts to check."
        )
    return True


def remove_downtime(session: OpsviewSession, host: str, start: datetime, listed_comment: str) -> None:
    """Remove one downtime, by its host, start and comment. By host alone, everyone's would go."""
    narrowed = {"start_time": int(start.timestamp()), "comment": listed_comment}
    # This form deletes whatever the same GET lists, and some releases' GET ignores the narrowing.
    if all(entry.comment == listed_comment for entry in list_downtime(session, hostname=host, **narrowed)):
        session.call("DELETE", "downtime", {"only_objects_set": 1, "hostname": host, **narrowed})
    else:
        session.call("DELETE", "downtime", {"hst.hostname": host, **narrowed})
