"""Reads the rows of PingCAP's tools, one for each operation, in their three styles: plain, table and JSON."""

import json
from dataclasses import dataclass

from apps.formats.scanning.lines import LogLine, pattern
from apps.formats.series.operations import NAME

_PLAIN = pattern(rf"(?:(?P<prefix>\[\w+\]) ?)?(?<![\w-])(?P<name>{NAME}) - (?P<numbers>Takes\(s\): .*)")
_NUMBER = pattern(r"\d{1,12}(?:\.\d{1,9})?")
_NAME = pattern(NAME)
_LATENCY = pattern(r"(?:(avg|min|max)|([\d.]{1,6})th)\((ms|us)\)")

# For a viewer: a number with its label, and a table's row of them.
LABEL = r"(?i:Takes\(s\)|Count|TPM|OPS|(?:Sum|Avg|Min|Max|[\d.]{1,6}th)\((?:ms|us)\))"
PLAIN_NUMBERS = rf"- {LABEL}: <N>(?:, {LABEL}: <N>)*"
TABLE_NUMBERS = r"\|(?: <N> \|)+"


@dataclass(frozen=True)
class LabelledRow:
    prefix: str  # such as "[Summary]"
    name: str
    numbers: dict[str, float]  # by label, in lower case

    @property
    def latency_ms(self) -> dict[str, float]:
        return {
            found[1] or f"p{found[2]}": value / (1000 if found[3] == "us" else 1)
            for label, value in self.numbers.items()
            if (found := _LATENCY.fullmatch(label))
        }


def labelled_rows(line: LogLine, heading: list[str]) -> list[LabelledRow]:
    """Returns the operations' rows on a line.

    `heading` holds the labels of the table that is being read, and a new table's header replaces them.
    """
    text = line.text
    if "Takes(s): " in text and (plain := _PLAIN.search(text)):
        pairs = (pair.partition(": ") for pair in plain["numbers"].split(", "))
        cells = {label.lower(): value for label, _, value in pairs}
        return _rows([cells | {"prefix": plain["prefix"] or "", "operation": plain["name"]}])
    if text.startswith("|") and text.endswith("|"):
        row = [cell.strip() for cell in text[1:-1].split("|")]
        if "TAKES(S)" in row:
            heading[:] = map(str.lower, row)
        elif len(row) == len(heading):
            return _rows([dict(zip(heading, row, strict=True))])
    if text.startswith('[{"') and '"Takes(s)"' in text:
        try:
            return _rows(
                [{key.lower(): str(value) for key, value in one.items()} for one in json.loads(text)]
            )
        except (ValueError, AttributeError, RecursionError):
            return []
    return []


def _rows(rows: list[dict[str, str]]) -> list[LabelledRow]:
    found = (
        LabelledRow(
            cells.get("prefix", "").strip(),
            cells.get("operation", ""),
            {label: float(value) for label, value in cells.items() if _NUMBER.fullmatch(value)},
        )
        for cells in rows
    )
    return [row for row in found if _NAME.fullmatch(row.name) and row.numbers.keys() >= {"takes(s)", "count"}]
