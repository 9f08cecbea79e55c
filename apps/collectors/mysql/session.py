"""A persistent connection to MySQL or MariaDB, which turns the driver's errors into PollFailed."""

import codecs
import re
import ssl
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import pymysql
from pymysql.constants import CLIENT

from apps.collectors.deadline import Deadline
from apps.collectors.model import BadSource, PollFailed
from apps.collectors.network import disconnected, open_socket
from apps.collectors.reading import UNREADABLE, RawReading
from apps.collectors.target import SourceTarget
from apps.collectors.tls import database_tls_mode, tls_context, tls_failure

Rows = tuple[tuple[Any, ...], ...]

GRANTS = "PROCESS, REPLICATION CLIENT, REFERENCES"
WRONG_PASSWORD = (1045, 1698)
# MySQL 8.4 answers for an unknown user as if it had a random plugin, which may be one that is off.
PLUGIN_NOT_LOADED = 1524
DENIED = (1044, 1142, 1143, 1227)
HOST_NOT_ALLOWED = 1130
ACCOUNT_UNUSABLE = (1820, 1862, 3118, 4151)  # expired or locked
TLS_DEMANDED = (2026, 3159)
TIMED_OUT = (1205, 1969, 3024)
CONNECTION_LOST = (0, 1053, 1927, 2003, 2006, 2013, 4031)
BUSY = (1040, 1129, 1203, 1226)

# The server passes on bytes that are not UTF-8, as in another session's statement. PyMySQL has no setting
# for them, and would give up in the middle of the reply.
LENIENT_UTF8 = "benchhub_lenient_utf8"
_LENIENT = codecs.CodecInfo(
    codecs.utf_8_encode, lambda data, errors="": codecs.utf_8_decode(data, "replace", True), name=LENIENT_UTF8
)
codecs.register(lambda name: _LENIENT if name == LENIENT_UTF8 else None)


