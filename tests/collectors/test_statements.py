import json
from dataclasses import asdict

import pytest

from apps.collectors.statements import Counts, NotCounted, StatementTally, Statistics, statement_costs

DIGESTS = "performance_schema.events_statements_summary_by_digest"


def counted_during(polled, action):
    stored = json.loads(json.dumps(asdict(polled.read_statements().counts)))
    polled.poll()
    polled.poll_slow()
    action()
    polled.close()
    statements, _ = statement_costs(Counts(**stored), polled.read_statements())
    return {one["sql"]: one for one in statements}


def test_digests_are_counted_without_polls_or_values(mariadb, probe):
    polled = probe(mariadb.add_account("counter"))
    with pytest.raises(NotCounted, match=f"GRANT SELECT ON {DIGESTS} TO 'counter'"):
        polled.read_statements()
    nap = "SELECT SLEEP(0.02) + LENGTH('planted')"
    mariadb.sql(f"GRANT SELECT ON {DIGESTS} TO counter", nap)

    found = counted_during(polled, lambda: mariadb.sql(nap, nap, "DROP USER IF EXISTS 'planted'"))

    dearest, other = sorted(found.values(), key=lambda one: "SLEEP" not in one["sql"])
    assert (dearest["calls"], other["calls"]) == (2, 1)
    assert 40 <= dearest["time_ms"] < 40_000
    assert "planted" not in str(found)
    with pytest.raises(NotCounted, match="reset"):
        counted_during(polled, lambda: mariadb.sql(f"TRUNCATE {DIGESTS}", *[nap] * 4))
    mariadb.sql("DROP USER counter")


def test_pg_stat_statements_are_counted_without_polls_or_values(postgresql, probe):
    polled = probe(postgresql.url())
    with pytest.raises(NotCounted, match="not created"):
        polled.read_statements()
    postgresql.sql("CREATE EXTENSION pg_stat_statements", "SELECT pg_sleep(0.01)")
    work = [
        *["SELECT pg_sleep(0.02)"] * 2,
        "CREATE ROLE counted PASSWORD 'planted'",
        "ALTER ROLE counted SET app.key = planted",
        "DO $$BEGIN PERFORM 'planted'; END$$ -- planted",
    ]

    found = counted_during(polled, lambda: postgresql.sql(*work))

    assert {sql: one["calls"] for sql, one in found.items()} == {
        "SELECT pg_sleep(?)": 2,
        "CREATE ROLE counted PASSWORD …": 1,
        "ALTER ROLE counted SET app.key = …": 1,
        "DO ?": 1,
    }
    assert 40 <= found["SELECT pg_sleep(?)"]["time_ms"] < 40_000
    with pytest.raises(NotCounted, match="reset"):
        counted_during(polled, lambda: postgresql.sql("SELECT pg_stat_statements_reset()"))
    postgresql.sql("DROP ROLE counted", "DROP EXTENSION pg_stat_statements")


def statistics(calls, **losses):
    tallies = {sql: StatementTally(count, 2.0 * count, "") for sql, count in calls.items()}
    return Statistics(Counts(tallies, **losses), "postgresql", {sql: sql for sql in calls})


def test_an_evicted_statement_is_left_out_and_the_dearest_are_kept():
    before = statistics({"SELECT evicted": 900, "SELECT * FROM t1": 10}).counts
    many = {f"SELECT c{number}": number for number in range(1, 80)}
    calls = {"SELECT evicted": 800, "SELECT * FROM t1": 110, "SELECT * FROM t2": 50, **many}

    statements, hint = statement_costs(before, statistics(calls, evictions=1))

    assert statements[0] == {"sql": "SELECT * FROM tN", "calls": 150, "time_ms": 300}
    assert [one["calls"] for one in statements[1:]] == list(range(79, 30, -1))
    assert "evicted" in hint


def test_digests_that_lack_the_prepared_statements_are_not_kept():
    with pytest.raises(NotCounted, match="--db-ps-mode=disable"):
        statement_costs(Counts({}), statistics({"COMMIT": 100}, prepared=1800))
