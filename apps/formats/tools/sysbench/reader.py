"""How sysbench's output is found and read."""

import re

from apps.formats.scanning.tool import Tool
from apps.formats.tools.sysbench import FACTS, disclosure, reports
from apps.formats.tools.sysbench.parser import SysbenchParser

TOOL = Tool(
    name=FACTS.name,
    parser=SysbenchParser,
    signature=re.compile(
        rb'sysbench|\.lua|Threads|thds:|threads[:,]|statistics:|sec\.?\)|/sec|IOPS=|fsyncs|"reconnects"'
        rb'|(?:[,;][" ]?[\d.]++"?){9}'
    ),
    telltales=(b"sysbench", b"tps", b"thds", b"queries performed"),
    openings=r"Running the test with following options:|Threads started!|(?:SQL|General) statistics:",
    progress=reports.progress,
    result_lines=disclosure.RESULT_LINES,
    number_rows=disclosure.NUMBER_ROWS,
    error_phrases=disclosure.ERROR_PHRASES,
    is_stray_workload=disclosure.is_stray_workload,
)
