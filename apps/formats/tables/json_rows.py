"""Lays JSON out as a table: a list of objects or rows, an object of columns or objects, or JSON Lines."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from apps.formats.files.documents import Unreadable
from apps.formats.limits import Limits
from apps.formats.tables.evidence import NoReadableRow, heads_results
from apps.formats.tables.headers import ColumnRole, describe
from apps.formats.tables.sheet import SheetRow, TextSheet, distinct_names, find_sheets, make_row, tidy_cell

Record = dict[str, str]

_MAX_DEPTH = 4


def looks_like_json(text: str) -> bool:
    start = "".join(text[:200].split())
    return start.startswith(('{"', "[{", "[[", "[]", "{}"))


def json_sheets(text: str, limits: Limits) -> list[TextSheet]:
    value = _load(text)
    if isinstance(value, dict) and isinstance(value.get("columns"), list):
        body: Any = value.get("data", value.get("rows"))
        if _is_list_of(body, list):
            value = [value["columns"], *body]
    if _is_list_of(value, list):
        rows = [make_row(number, [_text(cell) for cell in row]) for number, row in enumerate(value, 1)]
        return [replace(sheet, row_word="Row") for sheet in find_sheets(rows, "", limits.table_columns)]
    records, context = _records(value, 0)
    columns = list(dict.fromkeys(key for record in records for key in record))
    context = {key: cell for key, cell in context.items() if key not in columns}
    if len(columns) + len(context) > limits.table_columns:
        raise Unreadable(f"has more than the limit of {limits.table_columns:,} columns")
    if len(records) * (len(columns) + len(context)) > limits.table_bytes // 2:
        raise Unreadable("has too many rows and columns for a table")
    rows = [
        SheetRow(number, [*(record.get(key, "") for key in columns), *context.values()])
        for number, record in enumerate(records, 1)
    ]
    if not any(row.has_number for row in rows):
        if heads_results(columns) and (len(rows) > 1 or isinstance(value, list)):
            raise NoReadableRow
        return []
    if len(rows) == 1 and not _is_result(columns):
        return []
    return [TextSheet(distinct_names([*columns, *context]), rows, row_word="Row", context=frozenset(context))]


def _is_result(columns: list[str]) -> bool:
    """Returns whether a single object holds a result.

    One object with `threads` and `time` is more likely a benchmark's settings than its result.
    """
    headers = [describe(column) for column in columns]
    return any(
        header.role in (ColumnRole.RATE, ColumnRole.LATENCY, ColumnRole.QUERY, ColumnRole.VARIANT)
        or header.key in ("value", "time_s")
        for header in headers
    )


def _load(text: str) -> Any:
    decoder = json.JSONDecoder()
    values: list[Any] = []
    at = 0
    try:
        while True:
            while at < len(text) and text[at] in " \t\n,":
                at += 1
            if at == len(text):
                return values[0] if len(values) == 1 else values
            value, at = decoder.raw_decode(text, at)
            values.append(value)
    except json.JSONDecodeError as error:
        raise Unreadable(f"is not valid JSON at line {error.lineno}: {error.msg.lower()}") from None
    except (RecursionError, ValueError):
        raise Unreadable("is JSON that is nested too deeply or has a number too long to read") from None


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _text(value: Any) -> str:
    if value is None or isinstance(value, dict | list):
        return ""
    text = value if isinstance(value, str) else json.dumps(value)
    return tidy_cell(text)


def _flattened(record: dict[str, Any], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict) and depth < _MAX_DEPTH:
            is_wrapper = key in ("labels", "tags", "params", "parameters", "metrics", "result", "results")
            yield from _flattened(value, prefix if is_wrapper else f"{prefix}{_text(key)}_", depth + 1)
        elif not isinstance(value, dict | list):
            yield prefix + _text(key), _text(value)


def _records(value: Any, depth: int) -> tuple[list[Record], Record]:
    """Returns the rows, and the plain values that stand beside them."""
    if isinstance(value, list):
        return [dict(_flattened(item)) if isinstance(item, dict) else {} for item in value], {}
    if not isinstance(value, dict) or not value:
        return [], {}
    plain = {_text(key): _text(item) for key, item in value.items() if not isinstance(item, dict | list)}
    tables = {key: item for key, item in value.items() if _is_list_of(item, dict)}
    if len(tables) == 1:
        return _records(next(iter(tables.values())), depth)[0], plain
    if tables:
        return [
            {"name": _text(key), **row} for key, item in tables.items() for row in _records(item, depth)[0]
        ], plain
    lists = {_text(key): item for key, item in value.items() if isinstance(item, list) and item}
    if len({len(item) for item in lists.values()}) == 1 and (len(lists) > 1 or not plain):
        return [
            dict(zip(lists, map(_text, row), strict=True)) for row in zip(*lists.values(), strict=True)
        ], plain
    if not plain and all(isinstance(item, dict) for item in value.values()) and depth < _MAX_DEPTH:
        if len(value) == 1:
            return _records(next(iter(value.values())), depth + 1)
        if all(describe(key).role is ColumnRole.OTHER for key in value):
            return [{"name": _text(key), **dict(_flattened(item))} for key, item in value.items()], {}
    return [dict(_flattened(value))], {}
