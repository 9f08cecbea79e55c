"""Reads the `key: value` files, such as params.txt, in which a benchmark's script notes its parameters."""

import re
from collections.abc import Sequence

from apps.formats.configuration.settings import Settings, SettingsSource, is_known, setting_name
from apps.formats.files.paths import name_of
from apps.formats.tables.headers import ColumnRole, describe, names_statistic

_FILE_NAME = re.compile(
    r"(?<![a-z])(?:param(?:eter)?s?|settings|config(?:uration)?|options|setup)(?![a-z])", re.I
)
# Code and mark-up have such lines too.
_OTHER_FILE = re.compile(r".*\.(?:py|lua|tcl|pl|rb|js|r|sql|md|rst|html?|json|xml|cfg|toml|csv|tsv)", re.I)
_PAIR = re.compile(
    r"""(?:export )?([A-Za-z_][\w.-]{0,80}+(?: [\w.-]{1,40}+){0,3})\s*+(?::(?!//)|=)\s*+"""
    r"""(?:"([^"]*)"|'([^']*)'|((?:\S|\s++(?!#))*+))\s*+(?:#.*)?"""
)
_USUAL_KEY = re.compile(
    r"buffer_pool(?:_\w+)?|io_capacity\w*|(?:redo_)?log_(?:file_)?size|doublewrite|flush_method|engine"
    r"|server|storage|filesystem|threads|clients|tables|table_size|scale|warehouses"
)
_PAIRS_SHARE = 0.8
_USUAL_NEEDED = 2
_MAX_TITLE_LINES = 3
# A rule, or a heading such as `[storage]` or `Server settings`.
_HEADING = re.compile(r"[\W_]*+(?:[^\W\d]{1,30}+(?: [^\W\d]{1,30}+){0,3}[\W_]*+)?")


def read_parameters(path: str, lines: Sequence[str]) -> Settings | None:
    """Returns the parameters, or None for another kind of file.

    Nearly all lines must be pairs, and the file's name or its keys must say that they are parameters.
    """
    name = name_of(path)
    if _OTHER_FILE.fullmatch(name):
        return None
    matches = [_PAIR.fullmatch(line.strip()) for line in lines]
    pairs = [
        (setting_name(pair[1].replace(" ", "_")), pair[2] or pair[3] or pair[4] or "")
        for pair in filter(None, matches)
    ]
    values = dict(pairs)
    first = next((at for at, pair in enumerate(matches) if pair), 0)
    title = min(first, _MAX_TITLE_LINES, len(pairs))
    others = sum(
        not (pair or _HEADING.fullmatch(line))
        for line, pair in zip(lines[title:], matches[title:], strict=True)
    )
    is_pairs = len(pairs) >= max(_PAIRS_SHARE * (len(pairs) + others), len(lines) / 3)
    # Keys that keep coming with other values are those of records or of a log.
    if not values or not is_pairs or len(set(pairs)) > len(values) * 1.5:
        return None
    is_named = bool(_FILE_NAME.search(name))
    usual = sum(is_known(key) or bool(_USUAL_KEY.fullmatch(key)) for key in values)
    if not is_named and (usual < _USUAL_NEEDED or any(map(_may_be_result, values))):
        return None
    return Settings(
        SettingsSource.PARAMETERS, {key: one for key, one in values.items() if one and not _is_result(key)}
    )


def _may_be_result(key: str) -> bool:
    header = describe(key)
    return (
        header.role in (ColumnRole.RATE, ColumnRole.LATENCY) and header.unit != "iops" and not is_known(key)
    )


def _is_result(key: str) -> bool:
    """Returns whether the key names a benchmark's result.

    Among parameters, `throughput` and `MB/s` are what a disk is rated at, and `latency` is one added.
    """
    header = describe(key)
    if header.role is ColumnRole.LATENCY:
        return _may_be_result(key) and names_statistic(header) and header.statistic != "max"
    return _may_be_result(key) and bool(header.unit) and not str(header.unit).endswith("B/s")
