"""Works out the effective settings, however the files and the server's version spell them."""

import re
from collections.abc import Mapping
from fractions import Fraction

from apps.formats.configuration.repeats import MAX_OPTIONS
from apps.formats.configuration.settings import UNKNOWN
from apps.formats.configuration.tuning import REDO_SIZE, known_name
from apps.formats.configuration.values import meaning

# A server that lacks such a variable runs without the feature.
FEATURES = {"query_cache_type", "wsrep_on", "rpl_semi_sync_source_enabled", "innodb_snapshot_isolation"}

_RENAMED = {
    "tx_isolation": "transaction_isolation",
    "rpl_semi_sync_master_enabled": "rpl_semi_sync_source_enabled",
}
_NEGATED = re.compile(r"(?:skip|disable)_(\w+)")
# A switch, its value, and the settings that then do nothing.
_SWITCHED_OFF = (
    ("log_bin", "off", r"sync_binlog|(?:max_)?binlog_\w+|log_bin_\w+|gtid_mode"),
    ("wsrep_on", "off", r"wsrep_(?!on$)\w+"),
    ("thread_handling", "one-thread-per-connection", r"thread_pool_\w+"),
    ("query_cache_type", "off", r"query_cache_(?!type)\w+"),
    ("performance_schema", "off", r"performance_schema_\w+"),
    ("slow_query_log", "off", r"long_query_time|log_slow_(?!query$)\w+"),
    ("innodb_adaptive_hash_index", "off", r"innodb_adaptive_hash_index_parts"),
    ("innodb_doublewrite", "off", r"innodb_doublewrite_\w+"),
    ("autovacuum", "off", r"autovacuum_(?:naptime|vacuum_\w+|analyze_\w+)"),
)
_REDO_PARTS = ("innodb_redo_log_capacity", "innodb_log_file_size", "innodb_log_files_in_group")
_DEFAULT_CAPACITY, _DEFAULT_FILES = 100 * 2**20, 2 * 48 * 2**20


def is_dump(settings: Mapping[str, str]) -> bool:
    """Returns whether the file lists every variable of a server. No option file sets the version."""
    return len(settings) > MAX_OPTIONS and ("version" in settings or "server_version" in settings)


def respelled(settings: Mapping[str, str]) -> dict[str, str]:
    """Returns the settings under a recent server's names: `skip-log-bin` becomes `log_bin` OFF."""
    found: dict[str, str] = {}
    for name, value in settings.items():
        negated = _NEGATED.fullmatch(name)
        if negated and known_name(negated[1]) and meaning(name, value) == 1:
            found[negated[1]] = "OFF"
        elif name == "log_bin" and value != UNKNOWN and meaning(name, value) not in (0, 1):
            found |= {name: "ON"} | ({"log_bin_basename": value} if value else {})
        elif name not in _RENAMED or _RENAMED[name] not in settings:
            found[_RENAMED.get(name, name)] = value
    if is_dump(settings) and (size := _redo_size(settings)):
        found[REDO_SIZE] = str(size)
    return found


def without_effect(settings: Mapping[str, str]) -> re.Pattern[str]:
    """Returns a pattern that matches the whole name of each setting whose feature is off."""
    off = "|".join(
        names
        for switch, value, names in _SWITCHED_OFF
        if meaning(switch, settings.get(switch, UNKNOWN)) == meaning(switch, value)
    )
    return re.compile(off)


def is_redundant(name: str) -> bool:
    """Returns whether a dump has the same fact under a better name."""
    return name in _REDO_PARTS or name in ("innodb_version", "version_comment")


def _redo_size(dump: Mapping[str, str]) -> Fraction | None:
    capacity, size, files = (
        one if isinstance(one := meaning(name, dump.get(name, "")), Fraction) else None
        for name in _REDO_PARTS
    )
    in_files = size and size * (files or 1)
    # MySQL goes by the old pair if only that is set, and still shows the default capacity.
    by_old_pair = capacity == _DEFAULT_CAPACITY and in_files not in (None, _DEFAULT_FILES)
    return in_files if by_old_pair or not capacity else capacity
