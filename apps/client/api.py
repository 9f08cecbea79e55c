"""The connection to a BenchHub server."""

import os
from typing import Any, Self

import httpx

DEFAULT_URL = "http://127.0.0.1:8000"
TIMEOUT = httpx.Timeout(90, connect=10)  # longer than the server ever holds a reply


class ApiError(Exception):
    pass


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
        """The reply's JSON. Raises ApiError for any status but 2xx and those in `accept`."""
        try:
            response = self._client.request(method, path, **request)
        except httpx.HTTPError as error:
            raise ApiError(f"Cannot reach BenchHub at {self.address}: {error}") from error
        try:
            reply: dict[str, Any] = dict(response.json())
        except (ValueError, TypeError) as error:
            answer = f"{self.address} answered {response.status_code}"
            raise ApiError(f"{answer}, and not as BenchHub does. Check BENCHHUB_URL.") from error
        if not response.is_success and response.status_code not in accept:
            raise ApiError(reply.get("detail") or f"The server answered {response.status_code}.")
        return reply
