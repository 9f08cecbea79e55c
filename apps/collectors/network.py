"""Finds a source's addresses and connects to one, within a deadline."""

import errno
import ipaddress
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from apps.collectors.deadline import Deadline
from apps.collectors.model import PollFailed
from apps.collectors.target import SourceTarget

Result = TypeVar("Result")


def resolve(host: str, deadline: Deadline) -> list[str]:
    with suppress(ValueError):
        return [str(ipaddress.ip_address(host))]
    found: list[str] = []

    def look_up() -> None:
        with suppress(OSError):
            found.extend(
                [str(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
            )

    # The resolver takes no timeout.
    thread = threading.Thread(target=look_up, daemon=True)
    thread.start()
    thread.join(deadline.remaining_s())
    if not found:
        raise PollFailed("unreachable", f"The name {host} cannot be resolved.")
    return list(dict.fromkeys(found))


def first_that_answers(addresses: list[str], attempt: Callable[[str], Result]) -> Result:
    """Tries each address in turn, since a name often has an IPv6 address on which nothing listens."""
    for address in addresses[:-1]:
        try:
            return attempt(address)
        except PollFailed as failure:
            if failure.kind not in ("refused", "unreachable"):
                raise
    return attempt(addresses[-1])


def open_socket(target: SourceTarget, deadline: Deadline) -> socket.socket:
    def attempt(address: str) -> socket.socket:
        family = socket.AF_UNIX if target.socket else socket.AF_INET6 if ":" in address else socket.AF_INET
        connection = None
        try:
            connection = socket.socket(family)
            connection.settimeout(deadline.remaining_s())
            connection.connect(target.socket or (address, target.port))
        except OSError as error:
            if connection:
                connection.close()
            raise connection_failure(target, error) from None
        if not target.socket:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    return first_that_answers([target.socket] if target.socket else resolve(target.host, deadline), attempt)


def connection_failure(target: SourceTarget, error: OSError) -> PollFailed:
    if error.errno in (errno.ECONNREFUSED, errno.ENOENT):
        return refused(target)
    if error.errno == errno.EACCES:
        return PollFailed("privilege", f"The worker's account may not connect to {target.address}.")
    return PollFailed("unreachable", f"{target.address} cannot be reached: {error.strerror or 'no answer'}.")


def refused(target: SourceTarget) -> PollFailed:
    return PollFailed("refused", f"{target.address} refused the connection: nothing is listening there.")


def disconnected(target: SourceTarget) -> PollFailed:
    return PollFailed("disconnected", f"{target.address} closed the connection.")
