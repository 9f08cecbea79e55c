"""The slow poll: reads sizes and settings."""

from apps.collectors.postgresql.session import PostgresqlSession
from apps.collectors.reading import RawReading
from apps.collectors.sizes import MAX_SCHEMAS, MAX_TABLES, largest
from apps.collectors.variables import shown_value

# What this transaction set for itself is not the server's setting.
SETTINGS = """
    SELECT name, CASE source WHEN 'session' THEN concat(reset_val, CASE WHEN reset_val <> '0' THEN unit END)
                 ELSE current_setting(name) END AS value
    FROM pg_settings
    WHERE source <> 'client' AND name <> 'application_name' AND name NOT LIKE 'transaction\\_%'"""
IS_MONITOR = "SELECT pg_has_role('pg_monitor', 'usage') AS is_monitor"
# One that may not be measured would fail the whole statement.
DATABASES = """
    SELECT datname AS name,
           CASE WHEN has_database_privilege(oid, 'connect') OR pg_has_role('pg_read_all_stats', 'usage')
                THEN pg_database_size(oid) END AS size
    FROM pg_database"""
TABLESPACES = "SELECT spcname AS name, pg_tablespace_size(oid) AS size FROM pg_tablespace"
TABLES = f"""
    WITH sized AS MATERIALIZED (
        SELECT nspname || '.' || relname AS name,
               pg_table_size(c.oid) AS data, pg_indexes_size(c.oid) AS index
        FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
        WHERE relkind IN ('r', 'm') AND relpersistence <> 't'
          AND nspname NOT IN ('pg_catalog', 'information_schema')
    )
    SELECT * FROM sized WHERE data + index IS NOT NULL ORDER BY data + index DESC, name LIMIT {MAX_TABLES}"""
WAL = "SELECT sum(size) AS size FROM pg_ls_waldir()"
DEAD_ROWS = "SELECT coalesce(sum(n_dead_tup), 0) AS count FROM pg_stat_user_tables"


def read_inventory(session: PostgresqlSession) -> RawReading:
    reading = RawReading()
    is_monitor = True
    with session.part(reading, "The role's rights", is_monitor):
        is_monitor = session.rows(IS_MONITOR)[0]["is_monitor"]
    if not is_monitor:
        reading.leave_out("Some sizes and settings", session.grant)
    with session.part(reading, "The server's settings", is_monitor):
        reading.variables = {
            row["name"]: shown_value(row["name"], row["value"] or "") for row in session.rows(SETTINGS)
        }
    for what, read in (
        ("Database sizes", _databases),
        ("Tablespace sizes", _tablespaces),
        ("Table sizes", _tables),
        ("WAL files", lambda session: {"pg.wal.size_bytes": session.rows(WAL)[0]["size"]}),
        ("Dead rows", lambda session: {"pg.autovacuum.dead_rows": session.rows(DEAD_ROWS)[0]["count"]}),
    ):
        with session.part(reading, what, is_monitor):
            reading.gauges |= {
                name: float(value) for name, value in read(session).items() if value is not None
            }
    return reading


def _databases(session: PostgresqlSession) -> dict[str, float]:
    rows = session.rows(DATABASES)
    sizes = {row["name"]: row["size"] for row in rows if row["size"] is not None}
    gauges = {f"pg.database.total_bytes:{name}": sizes[name] for name in largest(sizes, MAX_SCHEMAS)}
    return gauges | ({"pg.total_bytes": sum(sizes.values())} if len(sizes) == len(rows) else {})


def _tablespaces(session: PostgresqlSession) -> dict[str, float]:
    return {f"pg.tablespace.total_bytes:{row['name']}": row["size"] for row in session.rows(TABLESPACES)}


def _tables(session: PostgresqlSession) -> dict[str, float]:
    return {
        f"pg.table.{part}_bytes:{row['name']}": size
        for row in session.rows(TABLES)
        for part, size in (
            ("total", row["data"] + row["index"]),
            ("data", row["data"]),
            ("index", row["index"]),
        )
    }
