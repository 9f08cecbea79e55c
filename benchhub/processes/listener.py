"""The listening socket. `serve` holds it, so requests wait while the web server restarts."""

import errno
import ipaddress
import os
import socket

from benchhub.cli.failure import Failure


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Failure(f"Port {port} on {host} is already in use. Choose another with --port.") from error
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise Failure(f"Cannot listen on {host}, port {port}: {cause}.") from error


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def browser_url(host: str, port: int) -> str:
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
