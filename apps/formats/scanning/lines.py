"""Turns the lines of a saved log back into the lines that the tool printed."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

MAX_LINE_BYTES = 10_000
BLOCK_BYTES = 1 << 22

# A number as C prints it, in a locale with either decimal mark.
NUMBER = r"\d{1,24}+(?:[.,]\d{1,24}+)?+"
# The same, where a tool may print that it has no value.
NUMBER_OR_NAN = rf"(?:{NUMBER}|-?(?i:nan(?:\(ind\))?|inf))"

INVISIBLE = re.compile(
    r"\x1b\[[0-9;?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\(B|(?:\^\[|#033|␛)\[[0-9;]*m"
    r"|[\x00\u200b\u200e\u200f\ufeff]"
)
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTH = f"(?:{'|'.join(MONTHS)})"
_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d| UTC| GMT)?"
STAMP = rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T _]|{_MONTH} \d\d? )?{_CLOCK}"
_KNOWN_PREFIX = re.compile(
    rf"(?:>+ ?|\[{STAMP}\]:? ?|{STAMP}:?(?: |$)|1\d{{9}}\.\d+ |(?:stdout|stderr) [FP] "
    r"|\[(?P<host>[\w@.:-]+)\] (?:out|err|run|sudo): ?|(?P<service>[A-Za-z][\w.-]*[-_]\d+) \|(?: |$)"
    r"|\[(?P<pod>pod/[\w./-]+)\] )+",
    re.ASCII,
)
# A line as a JSON string: in Ansible's `stdout_lines`, or in the log file of a Docker container.
_STRING = r'"(?:[^"\\]|\\.)*+"'
_WRAPPED = re.compile(
    rf'(?P<listed>{_STRING}),?|\{{"log": ?(?P<logged>{_STRING}),.*?"time": ?"(?P<time>[^"]*)"\}}'
)
_PREFIX_PART = re.compile(rf"(\d+)|({_MONTH}|Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b|.", re.ASCII)
_LAST_NUMBER = re.compile(r"(?<![\d.,])\d[\d.,]*+$")
_DECIMALS = re.compile(r"[.,]\d+$")


@dataclass(slots=True)
class LogLine:
    number: int
    text: str  # without its prefix and colours, and with single spaces
    raw: str = ""
    prefix: str = ""
    source: str = ""  # the host or container, where one log mixes the output of several
    cut: bool = False  # the file ended in what may be half a number, which now reads `nan`
    too_long: bool = False
    is_unended: bool = False  # the last of a file that has no line end there
    wrapped: bool = False  # `raw` was decoded from a JSON string, and is not what the file holds

    def tab_cells(self) -> list[str]:
        """Splits the text where the line had tabs, so that an empty cell keeps its place."""
        words, cells = self.text.split(), []
        for raw_cell in reversed(self.raw.split("\t")):
            if not words:
                break
            start = max(len(words) - len(INVISIBLE.sub("", raw_cell).split()), 0)
            cells.append(" ".join(words[start:]))
            del words[start:]
        return cells[::-1]


def has_any(text: str, words: Iterable[str]) -> bool:
    """Returns whether one of the words is in the text. That is far quicker than searching for a pattern."""
    return any(map(text.__contains__, words))


def visible(text: str) -> str:
    """Returns the text without colour codes and zero-width characters."""
    may_have_any = not text.isascii() or "\x1b" in text or "\0" in text or "^" in text or "#" in text
    return INVISIBLE.sub("", text) if may_have_any else text


def without_digits(block: bytes) -> bytes:
    """Returns the distinct lines without digits, points and spaces. Of a log, little is left to search."""
    words = block.translate(None, b"0123456789. ").strip()
    first, _, rest = words.partition(b"\n")
    are_alike = words.startswith(rest)  # as in most blocks of a long log, which then need no splitting
    return first if are_alike else b"\n".join(set(words.split(b"\n")))


def pattern(expression: str) -> re.Pattern[str]:
    """Compiles an expression in which `<N>` is a number and `<N?>` is a number or NaN."""
    return re.compile(expression.replace("<N>", NUMBER).replace("<N?>", NUMBER_OR_NAN), re.ASCII)


def to_float(text: str) -> float:
    return float(text.replace(",", ".")) if text[0].isdigit() else float("nan")


def blocks(location: Path, size: int) -> Iterator[bytes]:
    """Yields whole lines, about `size` bytes at a time. Only the last block can lack its line end."""
    with location.open("rb") as file:
        while file.peek(1):
            # Looking for the line's end first spares a copy of the block.
            start = file.tell()
            file.seek(start + size - 1)
            rest = file.readline(MAX_LINE_BYTES + 2)
            file.seek(start)
            block = file.read(size - 1 + len(rest))
            if len(rest) > MAX_LINE_BYTES + 1 and not rest.endswith(b"\n"):
                while rest and not rest.endswith(b"\n"):
                    rest = file.readline(BLOCK_BYTES)
                block += b"\n"
            yield block


class Cleaner:
    """Numbers the lines of one file and strips what was added to them.

    Besides the well-known prefixes it learns any other from `openings`: phrases that the tools
    print at the start of a line, so that whatever stands before one must be a prefix.
    """

    def __init__(self, openings: re.Pattern[str] | None = None) -> None:
        self.count = 0
        self.openings = openings
        self._learned: re.Pattern[str] | None = None
        self._previous = ""

    def lines(self, data: bytes) -> Iterator[LogLine]:
        *whole, unterminated = data.split(b"\n")
        for raw in whole:
            self.count += 1
            line = self.clean(raw, self.count)
            if line.text or line.too_long:
                self._previous = line.text
                yield line
        if unterminated:
            self.count += 1
            line = self._without_doubtful_number(self.clean(unterminated, self.count))
            line.is_unended = not line.wrapped
            yield line

    def clean(self, data: bytes, number: int) -> LogLine:
        if len(data) > MAX_LINE_BYTES:
            return LogLine(number, "", too_long=True)
        raw = data.decode(errors="replace")
        text = " ".join(visible(raw).split())
        if text.startswith(('"', '{"log"')) and (wrapped := _WRAPPED.fullmatch(text)):
            return _unwrapped(wrapped, number)
        start, source = 0, ""
        if known := _KNOWN_PREFIX.match(text):
            start, source = known.end(), known["host"] or known["service"] or known["pod"] or ""
        if self.openings and (opening := self.openings.search(text, start)):
            self._learned = _generalise(text[start : opening.start()])
        if self._learned and (learned := self._learned.match(text, start)):
            start = learned.end()
        return LogLine(number, text[start:], raw, text[:start], source)

    def _without_doubtful_number(self, line: LogLine) -> LogLine:
        """Replaces a file's last number with `nan` if it may be cut short.

        Tools print a fixed count of decimals, so the line before shows whether all are there.
        """
        last = _LAST_NUMBER.search(line.text)
        if last is None or line.raw[-1].isspace():
            return line
        tail = last[0] if last[0].count(",") < 3 else last[0].rpartition(",")[2]  # a row of CSV
        decimals, expected = _DECIMALS.search(tail), _DECIMALS.search(self._previous)
        if decimals and expected:
            whole = decimals[0][0] == expected[0][0] and len(decimals[0]) == len(expected[0])
        else:
            whole = tail == "0" and expected is None and self._previous[-1:].isdigit()
        if not whole:
            line.text, line.cut = line.text.removesuffix(tail) + "nan", True
        return line


def _unwrapped(wrapped: re.Match[str], number: int) -> LogLine:
    string = wrapped["listed"] or wrapped["logged"]
    try:
        raw = json.loads(string).encode(errors="replace").decode()
    except ValueError:
        raw = string[1:-1]
    # The closing quote shows that the last number is whole, as a line end would.
    raw = raw.rstrip("\r\n") + " "
    return LogLine(number, " ".join(INVISIBLE.sub("", raw).split()), raw, wrapped["time"] or "", wrapped=True)


def _generalise(prefix: str) -> re.Pattern[str] | None:
    """Returns a pattern that matches the same prefix with another time in it."""
    if not prefix or len(prefix) > 300 or prefix[-1].isdigit() or "tps" in prefix:
        return None
    parts = (
        r"\d++" if part[1] else r"[A-Za-z]{3}" if part[2] else re.escape(part[0])
        for part in _PREFIX_PART.finditer(prefix.rstrip())
    )
    return re.compile("".join(parts) + ("(?: |$)" if prefix.endswith(" ") else " ?"))
