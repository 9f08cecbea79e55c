"""Recognises tables that describe a set-up and hold no results: logins, inventories and test plans."""

import re

from apps.formats.files.paths import stem_of
from apps.formats.tables.headers import ColumnHeader, ColumnRole, names_statistic, snake_case
from apps.formats.tables.numbers import is_blank, parse_number
from apps.formats.tables.passwords import is_masked
from apps.formats.tables.table import UploadedTable
from apps.formats.tables.units import SECONDS_IN
from apps.formats.tools import KNOWN

_SETUP_WORD = (
    r"(?:\w+_)?plan|plans|testplan|scenarios|matrix|schedule|config|configuration|settings|params|parameters|options|conn|connection"
    r"|credentials|inventory|instances|volumes|hosts|machines|pricing"
)
_TOOL_WORD = "|".join(word for tool in KNOWN for word in tool.path_words)
_SETUP_FILE = re.compile(rf"(?:(?:test|bench|benchmark|run|db|load|{_TOOL_WORD})_)*(?:{_SETUP_WORD})")
_LOGIN = re.compile(r"(?:.*_)?(?:user(?:_?name)?|login|host(?:_?name)?|port|dsn)")
_MACHINE = re.compile(r"host(?:_?name)?|(?:instance|volume|disk)_id")
_INVENTORY = re.compile(
    r"(?:.*_)?(?:(?:instance|volume|snapshot|vpc|subnet|image|disk)_?(?:id|type|class)|v?cpus?|v_cpus?|cores|ram"
    r"|memory|region|zone|az|arn|ip|price|cost|usd|encrypted|create_time|launch_time)(?:_.*)?"
)
# What a disk or a network is rated at.
_RATED = re.compile(r"(?:^|_)(?:disk|storage|ebs|volume|net|provisioned|rated|baseline|max|[mg]i?bps)(?:_|$)")
_DEVICE_RATE = re.compile(r"iops|\w*B/s")
# Values are round if they are multiples of one of these.
_ROUND_VALUES = (10, 15)
_ROUND_RATES = (100,)
_SAMPLE_ROWS = 200


def is_named_as_setup(path: str) -> bool:
    """Returns True for `test-plan.csv` and `config.json`. `config_a.csv` may hold results."""
    return bool(_SETUP_FILE.fullmatch(snake_case(stem_of(path))))


def has_login(table: UploadedTable) -> bool:
    return any(_LOGIN.fullmatch(header.key) for header in table.headers)


def holds_password(table: UploadedTable) -> bool:
    return any(is_masked(table.sheet, column) for column in range(len(table.headers)))


def describes_machines(table: UploadedTable, measures: list[ColumnHeader]) -> bool:
    """Returns whether the table gives a login or machines' ratings, and nothing measured."""
    if any(map(_is_measured, measures)) or table.with_role(ColumnRole.VARIANT):
        return False
    is_of_machines = any(_MACHINE.fullmatch(header.key) for header in table.headers)
    is_rated = all(map(_may_be_rating, measures)) and not table.with_role(ColumnRole.WORKLOAD)
    return (is_of_machines and is_rated) or holds_password(table)


def may_describe_setup(table: UploadedTable, measures: list[ColumnHeader]) -> bool:
    is_login = has_login(table) and holds_password(table) and not table.with_role(ColumnRole.VARIANT)
    return is_login or _may_be_inventory(table, measures) or _may_be_plan(table, measures)


def _may_be_inventory(table: UploadedTable, measures: list[ColumnHeader]) -> bool:
    """Returns whether the values could be what a catalogue or a cloud's API says of disks and instances."""
    if any(_is_measured(header) or header.role is ColumnRole.DURATION for header in measures):
        return False
    if table.find("throughput_unit") is not None or table.with_role(ColumnRole.WORKLOAD):
        return False
    keys = [header.key for header in table.headers]
    is_catalogue = any(map(_INVENTORY.fullmatch, keys))
    # Beside `iops`, a throughput with no unit is the disk's.
    has_iops = any(header.unit == "iops" for header in measures)
    is_rated = all(_may_be_rating(one) or (has_iops and one.role is ColumnRole.RATE) for one in measures)
    if table.with_role(ColumnRole.VARIANT):
        return is_rated and (is_catalogue or any(map(_MACHINE.fullmatch, keys)))
    if table.with_role(ColumnRole.CONCURRENCY) and not is_catalogue:
        return is_rated
    is_one_object = table.sheet.row_word == "Row" and len(table.sheet.rows) == 1
    return is_catalogue or is_one_object or any(map(_may_be_rating, measures))


def _may_be_plan(table: UploadedTable, measures: list[ColumnHeader]) -> bool:
    """Returns whether there is a length of time, and every value is as round as someone would set it."""
    if all(header.role is not ColumnRole.DURATION for header in measures):
        return False
    for header in measures:
        cells = table.sheet.cells(table.headers.index(header))[:_SAMPLE_ROWS]
        values = {parse_number(cell, "point", header.unit or "s") for cell in cells if not is_blank(cell)}
        steps = _ROUND_RATES if header.role is ColumnRole.RATE else _ROUND_VALUES
        # Measured times may be round by chance, so under `time` it takes more.
        if header.stem in ("time", "elapsed") and len(values) > 1:
            steps = (60,)
        factor = max(1, SECONDS_IN.get(header.unit or "", 1))
        if any(value is None or all(value * factor % step for step in steps) for value in values):
            return False
    return True


def _may_be_rating(header: ColumnHeader) -> bool:
    if header.role is ColumnRole.RATE:
        return bool(_DEVICE_RATE.fullmatch(header.unit or "") or _RATED.search(header.key))
    return header.role is ColumnRole.OTHER_MEASURE


def _is_measured(header: ColumnHeader) -> bool:
    """Returns whether only a benchmark would give this value."""
    if header.role is ColumnRole.LATENCY:
        return names_statistic(header)
    return header.role is ColumnRole.RATE and bool(header.unit) and not _may_be_rating(header)
