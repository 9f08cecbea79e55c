import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from apps.collectors.catalogue import TITLES, split_name
from apps.collectors.postgresql.activity import activity_gauges
from tests.collectors.polling import failure_of, growth_during, poll_later, rates_in
from tests.support.certificates import identity
from tests.support.monitored_databases import PASSWORD
from tests.support.programs import eventually

WAL_POSITION = "SELECT (pg_current_wal_lsn() - '0/0')::float8"


@pytest.fixture(scope="module", autouse=True)
def shop(postgresql):
    postgresql.sql(
        "CREATE TABLE orders AS SELECT n AS id, repeat('x', 100) AS note FROM generate_series(1, 5000) AS n",
        "CREATE INDEX ON orders (id)",
        "CREATE DATABASE closed",
        "REVOKE CONNECT ON DATABASE closed FROM PUBLIC",
    )


def steady_growth(probe, action):
    """Up to version 14, a database's first statistics arrive late, and look like a reset."""
    return eventually(lambda: "pg.commits_per_s" in (growth := growth_during(probe, action)) and growth)


def test_rows_and_wal_grow_as_the_server_says(postgresql, probe):
    def insert():
        positions[:] = postgresql.sql(WAL_POSITION)[0]
        postgresql.sql("INSERT INTO orders SELECT n FROM generate_series(1, 300) AS n")
        positions.extend(postgresql.sql(WAL_POSITION)[0])
        count = "SELECT sum(tup_inserted) FROM pg_stat_database"
        eventually(
            lambda: postgresql.sql(count)[0][0] >= polled.memory()["counters"]["pg.rows_inserted_per_s"] + 300
        )

    polled, positions = probe(postgresql.url()), []
    (earliest,) = postgresql.sql(WAL_POSITION)[0]
    growth = steady_growth(polled, insert)
    (latest,) = postgresql.sql(WAL_POSITION)[0]
    assert positions[1] - positions[0] <= round(growth["pg.wal.written_bytes_per_s"]) <= latest - earliest
    assert round(growth["pg.rows_inserted_per_s"]) >= 300
    assert {split_name(name)[0] for name in growth} <= TITLES.keys()
    assert "pg.io.read_s_per_s" not in growth  # track_io_timing is off


def test_a_checkpoint_is_counted_and_clears_the_age(postgresql, probe):
    def checkpoint():
        postgresql.sql("UPDATE orders SET note = note")
        assert watcher.poll().metrics["pg.checkpoint.age_bytes"] > 500_000
        before = requested()
        postgresql.sql("CHECKPOINT")
        eventually(lambda: requested() > before)

    def requested():
        poll_later(watcher)
        return watcher.memory()["counters"]["pg.checkpoint.requested_per_s"]

    watcher = probe(postgresql.url())
    growth = steady_growth(probe(postgresql.url()), checkpoint)
    assert growth["pg.checkpoint.requested_per_s"] == pytest.approx(1)
    assert growth["pg.buffers.checkpointer_writes_per_s"] > 50
    assert growth["pg.checkpoint.age_bytes"] < 100_000
    assert growth["pg.checkpoint.age_limit_bytes"] == 2**30


def test_a_spread_checkpoint_shows_while_it_runs(postgresql, probe):
    polled = probe(postgresql.url())
    eventually(lambda: polled.poll().metrics["pg.checkpoint.running"] == 0)
    postgresql.sql("UPDATE orders SET note = note")
    with ThreadPoolExecutor() as pool, postgresql.connect() as backup:
        start = (
            "pg_backup_start('a')"
            if backup.info.server_version >= 150000
            else "pg_start_backup('a', false, false)"
        )
        pool.submit(backup.execute, f"SELECT {start}")
        try:
            eventually(lambda: polled.poll().metrics["pg.checkpoint.running"] == 1)
        finally:
            postgresql.sql("CHECKPOINT")  # hurries it


def test_a_held_lock_shows_its_waiter_and_does_not_hold_up_the_sizes(postgresql, probe):
    polled = probe(postgresql.url())
    with ThreadPoolExecutor() as pool, postgresql.connect() as holder:
        holder.execute("BEGIN; LOCK orders")
        pool.submit(postgresql.sql, "SELECT count(*) FROM orders")
        eventually(lambda: polled.poll().metrics["pg.waits.lock"] == 1)
        metrics, slow = polled.poll().metrics, polled.poll_slow()
    assert metrics["pg.waits.event:lock.relation"] == metrics["pg.sessions.idle_in_transaction"] == 1
    assert metrics["pg.sessions.oldest_transaction_s"] > 0
    assert "pg.total_bytes" in slow.metrics
    assert [warning.split(".")[0] for warning in slow.warnings] == ["Table sizes are left out"]


