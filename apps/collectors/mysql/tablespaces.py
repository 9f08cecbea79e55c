"""Finds which tablespace each InnoDB table is in."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from apps.collectors.mysql.session import DENIED, MysqlRejected, MysqlSession

PARTITION = re.compile(r"#p#.*", re.IGNORECASE)
# InnoDB spells a name as its file is spelled: "-" is @002d, and "é" is @0p, from a table of the server's.
ESCAPE = re.compile(r"@@@$|@([0-9a-f]{4})|@(..)")
NOT_ASCII = re.compile(r"[^\x00-\x7f]")


@dataclass
class TablespaceMap:
    by_table: dict[str, list[str | None]] = field(default_factory=lambda: defaultdict(list))
    shared: dict[int, str] = field(default_factory=dict)

    def of(self, schema: str, table: str) -> tuple[str | None, ...]:
        """Returns the tablespace of each partition, or none if unknown.

        None stands for file-per-table. Names that differ only outside ASCII are not told apart, and come as
        one table's partitions.
        """
        spaces = tuple(self.by_table.get(NOT_ASCII.sub("?", f"{schema}/{table}"), ()))
        if not spaces and schema == "mysql" and "mysql" in self.shared.values():
            return ("mysql",)  # MySQL 8 does not list the tables of its dictionary
        return spaces


def read_tablespace_map(session: MysqlSession) -> TablespaceMap:
    """Reads InnoDB's map of tables to tablespaces, which is empty without the PROCESS privilege."""
    tablespace_map = TablespaceMap()
    for prefix in ("information_schema.innodb_sys", "information_schema.innodb"):  # the second from MySQL 8
        try:
            tables = session.rows(f"SELECT name, space FROM {prefix}_tables")
        except MysqlRejected as error:
            if error.code in DENIED:
                break
            continue
        # Only a table's own file has a slash in its name.
        shared = session.rows(f"SELECT space, name FROM {prefix}_tablespaces WHERE name NOT LIKE '%/%'")
        tablespace_map.shared = {0: "innodb_system"} | dict(shared)
        for name, space in tables:
            spelled = ESCAPE.sub(_unescaped, PARTITION.sub("", name))
            tablespace_map.by_table[NOT_ASCII.sub("?", spelled)].append(tablespace_map.shared.get(space))
        break
    return tablespace_map


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else "?" if escape[2] else ""
