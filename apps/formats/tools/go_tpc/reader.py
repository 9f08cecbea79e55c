"""How go-tpc's output is found and read."""

from apps.formats.scanning.labelled_rows import PLAIN_NUMBERS, TABLE_NUMBERS
from apps.formats.scanning.tool import Tool
from apps.formats.tools.go_tpc import FACTS, reports
from apps.formats.tools.go_tpc.parser import GoTpcParser

_TRANSACTION = r"(?:NEW_ORDER|PAYMENT|ORDER_STATUS|DELIVERY|STOCK_LEVEL)(?:_ERR)?"

TOOL = Tool(
    name=FACTS.name,
    parser=GoTpcParser,
    telltales=(
        b"NEW_ORDER",
        b"[Current] ",
        b"go-tpc ",
        b"bench tpc",
        b"execute run failed",
        b"in warehouse ",
    ),
    openings=r"\[(?:Current|Summary)\] [A-Z_]+ - Takes",
    progress=reports.progress,
    result_lines=(
        rf"(?:\[(?:Current|Summary)\] (?:\| )?)?{_TRANSACTION} (?:{PLAIN_NUMBERS}|{TABLE_NUMBERS})",
        r"tpmC: <N>(?:, tpmTotal: <N>)?(?:, efficiency: <N>%)?|^Finished$",
    ),
    error_phrases=(r"execute run failed, err|panic:|invalid connection|bad connection",),
)
