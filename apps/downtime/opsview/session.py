"""An HTTP session with one Opsview server, which signs in when it has to."""

import json
import time
from collections.abc import Callable
from functools import cache
from typing import Any

import httpx

MAX_REPLY_BYTES = 64 << 20
MAX_QUOTE_CHARS = 200

# Loading the certificates costs more than a whole pass.
tls_context = cache(httpx.create_ssl_context)


class OpsviewError(Exception):
    """A call to Opsview failed. The message is for the user; `status` is None if no reply came."""

    def __init__(self, text: str, status: int | None = None, delivered: bool = True) -> None:
        super().__init__(text)
        self.status = status
        self.may_have_acted = delivered and not (status and 300 <= status < 500)


class SignInError(OpsviewError):
    def __init__(self, text: str, is_denied: bool = False) -> None:
        super().__init__(text, delivered=False)
        self.is_denied = is_denied


class OpsviewSession:
    def __init__(
        self,
        url: str,
        username: str,
        password: str,
        token: str | None,
        timeout_s: float,
        before_call: Callable[[], None],
    ) -> None:
        self.token = token
        self._username, self._password = username, password
        self._timeout_s, self._before_call = timeout_s, before_call
        self._http = httpx.Client(
            base_url=url.rstrip("/").removesuffix("/rest") + "/rest/",
            # Without these, Opsview replies with a Perl structure.
            headers={"Accept": "application/json", "Content-Type": "application/json"},
            timeout=timeout_s,
            verify=tls_context(),
        )

    def close(self) -> None:
        self._http.close()

    def call(self, method: str, path: str, query: Any = None, body: Any = None) -> dict[str, Any]:
        if self.token:
            try:
                return self._signed(method, path, query, body)
            except OpsviewError as error:
                # The status for an expired token is not documented.
                if error.status not in (401, 403):
                    raise
        self._sign_in()
        return self._signed(method, path, query, body)

    def _signed(self, method: str, path: str, query: Any, body: Any) -> dict[str, Any]:
        headers = {"X-Opsview-Username": self._username.encode(), "X-Opsview-Token": self.token}
        return self._exchange(method, path, params=query, json=body, headers=headers)

    def _sign_in(self) -> None:
        self.token = None
        try:
            reply = self._exchange(
                "POST", "login", json={"username": self._username, "password": self._password}
            )
        except OpsviewError as error:
            text = f"Cannot sign in as {self._username}. {error}" if error.status else str(error)
            raise SignInError(text, is_denied=error.status in (401, 403)) from None
        token = reply.get("token")
        if not (isinstance(token, str) and token.isascii() and token.isprintable() and token.strip()):
            raise SignInError("Opsview gave no token for the sign-in. Check the URL.")
        self.token = token.strip()

    def _exchange(self, method: str, path: str, **request: Any) -> dict[str, Any]:
        self._before_call()
        try:
            status, content = self._transfer(method, path, request)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise OpsviewError(f"Cannot reach Opsview: {self._quote(error)}", delivered=False) from None
        except httpx.TimeoutException:
            raise OpsviewError(f"Opsview did not answer within {self._timeout_s:g} s.") from None
        except httpx.HTTPError as error:
            raise OpsviewError(f"The connection to Opsview broke: {self._quote(error)}") from None
        try:
            reply = json.loads(content)
        except (ValueError, RecursionError):
            reply = None
        if status != 200:
            message = reply.get("message") if isinstance(reply, dict) else content.decode(errors="replace")
            is_page = str(message).lstrip().startswith("<")
            ending = f": {self._quote(message)}" if message and not is_page else "."
            raise OpsviewError(f"Opsview answered {status}{ending}", status)
        if not isinstance(reply, dict):
            raise OpsviewError("The reply is not JSON as Opsview writes it. Check the URL.", status)
        return reply

    def _transfer(self, method: str, path: str, request: dict[str, Any]) -> tuple[int, bytearray]:
        deadline, content = time.monotonic() + self._timeout_s, bytearray()
        with self._http.stream(method, path, **request) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    raise OpsviewError(f"Opsview's reply is over {MAX_REPLY_BYTES >> 20} MB.")
                if time.monotonic() > deadline:  # the library's timeout starts again with every byte
                    raise httpx.ReadTimeout("")
        return response.status_code, content

    def _quote(self, message: object) -> str:
        """Returns an error as one short sentence, with secrets masked, since it may echo the request."""
        text = str(message)
        for secret in filter(None, (json.dumps(self._password)[1:-1], self._password, self.token)):
            text = text.replace(secret, "***")
        text = "".join(character if character.isprintable() else " " for character in text)
        return " ".join(text.split())[:MAX_QUOTE_CHARS].rstrip(".") + "."
