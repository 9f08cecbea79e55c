"""The settings of one configuration file, and the normal spelling of their names."""

import re
from collections.abc import Iterable, Mapping
from enum import IntEnum, auto

# Stands for a value that a script sets but that cannot be read, such as `$SIZE`. It overrides files of
# lower precedence.
UNKNOWN = "unknown"
NAME = r"[A-Za-z_][\w.-]*"

_KNOWN_SETTING = re.compile(
    r"(?:innodb|wsrep|rocksdb|tokudb|ndb|binlog|wal|autovacuum|checkpoint|bgwriter)_\w+|max_connections|datadir"
    r"|sync_binlog|table_open_cache|shared_buffers|\w*work_mem|m(?:ax|in)_wal_size|effective_cache_size"
    r"|synchronous_commit|listen_addresses|random_page_cost|malloc_lib"
)


class SettingsSource(IntEnum):
    """The kind of file that settings come from. Of two files in one folder, the later kind here wins."""

    OPTION_FILE = auto()
    ALTER_SYSTEM = auto()  # postgresql.auto.conf
    SCRIPT = auto()
    PARAMETERS = auto()  # a script writes down there what its variables were
    DUMP = auto()


class Settings(dict[str, str]):
    def __init__(self, source: SettingsSource, values: Mapping[str, str]) -> None:
        super().__init__(values)
        self.source = source


def setting_name(text: str) -> str:
    """Returns the normal spelling of a name: MySQL takes `loose-innodb-x` for `innodb_x`."""
    return text.lower().replace("-", "_").removeprefix("loose_")


def is_known(name: str) -> bool:
    """Returns whether it is one of MySQL's or PostgreSQL's best known settings."""
    return bool(_KNOWN_SETTING.fullmatch(name))


def count_known(names: Iterable[str]) -> int:
    return sum(map(is_known, names))