def test_wait_events_have_one_name_in_every_version():
    waits = [
        ("LWLock", "WALWriteLock"),
        ("LWLock", "WALWrite"),
        ("IO", "WalSync"),
        ("IO", "WALSync"),
        ("Client", "ClientRead"),
    ]
    session = {"backend_type": "client backend", "state": "active", "count": 1, "oldest_s": None}
    gauges = activity_gauges(
        session | {"wait_event_type": kind, "wait_event": event} for kind, event in waits
    )
    assert {name: count for name, count in gauges.items() if ":" in name} == {
        "pg.waits.event:lwlock.walwrite": 2,
        "pg.waits.event:io.walsync": 2,
    }


def test_sizes_and_settings_are_the_servers(postgresql, probe):
    sample = probe(postgresql.url()).poll_slow()
    ((total, index, database, tablespace),) = postgresql.sql(
        "SELECT pg_total_relation_size('orders'), pg_relation_size('orders_id_idx'),"
        " pg_database_size('closed'), pg_tablespace_size('pg_global')"
    )
    assert sample.metrics["pg.table.total_bytes:public.orders"] == total
    assert sample.metrics["pg.table.index_bytes:public.orders"] == pytest.approx(index, abs=32768)
    assert sample.metrics["pg.database.total_bytes:closed"] == database
    assert sample.metrics["pg.tablespace.total_bytes:pg_global"] == tablespace
    for name in (
        "shared_buffers",
        "statement_timeout",
        "lock_timeout",
        "jit",
        "default_transaction_read_only",
    ):
        assert [(sample.variables[name],)] == postgresql.sql(f"SHOW {name}")
    assert sample.warnings == ()


def test_a_direct_connection_bears_its_name_between_polls(postgresql, probe):
    probe(postgresql.add_account("named")).poll()
    names = postgresql.sql("SELECT application_name FROM pg_stat_activity WHERE usename = 'named'")
    assert names == [("benchhub",)]


def test_without_pg_monitor_waits_are_absent_and_not_zero(postgresql, probe):
    polled = probe(postgresql.add_account("limited", ""))
    sample, slow = polled.poll(), polled.poll_slow()
    assert not [name for name in sample.metrics if name.startswith(("pg.waits", "pg.sessions"))]
    assert "pg.database.total_bytes:postgres" in slow.metrics
    assert not {"pg.database.total_bytes:closed", "pg.total_bytes"} & slow.metrics.keys()
    (grant,) = {re.search("GRANT .*;", warning)[0] for warning in sample.warnings + slow.warnings}
    postgresql.sql(grant)
    assert polled.poll().warnings + polled.poll_slow().warnings == ()


def test_a_closed_database_names_the_grant(postgresql, probe):
    failure = failure_of(probe(postgresql.url() + "/closed"), PASSWORD)
    assert (failure.kind, failure.remedy) == (
        "privilege",
        'GRANT CONNECT ON DATABASE "closed" TO "benchhub";',
    )


def test_a_missing_database_is_named(postgresql, probe):
    assert 'says: database "absent" does not exist.' in str(failure_of(probe(postgresql.url() + "/absent")))


def test_a_rejected_address_names_the_line_for_pg_hba(postgresql, probe):
    failure = failure_of(probe(postgresql.url("outsider")), PASSWORD)
    assert failure.kind == "privilege"
    assert failure.remedy.endswith('host "postgres" "outsider" 127.0.0.1/32 scram-sha-256')


def test_a_client_certificate_logs_in(postgresql, probe):
    url, client = postgresql.add_account("certified"), identity("certified")
    assert failure_of(probe(url, tls="require")).kind == "tls"
    assert probe(url, tls_cert=client.certificate, tls_key=client.key).poll().warnings == ()


def test_the_workers_own_password_is_not_lent(postgresql, probe, monkeypatch, tmp_path):
    (tmp_path / "passwords").write_text(f"*:*:*:*:{PASSWORD}\n")
    (tmp_path / "passwords").chmod(0o600)
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "passwords"))
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    assert failure_of(probe(postgresql.url(password=""))).kind == "password"


def test_reset_statistics_leave_a_gap(postgresql, probe):
    polled, reset_at = probe(postgresql.url()), "SELECT max(stats_reset) FROM pg_stat_database"
    polled.poll()
    before = postgresql.sql(reset_at)
    postgresql.sql("SELECT pg_stat_reset()")
    eventually(lambda: postgresql.sql(reset_at) != before)
    assert rates_in(poll_later(polled)) == []
