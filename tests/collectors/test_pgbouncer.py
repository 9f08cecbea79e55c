"""BenchHub and an application take turns on one pooled connection."""

from contextlib import closing

import psycopg
import pytest

from apps.client.sweeping.templates import AxisValue
from apps.client.sweeping.variables import ServerVariables
from apps.collectors.model import PollFailed
from apps.collectors.postgresql.session import PostgresqlSession
from apps.collectors.registry import KINDS
from apps.collectors.target import parse_target
from tests.collectors.polling import failure_of
from tests.support.monitored_pooler import POOL_MODES, pgbouncer_server

STATE = """
    SELECT (SELECT json_object_agg(name, setting) FROM pg_settings),
           (SELECT count(*) FROM pg_prepared_statements)"""


@pytest.fixture(scope="module")
def pooler(postgresql):
    postgresql.add_account("application", "SUPERUSER")
    postgresql.sql("CREATE TABLE stock AS SELECT 1 AS count")
    with pgbouncer_server(postgresql, "application") as server:
        yield server
    postgresql.sql("DROP TABLE stock")


@pytest.fixture(params=POOL_MODES)
def url(request, pooler):
    """Afterwards, the application finds its connection as it was."""

    def application():
        with psycopg.connect(pooler.url(request.param), autocommit=True) as connection:
            connection.execute("UPDATE stock SET count = count + 1")
            return connection.execute(STATE).fetchone()

    before = application()
    yield pooler.url(request.param)
    assert application() == before


def session_at(url):
    kind = next(kind for kind in KINDS if kind.scheme == "postgresql")
    return closing(PostgresqlSession(parse_target(kind, url, {"timeout_s": "60"})))


def test_polls_leave_nothing_behind(url, probe, postgresql):
    with closing(probe(url)) as polled:
        for _ in range(7):  # psycopg would prepare a statement on its sixth use
            assert polled.poll().warnings == ()
        slow = polled.poll_slow()
    assert (slow.warnings, "pg.table.total_bytes:public.stock" in slow.metrics) == ((), True)
    for name in ("statement_timeout", "lock_timeout", "search_path", "jit"):
        assert [(slow.variables[name],)] == postgresql.sql(f"SHOW {name}")


def test_every_statement_is_protected_though_the_connection_is_shared(url):
    names = ("transaction_read_only", "search_path", "lock_timeout", "statement_timeout", "jit")
    with session_at(url) as session:
        with session.within(60):
            session.rows("RESET ALL")
            (row,) = session.rows("SELECT " + ", ".join(f"current_setting('{n}') AS {n}" for n in names))
        assert list(row.values()) == ["on", "pg_catalog", "1s", "1min", "off"]
        with pytest.raises(PollFailed, match="read-only"), session.within(60):
            session.rows("UPDATE public.stock SET count = 0")


def test_a_poll_that_times_out_midway_leaves_nothing_behind(url):
    with session_at(url) as session, pytest.raises(PollFailed) as raised, session.within(0.2):
        session.rows("SELECT pg_sleep(600)")
    assert raised.value.kind == "timeout"


def test_a_sweep_sets_and_restores_a_variable(url, postgresql, tmp_path):
    variables = ServerVariables([f"{url}?timeout_s=60"], tmp_path / "variables.json")
    variables.read_originals(["work_mem"])
    variables.apply({"work_mem": AxisValue("9MB", "9MB")})
    changed = postgresql.sql("SHOW work_mem")
    variables.restore(print)
    assert changed == [("9MB",)]


def test_the_pooler_rejecting_a_password_is_named(pooler, probe):
    assert failure_of(probe(pooler.url("transaction", "wrong"))).kind == "password"
