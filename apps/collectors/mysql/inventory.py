"""The slow poll: reads every table's size and tablespace, and the server's variables."""

import re

from apps.collectors.mysql.session import MysqlSession
from apps.collectors.mysql.storage import (
    TableSize,
    largest_sizes,
    limit_bytes,
    storage_metrics,
    tablespace_metrics,
)
from apps.collectors.mysql.tablespaces import TablespaceMap, read_tablespace_map
from apps.collectors.reading import RawReading
from apps.collectors.variables import shown_value

# Views have no engine.
TABLES = """
    SELECT table_schema, table_name, engine,
           COALESCE(data_length, 0), COALESCE(index_length, 0), COALESCE(data_free, 0)
    FROM information_schema.tables WHERE engine IS NOT NULL"""
MARIADB_SYSTEM_SIZE = "SELECT SUM(file_size) FROM information_schema.innodb_sys_tablespaces WHERE space = 0"
MYSQL_SYSTEM_SIZE = """
    SELECT MAX(total_extents * extent_size) FROM information_schema.files
    WHERE tablespace_name = 'innodb_system'"""
# These are in no tablespace that lasts, and every account sees them.
ALWAYS_VISIBLE = ("information_schema", "performance_schema")
SEES_EVERY_TABLE = re.compile(r"GRANT .*\b(ALL PRIVILEGES|SELECT|REFERENCES)\b.* ON \*\.\* TO ")
# These move with every transaction, and are not settings.
POSITIONS = re.compile(
    r"gtid_(binlog_pos|binlog_state|current_pos|slave_pos|executed|purged|owned)|wsrep_start_position"
)


def read_inventory(session: MysqlSession) -> RawReading:
    reading = RawReading()
    with session.part(reading, "The server's variables"):
        reading.variables = {
            name.lower(): shown_value(name, value or "")
            for name, value in session.rows("SHOW GLOBAL VARIABLES")
            if not POSITIONS.fullmatch(name.lower())
        }
    # The server leaves out what the account has no right on, and does not say so.
    grants = [grant for (grant,) in session.rows_if_allowed("SHOW GRANTS") or ()]
    if not any(map(SEES_EVERY_TABLE.match, grants)) or any(grant.startswith("REVOKE") for grant in grants):
        reading.warnings.append(
            f"Sizes cover only the tables that the account can see. {session.grant('REFERENCES')}"
        )
    spaces = None
    with session.part(reading, "Tablespaces", "PROCESS"):
        spaces = read_tablespace_map(session)
    with session.part(reading, "Sizes", "REFERENCES"):
        _add_sizes(reading, session, spaces)
    with session.part(reading, "The system tablespace's limit and room", "PROCESS"):
        _add_room(reading, session)
    return reading


def _add_sizes(reading: RawReading, session: MysqlSession, found: TablespaceMap | None) -> None:
    spaces = found or TablespaceMap()
    tables = [
        TableSize(schema, name, engine, int(data), int(index), int(free), spaces.of(schema, name))
        for schema, name, engine, data, index, free in session.rows(TABLES)
    ]
    if all(table.schema in ALWAYS_VISIBLE for table in tables):
        return
    tablespaces = tablespace_metrics([table for table in tables if table.schema not in ALWAYS_VISIBLE])
    reading.gauges = storage_metrics(tables) | largest_sizes(tables) | (tablespaces or {})
    if found is None:
        return
    if not spaces.by_table and any(table.engine == "InnoDB" for table in tables):
        reading.warnings.append(f"Tablespaces cannot be told apart. {session.grant('PROCESS')}")
    elif tablespaces is None:
        reading.warnings.append(
            "Tablespace use is left out: a table's free space cannot be assigned to one tablespace."
        )


def _add_room(reading: RawReading, session: MysqlSession) -> None:
    """Adds the room left in the system tablespace, the only one that can have a size limit."""
    files = (reading.variables or {}).get("innodb_data_file_path", "")
    free = reading.gauges.get("mysql.tablespace.free_bytes:innodb_system")
    if free is None or (limit := limit_bytes(files)) is None:
        return
    size = limit
    if "autoextend" in files.lower():
        size = int(session.rows(MARIADB_SYSTEM_SIZE if session.is_mariadb else MYSQL_SYSTEM_SIZE)[0][0])
    reading.gauges["mysql.tablespace.room_bytes:innodb_system"] = free + max(limit - size, 0)
