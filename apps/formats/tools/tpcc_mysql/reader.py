"""How tpcc-mysql's output is found and read."""

from apps.formats.scanning.tool import Tool
from apps.formats.tools.tpcc_mysql import FACTS, reports
from apps.formats.tools.tpcc_mysql.parser import TpccMysqlParser

TOOL = Tool(
    name=FACTS.name,
    parser=TpccMysqlParser,
    telltales=(
        b"###easy###",
        b"tpcc_start",
        b"MEASURING START",
        b", trx: ",
        b"(0):",
        b"TpmC",
    ),
    openings=r"\*\*\* ###easy###|RAMP-UP TIME\.\(|MEASURING START\.",
    progress=reports.progress,
    result_lines=(
        r"\d+, trx: \d+(?:, (?:\d\d%?|max_rt): <N>)+(?:, \d+\|<N>){4}",
        r"\d+(?:, \d+(?:\(\d+\))?:<N>(?:\|<N>)?(?:\(<N?>\))?){5}",
        r"\[(?:warehouse|connection|rampup|measure)\]: \d+(?: \(sec\.\))?",
        r"RAMP-UP TIME\.\(\d+ sec\.\)|MEASURING START\.|<Raw Results(?:\d\(sum ver\.\))?>|<TpmC>|<N> TpmC",
        r"\[\d\] sc:\d+ lt:\d+ rt:\d+ fl:\d+(?: avg_rt: <N?> \(\d+\))?|^in \d+ sec\.",
        r"(?:New-Order|Payment|Order-Status|Delivery|Stock-Level): <N?>% (?:\(>= ?<N>%\) )?\[(?:OK|NG)\]",
    ),
    error_phrases=(r"error at (?:main|thread_main)|\d{4}, [0-9A-Z]{5},",),
)
