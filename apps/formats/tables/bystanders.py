"""Recognises the files that lie in a results folder without being results."""

import re

from apps.formats.paths import name_of

_NOTES = re.compile(r"(?:readme|notes?|changelog|licen[cs]e|todo)(?:\.(?!csv|tsv|json)\w+)?", re.I)
_SCRIPT = re.compile(
    r".*\.(?:sh|bash|py|pl|rb|lua|sql|r|js|gp|gnuplot|plt|ps1|bat|awk|tcl|ipynb)|makefile", re.I
)
_MONITOR_NAME = re.compile(r"(?<![a-z])(?:vmstat|iostat|mpstat|pidstat|dstat|sadf|sar|nmon)(?![a-z])", re.I)
# iostat and sar have a column called tps, which counts disk transfers.
_MONITOR_TEXT = re.compile(
    r"\bswpd\b|avg-cpu|%iowait|%util\b|%idle|[km]B_read/s|Blk_read/s|\bbread/s"
    r'|\brrqm/s|\brkB/s|"sysstat"|Dstat \d',
    re.I,
)


def bystander_kind(path: str, text: str) -> str | None:
    name = name_of(path)
    if text.startswith("#!") or _SCRIPT.fullmatch(name):
        return "a script"
    if _NOTES.fullmatch(name):
        return "a note"
    if _MONITOR_NAME.search(name) or _MONITOR_TEXT.search(text, 0, 4096):
        return "the output of a system monitor"
    return None
