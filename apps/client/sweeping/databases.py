"""Sets a server's global variables, and knows how to put them back."""

import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, Protocol

from apps.client.sweeping.templates import AxisValue, BadPlan
from apps.collectors.model import BadSource, PollFailed
from apps.collectors.registry import KINDS
from apps.collectors.target import SourceTarget, parse_target

STATEMENT_TIMEOUT_S = 120  # a buffer pool takes a while to resize
RELOAD_TIMEOUT_S = 10
TRUNCATED = 1292
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
# PostgreSQL takes each of their elements as a literal of its own.
QUOTED_LISTS = ("search_path", "temp_tablespaces", "local_preload_libraries", "session_preload_libraries")
OVERRIDING = ("command line", "database", "user", "database user", "global")


class DatabaseError(Exception):
    def __init__(self, detail: str, is_refusal: bool = False) -> None:
        super().__init__(detail)
        self.is_refusal = is_refusal  # the server has turned the statement down, and would again


class Database(Protocol):
    name: str  # its URL, without the password

    def undoing(self, variable: str) -> str:
        """Returns the statement that gives the variable its present value again."""

    def set(self, variable: str, value: AxisValue) -> None: ...

    def execute(self, statement: str) -> None: ...


def database_at(url: str) -> Database:
    scheme = url.partition("://")[0].lower()
    kind = next((kind for kind in KINDS if kind.is_database and scheme in (kind.scheme, *kind.aliases)), None)
    if kind is None:
        raise BadPlan("`database` begins with mysql:// or postgresql://.")
    try:
        target = parse_target(kind, url, {})
    except BadSource as error:
        raise BadPlan(f"`database`: {error}") from None
    return Mysql(target) if kind.scheme == "mysql" else Postgresql(target)


@contextmanager
def _connected(session_class: Any, target: SourceTarget) -> Iterator[Any]:
    """Opens a new session, since a prepare step may have restarted the server."""
    try:
        with closing(session_class(target)) as session, session.within(STATEMENT_TIMEOUT_S):
            yield session
    except PollFailed as error:
        raise DatabaseError(error.detail, error.kind in ("privilege", "password", "reply")) from None
    except BadSource as error:
        raise DatabaseError(str(error), is_refusal=True) from None


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class Mysql:
    def __init__(self, target: SourceTarget) -> None:
        self._target, self.name = target, target.display_url

    def _results(self, statements: str) -> list[Any]:
        from apps.collectors.mysql.session import MysqlSession

        with _connected(MysqlSession, self._target) as session:
            session.rows("SET SESSION sql_mode = 'NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES'")
            return list(session.results(statements))

    def undoing(self, variable: str) -> str:
        value = self._results(f"SELECT @@GLOBAL.{variable}")[0][0][0]
        literal = "NULL" if value is None else _quoted(value) if isinstance(value, str) else value
        return f"SET GLOBAL {variable} = {literal}"

    def set(self, variable: str, value: AxisValue) -> None:
        literal = value.text if NUMBER.fullmatch(value.text) else _quoted(value.text)
        for _, code, message in self._results(f"SET GLOBAL {variable} = {literal}; SHOW WARNINGS")[-1]:
            if code == TRUNCATED:  # the run would bear the name of a value that it never had
                raise DatabaseError(f"{self._target.address} says: {message}.")

    def execute(self, statement: str) -> None:
        self._results(statement)


class Postgresql:
    def __init__(self, target: SourceTarget) -> None:
        self._target, self.name = target, target.display_url

    def _rows(self, statement: str) -> list[dict[str, Any]]:
        from apps.collectors.postgresql.session import PostgresqlSession

        with _connected(PostgresqlSession, self._target) as session:
            return list(session.rows(statement))

    def undoing(self, variable: str) -> str:
        named = f"lower(name) = {_quoted(variable.lower())}"
        may_reload = "has_function_privilege('pg_reload_conf()', 'EXECUTE') AS may_reload"
        found = self._rows(f"SELECT context, source, {may_reload} FROM pg_settings WHERE {named}")
        if not found:
            raise DatabaseError(f"{self._target.address} has no such setting.")
        if found[0]["context"] in ("postmaster", "internal"):
            raise DatabaseError(
                "It changes only with a restart. Put it in [matrix], and restart in `prepare`."
            )
        if not found[0]["may_reload"]:
            raise DatabaseError(f"The role {self._target.user} may not call pg_reload_conf().")
        if (source := found[0]["source"]) in OVERRIDING:
            raise DatabaseError(f"ALTER SYSTEM would not change it, as it is set by: {source}.")
        own_file = "sourcefile LIKE '%postgresql.auto.conf'"
        held = self._rows(f"SELECT setting FROM pg_file_settings WHERE {named} AND {own_file} ORDER BY seqno")
        return _altering(variable, held[-1]["setting"]) if held else f"ALTER SYSTEM RESET {variable}"

    def set(self, variable: str, value: AxisValue) -> None:
        self.execute(_altering(variable, value.text))

    def execute(self, statement: str) -> None:
        """Runs the statement and reloads the configuration. Returns once new sessions have the value."""
        from apps.collectors.postgresql.session import PostgresqlSession

        with _connected(PostgresqlSession, self._target) as session:
            session.execute(statement)
            asked_at = session.rows("SELECT clock_timestamp() AS at, pg_reload_conf()")[0]["at"]
        deadline = time.monotonic() + RELOAD_TIMEOUT_S
        while self._rows("SELECT pg_conf_load_time() AS at")[0]["at"] < asked_at:
            if time.monotonic() > deadline:
                raise DatabaseError(f"{self._target.address} did not read its configuration again.")
            time.sleep(0.05)


def _altering(variable: str, text: str) -> str:
    parts = (
        [part.strip().strip('"') for part in text.split(",")] if variable.lower() in QUOTED_LISTS else [text]
    )
    literals = (
        "E" + _quoted(part.replace("\\", "\\\\")) if "\\" in part else _quoted(part) for part in parts
    )
    return f"ALTER SYSTEM SET {variable} = {', '.join(literals)}"
