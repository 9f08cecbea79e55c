"""SNMP requests within a deadline. A session lasts one poll, so a restarted v3 agent is discovered anew."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from gufo import snmp
from gufo.snmp.sync.client import SnmpSession

from apps.collectors.deadline import Deadline
from apps.collectors.model import BadSource, PollFailed
from apps.collectors.network import connection_failure, refused
from apps.collectors.target import SourceTarget

Result = TypeVar("Result")

AUTH_KEYS = {
    "md5": snmp.Md5Key,
    "sha": snmp.Sha1Key,
    "sha224": snmp.Sha224Key,
    "sha256": snmp.Sha256Key,
    "sha384": snmp.Sha384Key,
    "sha512": snmp.Sha512Key,
}
PRIV_KEYS = {"des": snmp.DesKey, "aes": snmp.Aes128Key}
MIN_PASSPHRASE_LENGTH = 8  # RFC 3414
# A lost datagram is sent again this often within the poll's time.
ATTEMPTS = 3
OIDS_PER_REQUEST = 24
MAX_ROWS = 5000


def v3_user(target: SourceTarget) -> snmp.User | None:
    """Checks the credentials, and returns the SNMPv3 user, or None for v2c. Raises BadSource."""
    if not target.user or target.path:
        raise BadSource(f"The URL is not of the form {target.kind.example_url}.")
    if target.kind.scheme == "snmp":
        if target.password:
            raise BadSource("In a community, write : as %3A. For a user and a passphrase, use snmp3://.")
        return None
    options = target.options
    auth, priv = options.get("auth_passphrase", target.password), options.get("priv_passphrase", "")
    if any(0 < len(passphrase) < MIN_PASSPHRASE_LENGTH for passphrase in (auth, priv)):
        raise BadSource(f"An SNMPv3 passphrase has at least {MIN_PASSPHRASE_LENGTH} characters.")
    if priv and not auth:
        raise BadSource("priv_passphrase needs an auth_passphrase as well.")
    return snmp.User(
        target.user,
        auth_key=AUTH_KEYS[options.get("auth_protocol", "sha")](auth.encode()) if auth else None,
        priv_key=PRIV_KEYS[options.get("priv_protocol", "aes")](priv.encode()) if priv else None,
    )


class SnmpRequests:
    def __init__(self, target: SourceTarget, address: str, deadline: Deadline) -> None:
        self._target = target
        self._deadline = deadline
        self._ignored_requests = 0
        user = v3_user(target)
        try:
            self._session = SnmpSession(
                address,
                target.port,
                "" if user else target.user,
                user=user,
                timeout=target.timeout_s / ATTEMPTS,
            )
        except OSError as error:
            raise connection_failure(target, error) from None
        if user:
            self._retried(self._synchronise)

    def get(self, oids: Iterable[str]) -> dict[str, Any]:
        """Returns the value of each OID that the agent has."""
        wanted, values = list(oids), {}
        while wanted:
            batch, wanted = wanted[:OIDS_PER_REQUEST], wanted[OIDS_PER_REQUEST:]
            values.update(self._retried(partial(self._session.get_many, batch)))
        return values

    def column(self, oid: str) -> dict[str, Any]:
        """Walks a table's column, and returns its values by row index."""
        rows: dict[str, Any] = {}
        walk = self._session.getbulk(oid)
        for _ in range(MAX_ROWS):
            if (row := self._retried(lambda: next(walk, None))) is None:
                return rows
            rows[row[0].removeprefix(f"{oid}.")] = row[1]
        raise PollFailed("reply", f"{self._target.address} has more than {MAX_ROWS} rows under {oid}.")

    def _synchronise(self) -> None:
        try:
            self._session.refresh()
        except BlockingIOError:
            # An agent that has told us its engine's id is alive, and ignores what it cannot decrypt.
            self._ignored_requests += bool(self._session.get_engine_id())
            if self._ignored_requests == ATTEMPTS - 1:
                raise self._rejected(
                    "ignores encrypted requests: check the privacy passphrase and protocol"
                ) from None
            raise

    def _retried(self, request: Callable[[], Result]) -> Result:
        while True:
            self._deadline.remaining_s()
            try:
                return request()
            except (TimeoutError, BlockingIOError) as error:
                if "refused" in str(error):
                    raise refused(self._target) from None
            except OSError as error:
                raise connection_failure(self._target, error) from None
            except snmp.SnmpAuthError:
                raise self._rejected("rejected the user, the passphrase, the protocol or the level") from None
            except snmp.SnmpError:
                raise PollFailed(
                    "reply", f"{self._target.address} does not answer as an SNMP agent does."
                ) from None

    def _rejected(self, how: str) -> PollFailed:
        user = self._target.user
        lines = f"createUser {user} SHA AUTH_PASSPHRASE AES PRIV_PASSPHRASE, and: rouser {user} priv"
        return PollFailed("password", f"{self._target.address} {how}.", f"In snmpd.conf: {lines}")
