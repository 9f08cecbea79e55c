"""Reads my.cnf, postgresql.conf and dumps of SHOW VARIABLES or SHOW ALL, and ties them to runs."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from apps.formats.model import ParsedRun
from apps.formats.paths import folder_of, name_of, stem_of
from apps.formats.tables.headers import MEASURES, describe

_FILE_NAME = re.compile(r".*\.cnf|my.*\.ini|postgres.*\.conf", re.I)
_SERVER_SECTION = re.compile(r"(?:mysqld|mariadbd?|server|galera|mysql_cluster|ndbd)(?:[-. ].*|\d+)?")
_KNOWN_SETTING = re.compile(
    r"(?:innodb|wsrep|rocksdb|tokudb|ndb|binlog|wal|autovacuum|checkpoint|bgwriter)_\w+|max_connections|datadir"
    r"|sync_binlog|table_open_cache|shared_buffers|\w*work_mem|m(?:ax|in)_wal_size|effective_cache_size"
    r"|synchronous_commit|listen_addresses|random_page_cost"
)
_SECTION = re.compile(r"\[([^\]]+)\]\s*(?:#.*)?")
_NAME = r"[A-Za-z_][\w.-]*"
_ASSIGNMENT = re.compile(rf"""({_NAME})(?:\s*=\s*|\s+|$)('(?:[^'\\]|\\.|'')*+'|"[^"]*"|[^#]*)\s*(?:#.*)?""")
_DUMP_HEADER = re.compile(
    r'[|\s"]*(?:variable_name|name)[\s"]*([|\t,;])[\s"]*(?:variable_value|value|setting)\b', re.I
)
_SPACED_HEADER = re.compile(r"variable_name +value", re.I)  # a terminal turns the tabs into spaces
_VERTICAL = re.compile(r"^ *variable_name: *(\S+)\n *(?:variable_)?value: ?(.*)", re.I | re.M)
_BARE_ROW = re.compile(rf"\|? *{_NAME} *([|\t])")
# A file with no telling name or header has to be nearly all settings, some of them well known.
_SETTINGS_SHARE = 0.8
_KNOWN_NEEDED = 2
_COUNTERS = {"uptime", "com_select", "innodb_rows_read", "threads_running", "wsrep_last_committed"}


def read_configuration(path: str, text: str) -> dict[str, str] | None:
    """The server's settings, or None when the text is not a configuration."""
    if text.startswith("#!"):
        return None
    if pairs := _VERTICAL.findall(text):
        return {_key(name): value.strip() for name, value in pairs}
    lines = [line for raw in text.split("\n") if (line := raw.strip(" ")).strip() and line[0] not in "#;!+-"]
    if any(map(_SPACED_HEADER.fullmatch, lines[:20])):
        lines = ["\t".join(line.partition(" ")[::2]) for line in lines]
    for number, line in enumerate(lines[:20]):
        if header := _DUMP_HEADER.match(line):
            settings = _dump(
                lines[number + 1 :], header[1], has_units="unit" in line.lower().split(header[1])[-1]
            )
            if "variable_name" in line.lower() or _known(settings):
                # SHOW STATUS looks the same, but holds counters.
                return None if settings.keys() & _COUNTERS else settings
    if lines and (row := _BARE_ROW.match(lines[0])) and "=" not in lines[0][: row.end() + 8]:
        settings = _dump(lines, row[1], has_units=False)
        is_narrow = all(line.strip("|").count(row[1]) <= 2 for line in lines)
        is_table = describe(lines[0].split(row[1])[-1]).role in MEASURES
        if is_table or settings.keys() & _COUNTERS:
            return None
        if is_narrow and _known(settings) >= _KNOWN_NEEDED and len(settings) >= _SETTINGS_SHARE * len(lines):
            return settings
    return _option_file(path, lines)


def _key(name: str) -> str:
    """MySQL takes `loose-innodb-x` and `innodb_x` for one setting."""
    return name.lower().replace("-", "_").removeprefix("loose_")


def _known(settings: Iterable[str]) -> int:
    return sum(bool(_KNOWN_SETTING.fullmatch(name)) for name in settings)


def _unquoted(value: str) -> str:
    value = value.strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return value[1:-1].replace(value[0] * 2, value[0])
    return value


