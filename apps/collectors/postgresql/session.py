"""A persistent connection to PostgreSQL, which turns the driver's errors into PollFailed."""

import math
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.rows import dict_row

from apps.collectors.deadline import Deadline
from apps.collectors.model import BadSource, PollFailed
from apps.collectors.network import disconnected, first_that_answers, refused, resolve
from apps.collectors.reading import RawReading
from apps.collectors.target import SourceTarget
from apps.collectors.tls import database_tls_mode, pem_files, tls_context, tls_failure

SOCKET = re.compile(r"(/[^,]*)/\.s\.PGSQL\.(\d+)")
OLDEST_VERSION = 12
# Statements sent in one message are one transaction, which the server ends itself, also on an error. So these
# never stay on a connection that a pooler lends on, and need no BEGIN, which statement pooling refuses.
PROTECTIONS = """
    SET TRANSACTION READ ONLY; SET LOCAL search_path = pg_catalog; SET LOCAL jit = off;
    SET LOCAL application_name = benchhub; SET LOCAL lock_timeout = '1s'; SET LOCAL statement_timeout = {};"""
# A name given on connecting would pass to PgBouncer's next client. A pooler makes up the process id it tells.
NAME_IF_DIRECT = "SELECT set_config('application_name', 'benchhub', false) WHERE pg_backend_pid() = {}"
TIMED_OUT = ("57014", "55P03")
DENIED = "42501"
WRONG_PASSWORD = re.compile(
    r"(password|SASL) authentication failed|no password supplied|role .* does not exist"
)


class PostgresqlRejected(Exception):
    """The server refused one statement. The connection is still good."""

    def __init__(self, state: str, message: str) -> None:
        super().__init__(message)
        self.state = state


