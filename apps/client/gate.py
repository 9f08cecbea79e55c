"""Asks the server whether a build passes, waiting for pending imports and through short outages."""

import time
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

import httpx

from apps.client.api import Api, ApiError

FIRST_PAUSE_S = 0.25
MAX_PAUSE_S = 3.0


class ServerUnavailable(ApiError):
    """The server is down or busy, so trying again may help."""


class GateApi(Api):
    def ask(self, experiment: str, query: Mapping[str, Any]) -> dict[str, Any]:
        try:
            response = self._client.get(f"experiments/{quote(experiment, safe='')}/gate/", params=query)
        except httpx.HTTPError as error:
            raise ServerUnavailable(f"Cannot reach BenchHub at {self.address}: {error}") from error
        answered = f"{self.address} answered {response.status_code}"
        if response.is_server_error or response.status_code in (408, 429):
            raise ServerUnavailable(f"{answered}.")
        try:
            reply = dict(response.json())
        except (ValueError, TypeError):
            reply = {}
        if response.is_success and "exit_code" in reply:
            return reply
        if response.is_client_error and reply.get("detail"):
            raise ApiError(reply["detail"])
        raise ApiError(f"{answered}, but not as BenchHub does. Check BENCHHUB_URL.")


def run_gate(
    experiment: str,
    query: Mapping[str, Any],
    import_wait_s: float,
    retry_s: float,
    warn: Callable[[str], None],
) -> dict[str, Any]:
    """Returns the server's reply, or one of the same shape that says why there is none."""
    try:
        return _final_reply(GateApi.from_environment(), experiment, dict(query), import_wait_s, retry_s, warn)
    except ApiError as error:
        check = {"name": "server", "outcome": "unjudged", "detail": str(error), "of_cell": False}
        reply = {"outcome": "unjudged", "exit_code": 2, "experiment": experiment, "sentence": str(error)}
        return {**reply, "verdict": None, "cells": [], "checks": [check]}


def _final_reply(
    api: GateApi,
    experiment: str,
    query: dict[str, Any],
    import_wait_s: float,
    retry_s: float,
    warn: Callable[[str], None],
) -> dict[str, Any]:
    deadline = time.monotonic() + import_wait_s
    down_since = None
    pause_s = FIRST_PAUSE_S
    while True:
        asked_at = time.monotonic()
        try:
            reply = api.ask(experiment, query)
        except ServerUnavailable as error:
            if time.monotonic() - (down_since or asked_at) >= retry_s:
                raise
            if down_since is None:
                warn(f"{error} Trying again for {retry_s:g} s.")
                down_since = asked_at
        else:
            down_since = None
            if not reply["pending_uploads"] or time.monotonic() >= deadline:
                return reply
            if "uploads_up_to" not in query:
                warn(f"{reply['sentence']} Waiting for up to {import_wait_s:g} s.")
                query["uploads_up_to"] = max(reply["pending_uploads"])
        time.sleep(pause_s)
        pause_s = min(2 * pause_s, MAX_PAUSE_S)
