"""The connection to a BenchHub server."""

import os
import time
from collections.abc import Mapping
from typing import Any, Self

import httpx

DEFAULT_URL = "http://127.0.0.1:8000"
TIMEOUT = httpx.Timeout(90, connect=10)  # longer than the server ever holds a reply
ASK_TIMEOUT_S = 20
RETRY_PAUSES_S = (1, 2, 4)  # enough for a restart of the server
CLIENT_ERRORS = tuple(status for status in range(400, 500) if status not in (408, 429))


class ApiError(Exception):
    """A request failed. The text is for the user."""

    pass


class RequestRefused(ApiError):
    """The server refused the request, and would refuse it again."""


class Api:
    def __init__(self, url: str, token: str) -> None:
        try:
            base = httpx.URL(url.rstrip("/") + "/api/v1/")
        except httpx.InvalidURL as error:
            raise ApiError("BENCHHUB_URL is not a valid URL.") from error
        if base.scheme not in ("http", "https"):
            raise ApiError("BENCHHUB_URL must begin with http:// or https://.")
        self.address = base.netloc.decode()
        self._client = httpx.Client(
            base_url=base, headers={"Authorization": f"Bearer {token}"}, timeout=TIMEOUT
        )

    @classmethod
    def from_environment(cls) -> Self:
        token = os.environ.get("BENCHHUB_TOKEN", "").strip()
        if not token or not (token.isascii() and token.isprintable()):
            raise ApiError(
                "Set BENCHHUB_TOKEN to an API token, from the Tokens page or `benchhub token create`."
            )
        return cls(os.environ.get("BENCHHUB_URL") or DEFAULT_URL, token)

    def call(self, method: str, path: str, accept: tuple[int, ...] = (), **request: Any) -> dict[str, Any]:
        """Returns the reply's JSON. Raises ApiError for any status but 2xx and those in `accept`."""
        try:
            response = self._client.request(method, path, **request)
        except httpx.HTTPError as error:
            raise ApiError(f"Cannot reach BenchHub at {self.address}: {error}") from error
        try:
            reply: dict[str, Any] = dict(response.json())
        except (ValueError, TypeError) as error:
            answer = f"{self.address} answered {response.status_code}"
            raise ApiError(f"{answer}, but not as BenchHub does. Check BENCHHUB_URL.") from error
        if not response.is_success and response.status_code not in accept:
            raise ApiError(reply.get("detail") or f"The server answered {response.status_code}.")
        return reply


def request_once(api: Api, method: str, path: str, **request: Any) -> dict[str, Any]:
    """Sends a request once. Raises Refused if trying again cannot help, and otherwise ApiError."""
    reply = api.call(method, path, accept=CLIENT_ERRORS, **{"timeout": ASK_TIMEOUT_S, **request})
    if "detail" in reply:
        raise RequestRefused(reply["detail"])
    return reply


def request_with_retries(api: Api, method: str, path: str, **request: Any) -> dict[str, Any]:
    """Sends a request, and retries while the server is down. The request must be safe to repeat."""
    for pause_s in RETRY_PAUSES_S:
        try:
            return request_once(api, method, path, **request)
        except RequestRefused:
            raise
        except ApiError:
            time.sleep(pause_s)
    return request_once(api, method, path, **request)


def given(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the fields that have a value."""
    return {name: value for name, value in fields.items() if value not in (None, ())}