class PostgresqlSession:
    def __init__(self, target: SourceTarget) -> None:
        if not target.user:
            raise BadSource(f"The URL needs a user, as in {target.kind.example_url}.")
        if target.socket and not SOCKET.fullmatch(target.socket):
            raise BadSource("The socket is the file's whole path, such as /run/postgresql/.s.PGSQL.5432.")
        self._target = target
        self._tls_mode = database_tls_mode(target)
        tls_context(target, self._tls_mode)  # libpq would find a bad certificate only on connecting
        self._connection: psycopg.Connection[dict[str, Any]] | None = None
        self._limit_s = 0.0
        self._is_direct = False
        self._prepared: dict[str, str] = {}  # names, by statement
        self._database = target.path.removeprefix("/") or "postgres"
        self._role = _quoted(target.user)
        self.grant = f"GRANT pg_monitor TO {self._role};"
        self.version = 0

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Connects if need be, and limits the block to that many seconds. Raises PollFailed."""
        target = self._target
        is_new = self._connection is None
        connection = self._connection = self._connection or self._connect()
        self._limit_s = seconds
        self.version = connection.info.server_version // 10000
        if self.version < OLDEST_VERSION:
            raise PollFailed("reply", f"{target.address} is older than PostgreSQL {OLDEST_VERSION}.")
        with Deadline(target.address, seconds) as deadline:
            try:
                deadline.watch(connection.fileno())
                if is_new:
                    self._is_direct = bool(self.rows(NAME_IF_DIRECT.format(connection.info.backend_pid)))
                yield
            except psycopg.Error:
                raise disconnected(target) from None
            except PostgresqlRejected as error:
                detail = f"{target.address} says: {error}."
                if error.state == DENIED:
                    raise PollFailed("privilege", detail, self.grant) from None
                raise PollFailed("timeout" if error.state in TIMED_OUT else "reply", detail) from None

    @contextmanager
    def part(self, reading: RawReading, what: str, is_monitor: bool = False) -> Iterator[None]:
        """Turns a refused statement or an unreadable value in the block into a warning on the reading."""
        with reading.part(what):
            try:
                yield
            except PostgresqlRejected as error:
                needs_grant = error.state == DENIED and not is_monitor
                reading.leave_out(what, self.grant if needs_grant else f"The server says: {error}.")

    def rows(self, statement: str) -> list[dict[str, Any]]:
        """Runs the statement in a read-only transaction of its own, with time limits."""
        cursor = self.execute(PROTECTIONS.format(int(self._limit_s * 1000)) + statement)
        while cursor.nextset():
            pass
        return cursor.fetchall() if cursor.description else []

    def prepared_rows(self, statement: str) -> list[dict[str, Any]]:
        """Like `rows`, but prepared once unless there is a pooler. Planning is most of a poll's cost."""
        if not self._is_direct:
            return self.rows(statement)
        if statement not in self._prepared:
            name = f"benchhub_{len(self._prepared)}"
            self.rows(f"PREPARE {name} AS {statement}")
            self._prepared[statement] = name
        return self.rows(f"EXECUTE {self._prepared[statement]}")

    def execute(self, statement: str) -> psycopg.Cursor[dict[str, Any]]:
        """Runs the statement outside a transaction, as ALTER SYSTEM needs."""
        assert self._connection
        try:
            return self._connection.execute(statement)
        except psycopg.Error as error:
            if self._connection.closed or not error.sqlstate:
                raise
            raise PostgresqlRejected(error.sqlstate, error.diag.message_primary or error.sqlstate) from None

    def close(self) -> None:
        connection, self._connection = self._connection, None
        self._prepared.clear()
        if connection:
            connection.close()

    def _connect(self) -> psycopg.Connection[dict[str, Any]]:
        target = self._target
        with Deadline(target.address, target.timeout_s) as deadline:
            if socket := SOCKET.fullmatch(target.socket):
                return self._attempt(deadline, socket[1], "", int(socket[2]))
            return first_that_answers(
                resolve(target.host, deadline),
                lambda address: self._attempt(deadline, target.host, address, target.port),
            )

    def _attempt(
        self, deadline: Deadline, host: str, address: str, port: int
    ) -> psycopg.Connection[dict[str, Any]]:
        target = self._target
        # Every credential is stated, if only as a missing file, or libpq would lend the worker's own.
        with pem_files(target) as paths:
            system_authorities = self._tls_mode == "verify-full" and "tls_ca" not in target.options
            try:
                return psycopg.connect(
                    host=host,
                    hostaddr=address,
                    port=port,
                    dbname=self._database,
                    user=target.user,
                    password=target.password,
                    passfile=paths["tls_key"] + ".none",
                    sslmode=self._tls_mode,
                    sslrootcert=(system_authorities and ssl.get_default_verify_paths().cafile)
                    or paths["tls_ca"],
                    sslcert=paths["tls_cert"],
                    sslkey=paths["tls_key"],
                    gssencmode="disable",
                    connect_timeout=math.ceil(deadline.remaining_s()),
                    client_encoding="UTF8",
                    autocommit=True,
                    prepare_threshold=None,  # psycopg would prepare on a pooled connection too
                    row_factory=dict_row,
                )
            except psycopg.Error as error:
                raise self._connection_failure(str(error)) from None

    def _connection_failure(self, message: str) -> PollFailed:
        """Classifies a failed connection by libpq's message, since it gives no error code."""
        target = self._target
        reason = re.split(r"failed: (?=FATAL)|FATAL: +|(?:port \d+|\") failed: ", message.splitlines()[0])[-1]
        detail = f"{target.address} says: {reason.rstrip('.')}."
        if WRONG_PASSWORD.search(message):
            return PollFailed(
                "password",
                f"{target.address} rejected the password of {self._role}, or has no such role.",
                f"CREATE ROLE {self._role} LOGIN PASSWORD '...' IN ROLE pg_monitor;",
            )
        if re.search(r"certificate|SSL error|does not support SSL", message):
            return tls_failure(target, reason)
        if seen_from := re.search(r'pg_hba\.conf .*host "([^"]+)"', message):
            origin = f"{seen_from[1]}/{128 if ':' in seen_from[1] else 32}"
            rule = "local {} {}" if target.socket else "host {} {} " + origin
            return PollFailed(
                "privilege",
                detail,
                f"In pg_hba.conf: {rule.format(_quoted(self._database), self._role)} scram-sha-256",
            )
        if "permission denied for database" in message:
            return PollFailed(
                "privilege", detail, f"GRANT CONNECT ON DATABASE {_quoted(self._database)} TO {self._role};"
            )
        if re.search(r"authentication failed|not permitted to log in|Permission denied", message):
            return PollFailed("privilege", detail)
        if re.search(r"Connection refused|No such file", message):
            return refused(target)
        if "closed the connection" in message:
            return disconnected(target)
        if "FATAL" in message:
            return PollFailed("refused", detail)
        if re.search(r"unreachable|No route|Cannot assign|not supported", message):
            return PollFailed("unreachable", f"{target.address} cannot be reached: {reason.rstrip('.')}.")
        return PollFailed("reply", f"{target.address} does not answer as PostgreSQL does.")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
