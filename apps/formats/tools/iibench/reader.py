"""How iiBench's output is found and read."""

import re

from apps.formats.scanning.tool import Tool
from apps.formats.tools.iibench import FACTS, columns, disclosure
from apps.formats.tools.iibench.parser import IibenchParser

TOOL = Tool(
    name=FACTS.name,
    parser=IibenchParser,
    signature=re.compile(rb"ibench|_ips|_IPS|_Ips|ips=|writer|Thread\[|rows/sec"),
    telltales=(b"ips\t", b"ips ", b"rows/sec"),
    openings=r"#rows #seconds |i_sec t_sec |tot_inserts elap_secs ",
    progress=columns.progress,
    result_lines=disclosure.RESULT_LINES,
    number_rows=disclosure.NUMBER_ROWS,
    error_phrases=disclosure.ERROR_PHRASES,
)
