"""One refused statement or odd value costs only its own metrics."""

import pytest

from apps.collectors.linux.procfs import parse_files
from apps.collectors.mysql import session as mysql
from apps.collectors.mysql.status import DATA_WRITTEN, binlog_number
from apps.collectors.node_exporter import parse_exposition
from apps.collectors.postgresql import reader as postgresql_reader
from apps.collectors.postgresql import session as pg
from apps.collectors.postgresql.statistics import parts_of
from tests.collectors.polling import growth_during
from tests.collectors.test_proc import files
from tests.support.programs import eventually

AS_ON_AURORA = "pg_current_wal_lsn(), pg_control_checkpoint(), pg_stat_get_wal_receiver()"


@pytest.fixture
def meddle(monkeypatch):
    """Passes the replies of the real MySQL server through `change(statements, results)`."""
    real = mysql.MysqlSession.results

    def install(change):
        monkeypatch.setattr(mysql.MysqlSession, "results", lambda self, sql: change(sql, real(self, sql)))

    return install


def refuse(results):
    raise mysql.MysqlRejected(1235, "This version doesn't yet support it")


ODDITIES = {
    "refused": refuse,
    "no row": lambda results: [() for _ in results],
    "nulls": lambda results: [tuple((row[0], *[None] * (len(row) - 1)) for row in rows) for rows in results],
    "words": lambda results: [tuple(("odd",) * len(row) for row in rows) for rows in results],
}


@pytest.mark.parametrize("oddity", ODDITIES)
def test_no_single_mysql_statement_fails_a_poll(mariadb, probe, meddle, oddity):
    asked = []
    meddle(lambda sql, results: asked.append(sql) or results)
    whole = probe(mariadb.url()).poll().metrics.keys()
    for odd in dict.fromkeys(asked):
        meddle(lambda sql, results, odd=odd: ODDITIES[oddity](results) if sql == odd else results)
        polled = probe(mariadb.url())
        sample = polled.poll()
        polled.close()
        assert "mysql.binlog.file_number" in sample.metrics or "mysql.threads_running" in sample.metrics, odd
        assert oddity != "refused" or sample.warnings or sample.metrics.keys() == whole, odd


@pytest.mark.parametrize(
    "refused", ["GLOBAL VARIABLES", "GRANTS", "_tablespaces", "information_schema.tables"]
)
def test_no_single_mysql_statement_fails_a_slow_poll(mariadb, probe, meddle, refused):
    meddle(lambda sql, results: refuse(results) if refused in sql else results)
    sample = probe(mariadb.url()).poll_slow()
    assert len(sample.warnings) == 1
    assert (sample.variables is None) == (refused == "GLOBAL VARIABLES")
    assert ("mysql.tables" in sample.metrics) == (refused != "information_schema.tables")


def test_an_aurora_reader_without_an_innodb_status_loses_only_the_checkpoint_age(mariadb, probe, meddle):
    def as_aurora(sql, results):
        if "ENGINE INNODB" in sql:
            return [()]
        kept = (row for row in results[0] if not any(word in str(row[0]) for word in ("checkpoint", "lsn")))
        return [tuple(kept), *results[1:]]

    whole = probe(mariadb.url()).poll().metrics
    meddle(as_aurora)
    sample = probe(mariadb.url()).poll()
    lost = whole.keys() - sample.metrics.keys() - {"mysql.redo.capacity_bytes"}
    assert {name.split(".")[1] for name in lost} == {"checkpoint"}
    assert sample.warnings == (
        "The checkpoint age and the LSN are left out. The server shows no InnoDB status.",
    )


def test_innodbs_own_binlog_is_numbered_from_zero(mariadb, probe, meddle):
    names = iter(["binlog-000000.ibb", "binlog-000001.ibb"])
    meddle(
        lambda sql, results: (
            [((next(names), 4096),)] if sql.endswith(("MASTER STATUS", "LOG STATUS")) else results
        )
    )
    growth = growth_during(probe(mariadb.url()), lambda: None)
    assert (growth["mysql.binlog.file_number"], round(growth["mysql.binlog.rotations_per_s"])) == (1, 1)
    assert [binlog_number(name) for name in ("db-1.bin.000012", "binlog.1000000", "binlog")] == [
        12,
        10**6,
        None,
    ]


def test_bytes_that_are_no_text_in_another_sessions_statement_cost_nothing(mariadb, probe):
    polled = probe(mariadb.url())
    with mariadb.connect() as holder, mariadb.connect() as waiter:
        holder.query("DO GET_LOCK('odd', 0)")
        # Half of a surrogate pair, which the server takes for a character. The reply is not waited for.
        waiter._execute_command(3, b"DO GET_LOCK('odd', 90) /* \xed\xa0\x80 */")
        eventually(
            lambda: mariadb.sql("SELECT 1 FROM information_schema.processlist WHERE state = 'User lock'")
        )
        sample = polled.poll()
    assert (sample.warnings, sample.metrics["mysql.locks.metadata_waiters"]) == ((), 0)


