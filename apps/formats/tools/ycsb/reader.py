"""How YCSB's output is found and read."""

from apps.formats.scanning.tool import Tool
from apps.formats.tools.ycsb import FACTS, joining, status
from apps.formats.tools.ycsb.parser import YcsbParser

_OPERATION = r"(?:Intended-)?(?:READ-MODIFY-WRITE|READ|UPDATE|INSERT|SCAN|DELETE|VERIFY|CLEANUP)(?:-FAILED)?"
_STAT = r"(?:Count|Max|Min|Avg|AverageLatency\(us\)|[\d.]+)=<N?>"
_LABEL = (
    r"RunTime\(ms\)|Throughput\(ops/sec\)|Operations|>?\d+|Return=(?:OK|ERROR|NOT_FOUND|-?\d+)"
    r"|(?:Average|Min|Max|[\d.]+(?:th|st|nd|rd)?Percentile)Latency\([um]s\)"
)

TOOL = Tool(
    name=FACTS.name,
    parser=YcsbParser,
    telltales=(b"YCSB Client", b"OVERALL", b" operations; ", b"ycsb.", b"ycsb run", b"ycsb load"),
    openings=r"\[OVERALL\], RunTime|YCSB Client \d",
    progress=status.progress,
    join=joining.join,
    result_lines=(
        r"\d+ sec: \d+ operations;(?: <N> current ops/sec;)?"
        r"(?: est completion in(?: \d+ (?:day|hour|minute|second)s?)+)?"
        rf"(?: ?\[{_OPERATION}:?(?:,? {_STAT})+\])*",
        rf"\[(?:OVERALL|{_OPERATION})\], (?:{_LABEL}), <N?>(?:E\d+)?",
        r"YCSB Client \d+(?:\.\d+)+",
    ),
    error_phrases=(r"(?:DB|Workload)Exception|Unknown DB|Missing property",),
)
