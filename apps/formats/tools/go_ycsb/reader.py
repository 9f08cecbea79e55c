"""How go-ycsb's output is found and read."""

from apps.formats.scanning.labelled_rows import PLAIN_NUMBERS, TABLE_NUMBERS
from apps.formats.scanning.tool import Tool
from apps.formats.tools.go_ycsb import FACTS, reports
from apps.formats.tools.go_ycsb.parser import GoYcsbParser

_OPERATION = r"(?:BATCH_)?(?:READ_MODIFY_WRITE|READ|UPDATE|INSERT|SCAN|DELETE|TOTAL)(?:_ERROR)?"

TOOL = Tool(
    name=FACTS.name,
    parser=GoYcsbParser,
    telltales=(b"* properties *", b"go-ycsb ", b"OPS", b"Run finished, takes"),
    progress=reports.progress,
    result_lines=(
        rf"{_OPERATION} (?:{PLAIN_NUMBERS}|{TABLE_NUMBERS})",
        r"Run finished, takes (?:<N>(?:ms|[hms]))+",
    ),
)
