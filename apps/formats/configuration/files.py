"""Tells which kind of configuration a file is, and reads option files and dumps of the variables."""

import csv
import re

from apps.formats.configuration.parameters import read_parameters
from apps.formats.configuration.scripts import is_script, read_script
from apps.formats.configuration.settings import NAME, Settings, SettingsSource, count_known, setting_name
from apps.formats.files.paths import name_of
from apps.formats.tables.headers import MEASURES, describe

_FILE_NAME = re.compile(r"(?:.*\.cnf|my.*\.ini|.*postgres.*\.conf)(?:\.txt|\.sample)?", re.I)
_AUTO_FILE_NAME = re.compile(r".*\.auto\.conf(?:\.txt)?", re.I)
_SERVER_SECTION = re.compile(r"(?:mysqld|mariadbd?|server|galera|mysql_cluster|ndbd)(?:[-. ].*|\d+)?")
_SECTION = re.compile(r"\[([^\]]+)\]\s*(?:#.*)?")
_ASSIGNMENT = re.compile(rf"""({NAME})(?:\s*=\s*|\s+|$)('(?:[^'\\]|\\.|'')*+'|"[^"]*"|[^#]*)\s*(?:#.*)?""")
_DUMP_HEADER = re.compile(
    r'[|\s"]*(?:variable_name|name)[\s"]*([|\t,;])[\s"]*(?:variable_value|value|setting)\b', re.I
)
_SPACED_HEADER = re.compile(r"variable_name +value", re.I)  # a terminal turns the tabs into spaces
_VERTICAL = re.compile(r"^ *variable_name: *(\S+)\n *(?:variable_)?value: ?(.*)", re.I | re.M)
_BARE_ROW = re.compile(rf"\|? *{NAME} *([|\t])")
# A file with no telling name or header has to be nearly all settings, some of them well known.
_SETTINGS_SHARE = 0.8
_KNOWN_NEEDED = 2
_COUNTERS = {"uptime", "com_select", "innodb_rows_read", "threads_running", "wsrep_last_committed"}


def read_configuration(path: str, text: str) -> Settings | None:
    """Returns the server's settings, or None when the text is not a configuration."""
    if is_script(path, text):
        return read_script(text)
    if pairs := _VERTICAL.findall(text):
        return Settings(SettingsSource.DUMP, {setting_name(name): value.strip() for name, value in pairs})
    # A row of a dump keeps the tab before its empty value.
    lines = [raw.strip(" ") for raw in text.split("\n") if raw.lstrip()[:1] not in "#;!+-"]
    if any(map(_SPACED_HEADER.fullmatch, lines[:20])):
        lines = ["\t".join(line.partition(" ")[::2]) for line in lines]
    for number, line in enumerate(lines[:20]):
        if header := _DUMP_HEADER.match(line):
            settings = _dump(
                lines[number + 1 :], header[1], has_units="unit" in line.lower().split(header[1])[-1]
            )
            if "variable_name" in line.lower() or count_known(settings):
                # SHOW STATUS looks the same, but holds counters.
                return None if settings.keys() & _COUNTERS else Settings(SettingsSource.DUMP, settings)
    if lines and (row := _BARE_ROW.match(lines[0])) and "=" not in lines[0][: row.end() + 8]:
        settings = _dump(lines, row[1], has_units=False)
        is_narrow = all(line.strip("|").count(row[1]) <= 2 for line in lines)
        is_table = describe(lines[0].split(row[1])[-1]).role in MEASURES
        if is_table or settings.keys() & _COUNTERS:
            return None
        if (
            is_narrow
            and count_known(settings) >= _KNOWN_NEEDED
            and len(settings) >= _SETTINGS_SHARE * len(lines)
        ):
            return Settings(SettingsSource.DUMP, settings)
    if (options := _option_file(path, lines)) is not None:
        return Settings(
            SettingsSource.ALTER_SYSTEM if _AUTO_FILE_NAME.fullmatch(path) else SettingsSource.OPTION_FILE,
            options,
        )
    parameters = read_parameters(path, lines)
    return parameters if parameters and _COUNTERS.isdisjoint(parameters) else None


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
        if len(cells) > 1 and re.fullmatch(NAME, cells[0]) and cells[0].lower() != "variable_name":
            settings[setting_name(cells[0])] = (
                _with_unit(cells[1], cells[2]) if has_units and cells[2:] else cells[1]
            )
    return settings


def _with_unit(value: str, unit: str) -> str:
    """Returns the value with its unit from pg_settings: 16384 in units of 8kB becomes `131072kB`."""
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
            settings[("" if is_own else f"{section}.") + setting_name(match[1])] = (
                value if value or "=" in line else "ON"
            )
    is_named = _FILE_NAME.fullmatch(name_of(path))
    is_settings = understood >= _SETTINGS_SHARE * len(lines)
    is_known = count_known(settings) >= _KNOWN_NEEDED and _COUNTERS.isdisjoint(settings)
    if is_settings and (is_named or has_server_section or is_known):
        return settings
    return None
