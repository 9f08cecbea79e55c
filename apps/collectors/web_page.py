"""Fetches one page over a persistent connection, with no redirects, proxies or link-local addresses."""

import re
import ssl
from typing import Any
from urllib.parse import quote

import httpx

from apps.collectors.address_check import check_address
from apps.collectors.deadline import Deadline
from apps.collectors.model import PollFailed
from apps.collectors.network import connection_failure, disconnected, first_that_answers, resolve
from apps.collectors.target import SourceTarget
from apps.collectors.tls import tls_context, tls_failure

MAX_REPLY_BYTES = 8 * 1024 * 1024


def check_status(target: SourceTarget, status: int) -> None:
    address = target.address
    if status == 401:
        raise PollFailed("password", f"{address} rejected the user or password (HTTP 401).")
    if status == 403:
        raise PollFailed("privilege", f"{address} forbids the request (HTTP 403).")
    if 300 <= status < 400:
        raise PollFailed(
            "reply", f"{address} redirects (HTTP {status}), which is not followed. Give the final URL."
        )
    if status != 200:
        raise PollFailed("reply", f"{address} answered HTTP {status}. Check the path, and http or https.")


class WebPage:
    def __init__(self, target: SourceTarget, default_path: str, accept: str = "text/plain") -> None:
        self._target = target
        self._path = target.path or default_path
        self._accept = accept
        self._tls = tls_context(target, "verify-full") if target.kind.scheme.endswith("https") else None
        self._client: httpx.Client | None = None
        self._stream: Any = None

    def fetch(self, query: list[tuple[str, str]]) -> tuple[int, str]:
        """Returns the status and, if that is 200, the text."""
        target = self._target
        with Deadline(target.address, target.timeout_s) as deadline:
            addresses = resolve(target.host, deadline)
            for address in addresses:
                check_address(address)
            return first_that_answers(addresses, lambda address: self._fetch(address, query, deadline))

    def close(self) -> None:
        client, self._client, self._stream = self._client, None, None
        if client:
            client.close()

    def _fetch(self, address: str, query: list[tuple[str, str]], deadline: Deadline) -> tuple[int, str]:
        target = self._target
        # For plain HTTP, an empty context spares loading every authority's certificate.
        self._client = self._client or httpx.Client(
            verify=self._tls or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            trust_env=False,
            follow_redirects=False,
        )

        def watch_connection(event: str, details: dict[str, Any]) -> None:
            if event in ("connection.connect_tcp.complete", "connection.start_tls.complete"):
                self._stream = details["return_value"]
            if event in ("connection.connect_tcp.complete", "http11.send_request_headers.started"):
                deadline.watch(self._stream.get_extra_info("socket").fileno())

        try:
            # To the address that was checked: the name might resolve to another the next time.
            with self._client.stream(
                "GET",
                httpx.URL(
                    scheme="https" if self._tls else "http",
                    host=address,
                    port=target.port,
                    path=quote(self._path),
                ),
                params=tuple(query),
                # A compressed reply could unpack to far more than the cap.
                headers={"Host": target.address, "Accept": self._accept, "Accept-Encoding": "identity"},
                auth=(target.user, target.password) if target.user else None,
                timeout=deadline.remaining_s(),
                extensions={"sni_hostname": target.host, "trace": watch_connection},
            ) as response:
                text = self._body(response) if response.status_code == 200 else ""
        except httpx.HTTPError as error:
            raise self._failure(error) from None
        deadline.remaining_s()  # a reply of no stated length looks complete when it is cut off
        return response.status_code, text

    def _body(self, response: httpx.Response) -> str:
        body = bytearray()
        for chunk in response.iter_raw():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                raise PollFailed(
                    "reply", f"{self._target.address} sent more than {MAX_REPLY_BYTES >> 20} MB."
                )
        return body.decode(errors="replace")

    def _failure(self, error: httpx.HTTPError) -> PollFailed:
        cause: BaseException | None = error
        while cause and not isinstance(cause, OSError):
            cause = cause.__cause__ or cause.__context__
        if isinstance(cause, ssl.SSLError):
            return tls_failure(self._target, cause)
        if isinstance(cause, OSError) and isinstance(error, httpx.ConnectError):
            return connection_failure(self._target, cause)
        if isinstance(error, httpx.RemoteProtocolError) and not re.search("disconnected|closed", str(error)):
            return PollFailed("reply", f"{self._target.address} does not answer in HTTP.")
        return disconnected(self._target)
