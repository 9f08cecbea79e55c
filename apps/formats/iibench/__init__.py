"""The insert benchmark: iibench.py, and the Java ports for MySQL and MongoDB."""

import re

from apps.formats.iibench.parser import IibenchParser
from apps.formats.scanning.tool import Tool

TOOL = Tool(
    parser=IibenchParser,
    signature=re.compile(rb"ibench|_ips|_IPS|_Ips|ips=|writer|Thread\[|rows/sec"),
    openings=r"#rows #seconds |i_sec t_sec |tot_inserts elap_secs ",
)
