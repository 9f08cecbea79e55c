"""Gives a metric's title and unit.

A name is `quantity`, or `quantity:subject` for a device, schema or table.
"""

import re
from dataclasses import dataclass

from apps.collectors import titles

TITLES = titles.HOST | titles.MYSQL | titles.POSTGRESQL
UNITS_BY_ENDING = (
    ("_bytes_per_s", "bytes/s"),
    ("_s_per_s", "s/s"),
    ("_per_s", "1/s"),
    ("_bytes", "bytes"),
    ("_pct", "%"),
    ("_ms", "ms"),
    ("_s", "s"),
)
STORAGE_METRIC = re.compile(rf"mysql\.storage\.(?:(\w+?)_)??({'|'.join(titles.STORAGE)})")
ENGINES = {"innodb": "InnoDB", "myisam": "MyISAM", "rocksdb": "RocksDB", "ndbcluster": "NDB", "csv": "CSV"}
# Their sum over several servers would be a number that means nothing.
NOT_ADDITIVE = ("mysql.binlog.file_number", "mysql.binlog.position_bytes", "mysql.galera.cluster_size")


@dataclass(frozen=True)
class Metric:
    title: str
    unit: str  # bytes, GiB, bytes/s, 1/s, s/s, %, s, ms, or empty for a count
    additive: bool  # may be summed over a host's database instances


def split_name(name: str) -> tuple[str, str]:
    """Returns the quantity and the subject, which is empty for most and may hold any character."""
    quantity, _, subject = name.partition(":")
    return quantity, subject


def describe_metric(name: str) -> Metric:
    """Returns a metric's title and unit. An unknown name is its own title."""
    quantity, subject = split_name(name)
    if storage := STORAGE_METRIC.fullmatch(quantity):
        engine, metric = storage.groups()
        owner = ENGINES.get(engine, engine.capitalize()) if engine else "All engines"
        is_size = metric.endswith("_gb")
        return Metric(f"{owner}: {titles.STORAGE[metric]}", "GiB" if is_size else "%", is_size)
    title = TITLES.get(quantity) or quantity.removeprefix("mem.")
    unit = _unit(quantity)
    additive = (
        quantity in TITLES
        and quantity not in titles.HOST
        and quantity not in NOT_ADDITIVE
        and ".replication." not in quantity
        and unit not in ("%", "s", "ms")
    )
    return Metric(f"{title}: {subject}" if subject else title, unit, additive)


def _unit(quantity: str) -> str:
    if quantity.startswith("mem."):
        return "" if quantity.startswith("mem.HugePages_") else "bytes"
    return next((unit for ending, unit in UNITS_BY_ENDING if quantity.endswith(ending)), "")