class MysqlRejected(Exception):
    """The server refused one statement. The connection is still good."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class _Connection(pymysql.Connection):
    def _create_ssl_ctx(self, given: object) -> ssl.SSLContext:
        """Reuses one context.

        PyMySQL's own loads 1 MB of certificates for each connection, and checks none.
        """
        return given if isinstance(given, ssl.SSLContext) else _unverified_context()


@cache
def _unverified_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


class MysqlSession:
    def __init__(self, target: SourceTarget) -> None:
        if not target.user:
            raise BadSource(f"The URL needs a user, as in {target.kind.example_url}.")
        self._target = target
        self._tls_mode = database_tls_mode(target)
        self._tls = tls_context(target, self._tls_mode)
        self._connection: pymysql.Connection | None = None
        self._descriptor = -1
        self._limit_s = 0.0
        self._columns: list[str] = []  # of the last statement
        self.opened_at = 0.0
        self.account = ""
        self.is_mariadb = False

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Connects if need be, and limits the block to that many seconds. Raises PollFailed."""
        try:
            if self._connection is None:
                with Deadline(self._target.address, self._target.timeout_s) as deadline, self._explained():
                    self._connect(deadline)
            with Deadline(self._target.address, seconds) as deadline, self._explained():
                deadline.watch(self._descriptor)
                self._limit_statements(seconds)
                yield
        except MysqlRejected as error:
            raise self._failure(error.code, str(error)) from None

    @contextmanager
    def part(self, reading: RawReading, what: str, privilege: str | None = None) -> Iterator[None]:
        """Turns a refused statement or an unreadable value in the block into a warning on the reading."""
        with reading.part(what):
            try:
                yield
            except MysqlRejected as error:
                detail = f"The server says: {str(error).rstrip('.')}."
                reading.leave_out(
                    what, self.grant(privilege) if privilege and error.code in DENIED else detail
                )

    def rows(self, statement: str) -> Rows:
        return self.results(statement)[0]

    def named_rows(self, statement: str) -> list[dict[str, Any]]:
        rows = self.rows(statement)
        return [dict(zip(self._columns, row, strict=True)) for row in rows]

    def rows_if_allowed(self, statement: str) -> Rows | None:
        """Returns the rows, or None if the server refuses, as for a missing table or privilege."""
        try:
            return self.rows(statement)
        except MysqlRejected:
            return None

    def results(self, statements: str) -> list[Rows]:
        """Runs several statements in one round trip, and returns the rows of each."""
        assert self._connection
        try:
            cursor = self._connection.cursor()
            cursor.execute(statements)
            results = [tuple(cursor.fetchall())]
            self._columns = [column[0] for column in cursor.description or ()]
            while cursor.nextset():
                results.append(tuple(cursor.fetchall()))
        except pymysql.Error as error:
            code, message = _code_and_message(error)
            if code in CONNECTION_LOST or not self._connection.open:
                raise
            raise MysqlRejected(code, message) from None
        return results

    def grant(self, privileges: str) -> str:
        return f"GRANT {privileges} ON *.* TO {self.account};"

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            with suppress(pymysql.Error, OSError):
                connection.close()

    def _connect(self, deadline: Deadline) -> None:
        target = self._target
        connection = self._connection = _Connection(
            host=target.host,
            user=target.user,
            password=target.password.encode(),  # as text it would be sent in Latin-1
            ssl=self._tls,
            ssl_disabled=self._tls_mode == "disable",
            client_flag=CLIENT.MULTI_STATEMENTS,
            autocommit=True,
            program_name="benchhub",
            write_timeout=target.timeout_s,
            defer_connect=True,
        )
        # PyMySQL sets this only for a socket that it opened itself; caching_sha2_password depends on it.
        vars(connection)["_secure"] = bool(target.socket)
        stream = open_socket(target, deadline)
        self._descriptor = stream.fileno()
        deadline.watch(self._descriptor)
        connection.connect(stream)
        connection.encoding = LENIENT_UTF8
        self.opened_at, self._limit_s = time.monotonic(), 0
        self.is_mariadb = "MariaDB" in connection.get_server_info()
        self.account = _quoted_account(target.user, "%")
        with suppress(MysqlRejected, *UNREADABLE):  # a proxy may give a name without a host
            self.account = _quoted_account(*self.rows("SELECT CURRENT_USER()")[0][0].rsplit("@", 1))
        self._set_if_known(
            "time_zone = '+00:00'",  # in which no hour of the year is ambiguous
            "lock_wait_timeout = 2",
            "sql_select_limit = 18446744073709551615",
            "information_schema_stats_expiry = 0",
            "wsrep_sync_wait = 0",
        )

    def _limit_statements(self, seconds: float) -> None:
        """Sets the statement timeout, so that the server stops working on what nobody waits for."""
        if seconds != self._limit_s:
            self._set_if_known(
                f"max_statement_time = {seconds}", f"max_execution_time = {int(seconds * 1000)}"
            )
            self._limit_s = seconds

    def _set_if_known(self, *settings: str) -> None:
        for setting in settings:
            with suppress(MysqlRejected):
                self.rows(f"SET SESSION {setting}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except pymysql.Error as error:
            cause = getattr(error, "original_exception", None) or error.__context__
            if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError):
                raise tls_failure(self._target, cause) from None
            if isinstance(error, pymysql.InternalError) and "sequence number" in str(error):
                raise self._not_mysql() from None
            raise self._failure(*_code_and_message(error)) from None
        except (struct.error, AssertionError, AttributeError, RuntimeError):
            raise self._not_mysql() from None

    def _not_mysql(self) -> PollFailed:
        return PollFailed("reply", f"{self._target.address} does not answer as MySQL does.")

    def _failure(self, code: int, message: str) -> PollFailed:
        target = self._target
        detail = f"{target.address} says: {message.rstrip('.')} (error {code})."
        seen_from = re.search(r"(?:'@|Host )'([^']+)'", message)
        account = _quoted_account(target.user, seen_from[1] if seen_from else "%")
        creation = f"CREATE USER {account} IDENTIFIED BY '...'; GRANT {GRANTS} ON *.* TO {account};"
        if code in WRONG_PASSWORD:
            refusal = f"rejected the password of {account}, or has no such account, or demands TLS of it"
            return PollFailed("password", f"{target.address} {refusal}.", creation)
        if code == PLUGIN_NOT_LOADED:
            return PollFailed(
                "password", f"{detail} It also says so of an account that does not exist.", creation
            )
        if code in (*DENIED, HOST_NOT_ALLOWED, *ACCOUNT_UNUSABLE):
            remedy = creation if code == HOST_NOT_ALLOWED else self.grant(GRANTS) if code in DENIED else None
            return PollFailed("privilege", detail, remedy)
        if code in TLS_DEMANDED:
            return PollFailed("tls", f"TLS with {target.address} failed: {message.rstrip('.')}.")
        if code in CONNECTION_LOST:
            return disconnected(target)
        return PollFailed("timeout" if code in TIMED_OUT else "refused" if code in BUSY else "reply", detail)


def _code_and_message(error: pymysql.Error) -> tuple[int, str]:
    return (error.args[0], str(error.args[1])) if len(error.args) == 2 else (-1, str(error))


def _quoted_account(user: str, host: str) -> str:
    return "@".join("'" + part.replace("\\", "\\\\").replace("'", "''") + "'" for part in (user, host))
