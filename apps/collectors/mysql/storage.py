"""Computes sizes by engine, schema, table and tablespace from a list of tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from apps.collectors.sizes import MAX_SCHEMAS, MAX_TABLES, largest

GIB = 1024**3
# One file of innodb_data_file_path, as in ibdata2:50M:autoextend:max:500M
DATA_FILE = re.compile(
    r".+?:(\d+[KMGT]?)(?:newraw|raw)?(:autoextend(?::max:(\d+[KMGT]?))?)?(?::autoshrink)?", re.I
)


@dataclass(frozen=True)
class TableSize:
    schema: str
    name: str
    engine: str
    data_bytes: int
    index_bytes: int
    free_bytes: int  # of its whole tablespace
    # InnoDB: one for each partition, or none if unknown. None stands for a file of its own.
    tablespaces: tuple[str | None, ...] = ()

    @property
    def full_name(self) -> str:
        return f"{self.schema}.{self.name}"

    @property
    def total_bytes(self) -> int:
        return self.data_bytes + self.index_bytes


def storage_metrics(tables: Sequence[TableSize]) -> dict[str, float]:
    by_engine = defaultdict(list)
    for table in tables:
        by_engine[re.sub(r"\W", "_", table.engine.lower())].append(table)
    all_data, all_index = _sums(tables)
    metrics = _size_metrics("", all_data, all_index)
    for engine, members in by_engine.items():
        data, index = _sums(members)
        metrics |= _size_metrics(f"{engine}_", data, index)
        metrics |= _share(f"{engine}_perc_total_data", data, all_data)
        metrics |= _share(f"{engine}_perc_total_index", index, all_index)
    return {f"mysql.storage.{metric}": value for metric, value in metrics.items()}


def largest_sizes(tables: Sequence[TableSize]) -> dict[str, float]:
    by_schema = defaultdict(list)
    for table in tables:
        by_schema[table.schema].append(table)
    by_table = {table.full_name: [table] for table in tables}
    sizes: dict[str, float] = {"mysql.tables": len(tables)}
    for level, groups, count in (("schema", by_schema, MAX_SCHEMAS), ("table", by_table, MAX_TABLES)):
        for name in largest({name: sum(_sums(members)) for name, members in groups.items()}, count):
            data, index = _sums(groups[name])
            for part, size in (("total", data + index), ("data", data), ("index", index)):
                sizes[f"mysql.{level}.{part}_bytes:{name}"] = size
    return sizes


def tablespace_metrics(tables: Sequence[TableSize]) -> dict[str, float] | None:
    """Returns the use of each tablespace, or None if free space cannot be counted exactly once."""
    innodb = [table for table in tables if table.engine.lower() == "innodb"]
    used: Counter[str] = Counter()
    free: dict[str, int] = {}
    for table in innodb:
        spaces = set(table.tablespaces)
        if len(spaces) > 1 or (not spaces and table.free_bytes):
            return None
        shared = spaces.pop() if spaces else None
        name = shared or table.full_name
        used[name] += table.total_bytes
        # A partitioned table may repeat a shared tablespace's free space for every partition.
        if not shared or len(table.tablespaces) == 1 or not table.free_bytes:
            free[name] = table.free_bytes
    if used.keys() - free.keys():
        return None
    total = used.total()
    metrics = _share("mysql.storage.innodb_tablespace_utilization_perc", total, total + sum(free.values()))
    placed = {table.tablespaces[0] or table.full_name for table in innodb if table.tablespaces}
    for name in largest({name: used[name] + free[name] for name in placed}, MAX_TABLES):
        metrics[f"mysql.tablespace.used_bytes:{name}"] = used[name]
        metrics[f"mysql.tablespace.free_bytes:{name}"] = free[name]
    return metrics


def limit_bytes(data_file_path: str) -> int | None:
    """Returns the system tablespace's size limit, or None if it has none or that cannot be told."""
    total = 0
    for file in data_file_path.strip(";").split(";"):
        found = DATA_FILE.fullmatch(file)
        if not found or (found[2] and not found[3]):
            return None
        size = (found[3] or found[1]).upper()
        total += int(size.rstrip("KMGT")) * 1024 ** ("KMGT".find(size[-1]) + 1)
    return total


def _sums(tables: Sequence[TableSize]) -> tuple[int, int]:
    return sum(table.data_bytes for table in tables), sum(table.index_bytes for table in tables)


def _size_metrics(prefix: str, data: int, index: int) -> dict[str, float]:
    return {
        f"{prefix}total_size_gb": (data + index) / GIB,
        f"{prefix}data_size_gb": data / GIB,
        f"{prefix}index_size_gb": index / GIB,
        **_share(f"{prefix}perc_data", data, data + index),
        **_share(f"{prefix}perc_index", index, data + index),
    }


def _share(name: str, part: int, whole: int) -> dict[str, float]:
    return {name: 100 * part / whole} if whole else {}