def test_postgresql_that_refuses_what_aurora_does_loses_only_those_metrics(postgresql, probe, monkeypatch):
    ((version,),) = postgresql.sql("SELECT current_setting('server_version_num')::int / 10000")
    functions = AS_ON_AURORA + (", pg_stat_get_wal()" if version >= 14 else "")
    postgresql.sql("CREATE DATABASE aurora")
    postgresql.sql(f"REVOKE EXECUTE ON FUNCTION {functions} FROM PUBLIC", database="aurora")
    polled, plain = probe(postgresql.url() + "/aurora"), probe(postgresql.url())
    sample = polled.poll()
    plain.poll()

    def read(one):
        return {name for name in [*one.poll().metrics, *one.memory()["counters"]] if ":" not in name}

    lost = read(plain) - read(polled)
    assert {name for name in lost if not name.startswith("pg.wal.")} == {"pg.checkpoint.age_bytes"}
    assert "pg.wal.written_bytes_per_s" in lost
    assert [warning for warning in sample.warnings if "pg_current_wal_lsn" in warning] == [
        "WAL bytes and the checkpoint age are left out. "
        "The server says: permission denied for function pg_current_wal_lsn."
    ]

    errors = postgresql.log.read_text().count("permission denied for function")
    assert polled.poll().warnings == sample.warnings
    assert postgresql.log.read_text().count("permission denied for function") == errors

    postgresql.sql(f"GRANT EXECUTE ON FUNCTION {functions} TO PUBLIC", database="aurora")
    polled._reader._retry_at -= postgresql_reader.RETRY_REFUSED_S
    assert polled.poll().warnings == ()


def test_no_single_postgresql_statement_fails_a_poll(postgresql, probe, monkeypatch):
    real, polled = pg.PostgresqlSession.execute, probe(postgresql.url())
    polled.poll()
    for what, part in parts_of(polled._reader._session.version).items():
        monkeypatch.setattr(
            pg.PostgresqlSession,
            "execute",
            lambda self, sql, part=part: real(self, sql.replace(part, "SELECT absent()")),
        )
        polled.close()
        sample = polled.poll()
        assert [warning.partition(" are left out")[0] for warning in sample.warnings] == [what]
        assert {"pg.uptime_s", "pg.sessions.active"} & sample.metrics.keys()


def test_refused_settings_leave_postgresqls_sizes(postgresql, probe):
    postgresql.sql("CREATE DATABASE unsettled")
    postgresql.sql("REVOKE SELECT ON pg_settings FROM PUBLIC", database="unsettled")
    sample = probe(postgresql.url() + "/unsettled").poll_slow()
    assert ("pg.total_bytes" in sample.metrics, sample.variables) == (True, None)
    assert sample.warnings == (
        "The server's settings are left out. The server says: permission denied for view pg_settings.",
    )


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("uptime", "odd"),
        ("loadavg", "odd"),
        ("stat", "btime odd\nprocesses odd"),
        ("diskstats", "8 0 sdz" + " odd" * 11),
        ("net/dev", "eth9: No statistics available."),
    ],
)
def test_an_odd_line_in_proc_costs_only_itself(path, line):
    clean = files(0)
    reading = parse_files(clean | {path: line if path == "uptime" else clean.get(path, "") + line}, 4096)
    assert reading.counters == parse_files(clean, 4096).counters
    assert len(reading.warnings) == 1


def test_an_odd_line_of_node_exporter_costs_only_itself():
    reading = parse_exposition(
        'node_load1 2\nnode_load5 odd\nnode_cpu_seconds_total{a="b"} 1\nnode_load15 3\n'
    )
    assert (reading.gauges, len(reading.warnings)) == ({"load.1m": 2, "load.15m": 3}, 1)


def test_data_written_leaves_out_the_redo_log(mariadb, probe):
    mariadb.sql(
        "CREATE DATABASE logged", "CREATE TABLE logged.t (note CHAR(200))", "INSERT INTO logged.t VALUES ('')"
    )

    def pages():
        names = "'Innodb_pages_written', 'Innodb_dblwr_pages_written'"
        rows = mariadb.sql(f"SHOW GLOBAL STATUS WHERE variable_name IN ({names})")
        return sum(int(count) for _, count in rows)

    def write():
        mariadb.sql(
            *["UPDATE logged.t SET note = REPEAT(UUID(), 5)"] * 500, "FLUSH TABLES logged.t FOR EXPORT"
        )

    polled, before = probe(mariadb.url()), pages()
    growth = growth_during(polled, write)
    mariadb.sql("DROP DATABASE logged")
    written_pages = round(growth[DATA_WRITTEN] / 16384, 3)
    assert growth["mysql.redo.written_bytes_per_s"] > 150_000
    assert written_pages >= 1
    assert written_pages.is_integer()
    eventually(lambda: written_pages <= pages() - before)  # a page is counted when its write has ended
