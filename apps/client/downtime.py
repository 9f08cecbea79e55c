"""Creates, extends, cancels and lists downtime windows through the API."""

import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from apps.client.api import Api, ApiError, RequestRefused, given, request_once, request_with_retries

Window = dict[str, Any]

POLL_EVERY_S = 0.3


def create_window(api: Api, fields: Mapping[str, Any], idempotency_key: str | None = None) -> Window:
    headers = {"Idempotency-Key": (idempotency_key or str(uuid.uuid4())).encode()}
    return request_with_retries(api, "POST", "downtimes/", json=given(fields), headers=headers)


def extend_window(api: Api, window_id: int, fields: Mapping[str, Any]) -> Window:
    return request_once(api, "PATCH", f"downtimes/{window_id}/", json=given(fields))


def cancel_window(api: Api, window_id: int) -> Window:
    return request_with_retries(api, "DELETE", f"downtimes/{window_id}/")


def cancel_with_repeats(api: Api, window_id: int) -> list[Window]:
    recurrence = request_with_retries(api, "GET", f"downtimes/{window_id}/")["recurrence"]
    if recurrence is None:
        raise RequestRefused(f"Window {window_id} does not repeat.")
    request_with_retries(api, "DELETE", f"downtime-recurrences/{recurrence}/")
    cancel_window(api, window_id)
    return [window for window in list_windows(api, {"recurrence": recurrence}) if window["id"] >= window_id]


def cancel_own_windows(api: Api, hosts: tuple[str, ...]) -> list[Window]:
    return list(request_with_retries(api, "POST", "downtimes/cancel/", json={"hosts": hosts})["results"])


def list_windows(api: Api, query: Mapping[str, Any]) -> Iterator[Window]:
    page = request_once(api, "GET", "downtimes/", params={**given(query), "page_size": 1000})
    yield from page["results"]
    while page["next"]:
        # Only the query: behind a proxy, the server may not know its own address.
        page = request_once(api, "GET", "downtimes/?" + page["next"].partition("?")[2])
        yield from page["results"]


def is_confirmed(window: Window) -> bool:
    return window["state"] in ("scheduled", "active") and window["confirmed_until"] == window["end"]


def is_settled(window: Window) -> bool:
    """Returns whether the window is confirmed or over, so that there is nothing left to wait for."""
    return is_confirmed(window) or window["state"] in ("ended", "cancelled", "failed")


def wait_until_settled(
    api: Api, window: Window, timeout_s: float, meanwhile: Callable[[], None] = lambda: None
) -> Window:
    """Polls the window until it settles or time is up, and returns it. Outlasts a server's restart."""
    deadline = time.monotonic() + timeout_s
    while not is_settled(window) and time.monotonic() < deadline:
        time.sleep(POLL_EVERY_S)
        meanwhile()
        try:
            window = request_once(api, "GET", f"downtimes/{window['id']}/", params={"wait": 1})
        except RequestRefused:
            raise
        except ApiError as error:
            window = {**window, "reason": str(error)}
    return window


def state_sentence(window: Window) -> str:
    """Returns a sentence on the state of a window that is not confirmed."""
    state = "not yet extended" if window["state"] in ("scheduled", "active") else window["state"]
    return f"Window {window['id']} is {state}. {window['reason']}".strip()
