"""The slow part: every table with its size and tablespace, and the server's variables."""

import re
from collections import defaultdict

from apps.collectors.mysql.session import DENIED, Rejected, Rows, Session
from apps.collectors.mysql.storage import Table, largest_sizes, storage_figures, tablespace_figures
from apps.collectors.reading import Reading
from apps.collectors.variables import shown_value

# Views have no engine.
TABLES = """
    SELECT table_schema, table_name, engine,
           COALESCE(data_length, 0), COALESCE(index_length, 0), COALESCE(data_free, 0), {}
    FROM information_schema.tables WHERE engine IS NOT NULL"""
# InnoDB's name for a table. Before MySQL 8, and in MariaDB, "a-b" is spelled as its file is: "a@002db".
FILE_NAME = """CONCAT(CAST(CONVERT(table_schema USING filename) AS BINARY), '/',
                      CAST(CONVERT(table_name USING filename) AS BINARY))"""
PLAIN_NAME = "CAST(CONCAT(table_schema, '/', table_name) AS BINARY)"
UNKNOWN_CHARACTER_SET = 1115
ALWAYS_VISIBLE = ("information_schema", "performance_schema")
SEES_EVERY_TABLE = re.compile(r"GRANT .*\b(ALL PRIVILEGES|SELECT|REFERENCES)\b.* ON \*\.\* TO ")
PARTITION = re.compile(r"#p#.*", re.IGNORECASE)
# These move with every transaction, and are not settings.
POSITIONS = re.compile(
    r"gtid_(binlog_pos|binlog_state|current_pos|slave_pos|executed|purged|owned)|wsrep_start_position"
)


def read_inventory(session: Session) -> Reading:
    reading = Reading()
    reading.variables = {
        name.lower(): shown_value(name, value or "")
        for name, value in session.rows("SHOW GLOBAL VARIABLES")
        if not POSITIONS.fullmatch(name.lower())
    }
    # The server leaves out what the account has no right on, and does not say so.
    grants = [grant for (grant,) in session.rows("SHOW GRANTS")]
    if not any(map(SEES_EVERY_TABLE.match, grants)) or any(grant.startswith("REVOKE") for grant in grants):
        reading.warnings.append(
            f"Sizes cover only the tables that the account can see. {session.grant('REFERENCES')}"
        )
    places = _tablespaces_by_table(session)
    tables = [
        Table(schema, name, engine, int(data), int(index), int(free), tuple(places.get(key.decode(), ())))
        for schema, name, engine, data, index, free, key in _table_rows(session)
    ]
    if all(table.schema in ALWAYS_VISIBLE for table in tables):
        return reading
    tablespaces = tablespace_figures(tables)
    reading.gauges = storage_figures(tables) | largest_sizes(tables) | (tablespaces or {})
    if not places and any(table.engine == "InnoDB" for table in tables):
        reading.warnings.append(f"Tablespaces cannot be told apart. {session.grant('PROCESS')}")
    elif tablespaces is None:
        reading.warnings.append(
            "Tablespace use is left out: some table's free space cannot be placed in one tablespace."
        )
    return reading


def _table_rows(session: Session) -> Rows:
    try:
        return session.rows(TABLES.format(FILE_NAME))
    except Rejected as error:
        if error.code != UNKNOWN_CHARACTER_SET:
            raise
    return session.rows(TABLES.format(PLAIN_NAME))


def _tablespaces_by_table(session: Session) -> dict[str, list[str | None]]:
    places: dict[str, list[str | None]] = defaultdict(list)
    for prefix in ("innodb_sys", "innodb"):  # MySQL 8 dropped the "sys"
        try:
            tables = session.rows(f"SELECT name, space FROM information_schema.{prefix}_tables")
        except Rejected as error:
            if error.code in DENIED:
                break
            continue
        # Only a table's own file has a slash in its name.
        shared = f"SELECT space, name FROM information_schema.{prefix}_tablespaces WHERE name NOT LIKE '%/%'"
        names = {0: "innodb_system"} | dict(session.rows(shared))
        for name, space in tables:
            places[PARTITION.sub("", name)].append(names.get(space))
        break
    return places