def _dump(lines: list[str], separator: str, has_units: bool) -> dict[str, str]:
    settings = {}
    for line in lines:
        if separator in ",;":
            row = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), [])
        else:
            row = line.removeprefix("|").split(separator)
        cells = [cell.strip() for cell in row]
        if len(cells) > 1 and re.fullmatch(_NAME, cells[0]) and cells[0].lower() != "variable_name":
            settings[_key(cells[0])] = _with_unit(cells[1], cells[2]) if has_units and cells[2:] else cells[1]
    return settings


def _with_unit(value: str, unit: str) -> str:
    """pg_settings gives 16384 in units of 8kB."""
    match = re.fullmatch(r"(\d{0,6})([kMGT]?B|ms|s|min)", unit)
    if not match or not re.fullmatch(r"[1-9]\d{0,18}", value):
        return value
    return f"{int(value) * int(match[1] or 1)}{match[2]}"


def _option_file(path: str, lines: list[str]) -> dict[str, str] | None:
    settings = {}
    section = None
    understood = 0
    has_server_section = False
    for line in map(str.strip, lines):
        if heading := _SECTION.fullmatch(line):
            section = heading[1].strip().lower()
            has_server_section |= bool(_SERVER_SECTION.fullmatch(section))
            understood += 1
        elif match := _ASSIGNMENT.fullmatch(line):
            value = _unquoted(match[2])
            understood += "=" in line or " " not in value
            # [mysqld1] and [client] are not the server's own settings, so they keep their section.
            is_own = section is None or re.fullmatch(r"mysqld|mariadbd?|server|galera", section)
            settings[("" if is_own else f"{section}.") + _key(match[1])] = (
                value if value or "=" in line else "ON"
            )
    is_named = _FILE_NAME.fullmatch(name_of(path))
    is_settings = understood >= _SETTINGS_SHARE * len(lines)
    is_known = _known(settings) >= _KNOWN_NEEDED and _COUNTERS.isdisjoint(settings)
    if is_settings and (is_named or has_server_section or is_known):
        return settings
    return None


def attach_configurations(runs: Sequence[ParsedRun], paths: Iterable[str]) -> list[ParsedRun]:
    """A configuration applies beside and below itself; `ndb.cnf` beside `ndb_8.txt` only to such files."""
    stems: dict[str, set[str]] = defaultdict(set)
    for run in runs:
        for folder, stem in _ancestry(run.paths[0]):
            stems[folder].update(_prefixes(stem))
    shared: dict[str, list[str]] = defaultdict(list)
    own: dict[tuple[str, str], list[str]] = defaultdict(list)
    # A dump shows what the server really used, so it comes after the files and overrides them.
    for path in sorted(paths, key=lambda path: (not _FILE_NAME.fullmatch(name_of(path)), path)):
        folder, owner = folder_of(path), _owner(path)
        (own[folder, owner] if owner in stems[folder] else shared[folder]).append(path)
    result = []
    for run in runs:
        found = []
        for folder, stem in _ancestry(run.paths[0]):
            found += shared.get(folder, [])
            # Of ndb.cnf and ndb_tuned.cnf, ndb_tuned_8.txt takes the second.
            found += next((own[folder, key] for key in reversed(_prefixes(stem)) if (folder, key) in own), [])
        result.append(replace(run, configuration_paths=tuple(found)) if found else run)
    return result


def _owner(path: str) -> str:
    """What is left of a name without the words that only say it is a configuration."""
    words = r"my|postgresql|show|global|variables|vars|settings|config|conf|all"
    return re.sub(rf"^(?:(?:{words})(?:[_. -]|$))+|(?:[_. -](?:{words}))+$", "", stem_of(path), flags=re.I)


def _ancestry(path: str) -> list[tuple[str, str]]:
    """Each folder above the file, outermost first, with the name of what it holds on the way down."""
    parts = path.split("/")
    return [("/".join(parts[:depth]), stem_of(part)) for depth, part in enumerate(parts)]


def _prefixes(stem: str) -> list[str]:
    return [stem[: match.start()] for match in re.finditer(r"(?<=.)(?:[_. -]|$)", stem)]
