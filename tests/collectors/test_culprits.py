from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psycopg
import pymysql
import pytest

from apps.collectors.culprit_events import event_of
from apps.collectors.culprits import Activity, sightings
from apps.collectors.mysql.culprits import began_with_wait
from tests.support.programs import eventually


@pytest.fixture(scope="module")
def mysql(mariadb):
    mariadb.sql("CREATE DATABASE bank", "CREATE TABLE bank.accounts (id INT PRIMARY KEY, pin CHAR(9))")
    mariadb.sql("INSERT INTO bank.accounts VALUES (1, '')")
    yield mariadb
    mariadb.sql("DROP DATABASE bank")


@pytest.fixture(scope="module")
def pg(postgresql):
    postgresql.sql("CREATE SCHEMA bank", "CREATE TABLE bank.accounts AS SELECT 1 AS id, '' AS pin")
    yield postgresql
    postgresql.sql("DROP SCHEMA bank CASCADE")


@contextmanager
def session(server, *statements, busy_with=None):
    """Gives its id."""
    is_mysql = server.scheme == "mysql"
    with server.connect() as connection, ThreadPoolExecutor() as pool:
        number = connection.thread_id() if is_mysql else connection.info.backend_pid
        for statement in statements:
            connection.cursor().execute(statement)
        if busy_with:
            pool.submit(connection.cursor().execute, busy_with)
        try:
            yield number
        finally:
            if busy_with:
                with suppress(pymysql.Error, psycopg.Error):
                    server.sql(f"KILL {number}" if is_mysql else f"SELECT pg_terminate_backend({number})")


def culprits(probe, kind):
    def look():
        probe.poll()
        return [seen for seen in probe.look_for_culprits() if seen.kind == kind]

    return eventually(look, kind)


WAITER = "UPDATE bank.accounts SET pin = 'other'"
HOLD_ROW = ("BEGIN", "UPDATE bank.accounts SET pin = 'secret' WHERE id = 1")


@pytest.mark.parametrize("holding", [HOLD_ROW, ["LOCK TABLES bank.accounts WRITE"]], ids=["row", "table"])
def test_mysql_names_the_holder_of_a_lock(mysql, probe, holding):
    with (
        session(mysql, *holding, busy_with="SELECT SLEEP(600), 'secret'") as holder,
        session(mysql, busy_with=WAITER),
    ):
        (seen,) = culprits(probe(mysql.url()), "blocker")
    assert (seen.session, seen.user, seen.statement) == (holder, "root", "SELECT SLEEP(?), ?")


def test_postgresql_names_the_head_of_a_queue_and_its_last_statement(pg, probe):
    with (
        session(pg, *HOLD_ROW) as holder,
        session(pg, busy_with=WAITER),
        session(pg, busy_with=WAITER),
    ):
        (seen,) = culprits(probe(pg.url()), "blocker")
    assert event_of(seen).text == (
        f"Session {holder} (user admin) held the lock that 2 sessions waited for, "
        "idle after “UPDATE bank.accounts SET pin = ? WHERE id = ?”."
    )


@pytest.mark.parametrize(
    ("server", "statement", "shown"),
    [
        ("mysql", "DO BENCHMARK(1e11, SHA2('secret', 0)) # secret", "DO BENCHMARK(?, SHA2(?, ?))"),
        ("pg", "DO $x$ BEGIN LOOP PERFORM 'secret'; END LOOP; END $x$", "DO ?"),
    ],
)
def test_a_long_statement_is_named(request, probe, server, statement, shown):
    server = request.getfixturevalue(server)
    with session(server, busy_with=statement) as number:
        (seen,) = culprits(probe(server.url()), "long-statement")
    assert (seen.session, seen.statement) == (number, shown)


def test_brief_waits_and_deadlocks_have_no_culprit():
    brief = [Activity(1, "", "idle", 9, False), Activity(2, "", "waiting", 0.1, False)]
    circle = [Activity(1, "", "waiting", 9, True), Activity(2, "", "waiting", 9, True)]
    assert sightings(brief, {2: [1]}, 100) == sightings(circle, {1: [2], 2: [1]}, 100) == []


def test_of_several_possible_holders_the_one_that_began_with_the_wait_fits():
    ages_s = {1: 300, 2: 4.1, 3: 0.2, 4: 4, 5: 2}
    activities = [Activity(number, "", "idle", age_s, False) for number, age_s in ages_s.items()]
    assert began_with_wait({4, 5}, activities, within_s=0.5) == {2, 4}
