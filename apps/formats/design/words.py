"""What the words in a benchmark's paths usually mean. All are in lower case."""

import re

from apps.formats.tools import KNOWN


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# They say that a file holds results, and not whose.
GENERIC = _words(
    "res result results log logs out output outputs data run runs raw bench benchmark benchmarks study "
    "test tests report stdout"
) | {word for tool in KNOWN for word in tool.path_words}
# What the tools add to the names of their files, after a dot.
NAME_ENDING = "|".join(tool.name_ending for tool in KNOWN if tool.name_ending)
CONCURRENCY = _words("threads thread thds thd thr th clients conns connections users dop vu vus")
# These count only where the number is the concurrency that the tool printed.
MAYBE_CONCURRENCY = _words("c t client conn concurrency")
REPEAT = _words("run rep repeat repetition try trial iter iteration round attempt take")
JOB = _words("job pipeline pid slurm day night")

COUNTED = _words("nodes tables rows warehouses cpus cores")
# Conditions under which variants are compared. They are rarely the thing under test.
CONDITIONS = COUNTED | _words("tier bp pool bufferpool buffer cache mem ram size scale sf wh node host rate")
SETTINGS = CONDITIONS | _words("io iops bpi")
# With a number, these are a version of the thing under test.
PRODUCTS = _words(
    "v ver version my mysql ma maria mariadb ps percona pxc pg pgsql postgres postgresql fbmy myrocks "
    "rocksdb tidb gcc clang"
)
# Under their own names, these labels would be taken to number the runs.
LABEL_NAMES = {"time": "duration", "batch": "batch_size"}

# They mean nothing without the word before them, or the word after them.
SWITCHES = _words("on off true false enabled disabled")
NEGATIONS = _words("no non not with without")

OPERATIONS = _words(
    "read reads write writes insert inserts update updates delete select scan point points range ranges "
    "query oltp"
)
SHORT_SCRIPTS = _words("rw ro wo")
_SCRIPTS = "|".join(tool.scripts for tool in KNOWN if tool.scripts)
# The names of the tools' own scripts; and words that are scripts only if every file has one.
SCRIPT = rf"(?:{_SCRIPTS}|tpc-?[bceh](?:[_-]like)?)(?:\.lua)?"
MAYBE_SCRIPT = re.compile(r"rw|ro|wo|oltp|insert|update|delete|select|scan|read|write|mixed", re.I)

_CLOCK = r"(?:[01]\d|2[0-3])[-_:.h]?[0-5]\d(?:[-_:.m]?[0-5]\d)?Z?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DAYS = (
    *(rf"20[0-4]\d{gap}(?:0[1-9]|1[0-2]){gap}(?:0[1-9]|[12]\d|3[01])" for gap in ("[-_.]", "")),
    r"(?:0[1-9]|[12]\d|3[01])[-_.]?(?:0[1-9]|[12]\d|3[01])[-_.]?20[1-4]\d",
    rf"(?:[0-3]?\d[-_]?{_MONTH}|{_MONTH}[-_]?[0-3]?\d[-_])[-_]?20[0-4]\d",
)
# The last is a Unix time, unless it is as round as a number of rows.
DATE = rf"(?:{'|'.join(_DAYS)})(?:[-_. T]?{_CLOCK})?|1[3-9]\d{{4}}(?!0000)\d{{4}}"
VERSION = r"v?\d+(?:\.\d+)+"
QUANTITY = r"\d+(?:\.\d+)?(?:[kmgt]i?b?|ms|s|%)?"
SIZE = re.compile(r"\d+(?:\.\d+)?(?:[kmgt]i?b?)", re.I)
# A folder of such a name holds one side of a comparison, and is no study.
SIDES = _words(
    "base baseline main master trunk before after old new stock patch patched tuned pr ssd hdd nvme"
)
