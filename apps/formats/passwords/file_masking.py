"""Masks a whole file block by block, touching only the few lines that may hold a password."""

import re
from collections.abc import Iterable
from functools import lru_cache

from apps.formats.passwords.masking import (
    MASK,
    POSSIBLE_SECRET_NAME,
    SECRET_NAME,
    TRIGGERS,
    mask,
    may_be_password,
)
from apps.formats.scanning.lines import without_digits
from apps.formats.tables.headers import MEASURES, ColumnRole, describe
from apps.formats.tables.numbers import is_number

_TRIGGERS = {word.encode(): without_digits(word.encode()) for word in TRIGGERS}
_REMEMBERED_LINES = 1024
_REMEMBERED_LINE_CHARS = 1000
_SEPARATORS = "\t|;,"
_SECRET_CELL = re.compile(rf"""\s*"?(?:[\w.-]{{0,60}}|\w{{1,20}} ){SECRET_NAME}"?\s*""", re.I)
_POSSIBLE_CELL = re.compile(rf"""\s*"?(?:[\w.-]{{0,60}}[_. -])?{POSSIBLE_SECRET_NAME}"?\s*""", re.I)
_LOGIN_CELL = re.compile(r'\s*"?(?:(?:user|host)(?:_?name)?|name|login|account)"?\s*', re.I)
_NUMBER_CELL = re.compile(r'\s*"?-?\d[\d.,]*"?\s*')
_HARMLESS_CELL = re.compile(r'[\s"]*(?:on|off|null|:?-+:?)?[\s"]*', re.I)
_RULE_LINE = re.compile(r"[\s+|:=-]*")
_CSV_HEADER = re.compile(rb'[\w "()/%.\\-]*(?:([,;])[\w "()/%.\\-]*)+')
_VERTICAL_NAME = re.compile(rf"\s*(?:variable_name:|name +\||- name:) *[\w.]*{SECRET_NAME}\s*", re.I)
_VERTICAL_VALUE = re.compile(r"(\s*(?:(?:variable_)?value:|setting +\|) *)(.*)", re.I)
_CONTINUED_OPTION = re.compile(rf"(?<![\w-])-[\w-]{{0,60}}{SECRET_NAME}[ \t]+\\$", re.I)
_FIRST_WORD = re.compile(r"""(\s*)('[^']*'|"[^"]*"|[^\s-]\S*)""")
_PGPASS_LINE = re.compile(rb"^((?:[^:\n]*:){4}).+$", re.M)


def _candidate_lines(block: bytes) -> list[int]:
    """Returns the start of each line that holds a trigger word, and so may hold a password."""
    letters = without_digits(block).lower()
    words = [word for word, bare in _TRIGGERS.items() if bare in letters]
    text, starts = block.lower() if words else b"", set()
    for word in words:
        at = text.find(word)
        while at >= 0:
            starts.add(text.rfind(b"\n", 0, at) + 1)
            end = text.find(b"\n", at)
            at = text.find(word, end) if end >= 0 else -1
    return sorted(starts)


def _cells(line: str, separator: str) -> list[str]:
    """Splits a line so that joining the cells gives it back."""
    if '"' not in line:
        return line.split(separator)
    mark = re.escape(separator)
    return re.findall(rf'( *"(?:[^"]|"")*+" *(?={mark})|[^{mark}]*){mark}', line + separator)


def _hidden(cell: str) -> str:
    return cell if _HARMLESS_CELL.fullmatch(cell) else cell.replace(cell.strip(), MASK)


def _hidden_if_password(cell: str) -> str:
    return _hidden(cell) if may_be_password(cell) and not is_number(cell.strip(' "')) else cell


def _roles(cells: Iterable[str]) -> set[ColumnRole]:
    """Returns the roles that the cells would have as a table's header."""
    return {describe(cell.strip(' "*')).role for cell in cells if len(cell) < 80}


def _possible_columns(cells: list[str], is_first: bool) -> list[int]:
    """Returns the indexes of cells such as `pass` that are names: in a header, or first on the line."""
    found = [
        index
        for index, cell in enumerate(cells)
        if _POSSIBLE_CELL.fullmatch(cell) and not _SECRET_CELL.fullmatch(cell)
    ]
    if not found or any(map(_NUMBER_CELL.fullmatch, cells)):
        return []
    is_header = is_first or _heads_results(cells) or any(map(_LOGIN_CELL.fullmatch, cells))
    return found if is_header else [index for index in found[:1] if not "".join(cells[:index]).strip()]


def _heads_results(cells: list[str]) -> bool:
    return len(cells) > 1 and not _roles(cells).isdisjoint(
        (*MEASURES, ColumnRole.VARIANT, ColumnRole.CONCURRENCY)
    )


class FileMasker:
    """Masks the passwords in one file. It takes the blocks in order, each of whole UTF-8 lines."""

    def __init__(self, path: str) -> None:
        self._is_pgpass = path.lower().endswith(("pgpass", "pgpass.conf"))
        self._at_start = True
        # A script's trace repeats its commands. Kept for this file only, since the keys hold passwords.
        self._mask_repeated = lru_cache(_REMEMBERED_LINES)(mask)
        self._csv_separator = ""
        self._csv_separators_per_row = 0
        # By separator and width: whether the first such line heads a table of results.
        self._holds_results: dict[tuple[str, int], bool] = {}
        # While inside a table that has password columns:
        self._separator = ""
        self._secret_columns: list[int] = []
        self._possible_columns: list[int] = []  # those of them under a name such as `pass`
        self._width = 0
        self._is_grid = False
        self._value_follows = False
        self._word_follows = False

    @property
    def _is_next_line_suspect(self) -> bool:
        return bool(self._secret_columns) or self._value_follows or self._word_follows

    def mask_block(self, block: bytes) -> bytes:
        if self._is_pgpass:
            return _PGPASS_LINE.sub(rb"\1" + MASK.encode(), block)
        if self._at_start:
            self._find_headers(block)
        pieces: list[bytes] = []
        done = self._mask_lines(block, 0, pieces) if self._is_next_line_suspect else 0
        for start in _candidate_lines(block):
            if start >= done:
                pieces.append(block[done:start])
                done = self._mask_lines(block, start, pieces)
        self._at_start = False
        return b"".join([*pieces, block[done:]]) if pieces else block

    def _find_headers(self, block: bytes) -> None:
        for line in block[:4096].split(b"\n")[:10]:
            if (match := _CSV_HEADER.fullmatch(line)) and line.count(match[1]) > self._csv_separators_per_row:
                self._csv_separator, self._csv_separators_per_row = match[1].decode(), line.count(match[1])
            for separator in _SEPARATORS:
                cells = _cells(line.decode(errors="replace"), separator)
                self._holds_results.setdefault((separator, len(cells)), _heads_results(cells))

    def _mask_lines(self, block: bytes, start: int, pieces: list[bytes]) -> int:
        """Masks the line at `start` and those that it makes suspect, and returns where they end."""
        while start < len(block):
            end = block.find(b"\n", start)
            end = len(block) if end < 0 else end
            line = self._mask_line(block[start:end].decode(), is_first=self._at_start and start == 0)
            pieces += [line.encode(), block[end : end + 1]]
            start = end + 1
            if not self._is_next_line_suspect:
                break
        return start

    def _mask_line(self, line: str, is_first: bool) -> str:
        if self._word_follows and (word := _FIRST_WORD.match(line)):
            line = word[1] + MASK + line[word.end() :]
        self._word_follows = line.endswith("\\") and bool(_CONTINUED_OPTION.search(line[-100:]))
        value = _VERTICAL_VALUE.fullmatch(line) if self._value_follows else None
        self._value_follows = bool(_VERTICAL_NAME.fullmatch(line))
        if value:
            return value[1] + _hidden(value[2])
        if self._value_follows:
            return line
        line = self._mask_columns(line) if self._secret_columns else self._mask_named_cell(line, is_first)
        if self._csv_separator and line.count(self._csv_separator) >= self._csv_separators_per_row:
            # A password at the end of one cell must not swallow the numbers in the next.
            return self._csv_separator.join(map(mask, _cells(line, self._csv_separator)))
        return self._mask_repeated(line) if len(line) <= _REMEMBERED_LINE_CHARS else mask(line)

    def _mask_columns(self, line: str) -> str:
        if _RULE_LINE.fullmatch(line):
            return line
        cells = _cells(line, self._separator)
        if len(cells) == 1:
            self._secret_columns = []
            return line
        # Surplus cells may be the rest of a password that holds the separator.
        surplus = max(0, len(cells) - self._width)
        for column in self._secret_columns:
            if self._is_grid and all(map(_NUMBER_CELL.fullmatch, cells[column : column + 1])):
                continue
            hide = _hidden_if_password if column in self._possible_columns else _hidden
            cells[column : column + surplus + 1] = map(hide, cells[column : column + surplus + 1])
        return self._separator.join(cells)

    def _mask_named_cell(self, line: str, is_first: bool) -> str:
        """Masks the value beside a secret's name, as in SHOW VARIABLES, or notes the column that it heads."""
        for separator in _SEPARATORS:
            cells = _cells(line, separator) if separator in line else []
            named = [index for index, cell in enumerate(cells) if _SECRET_CELL.fullmatch(cell)]
            possible = _possible_columns(cells, is_first)
            if not (named := sorted(named + possible)):
                continue
            if self._is_result_row(cells, separator):
                break
            filled = [index for index, cell in enumerate(cells) if cell.strip()]
            is_plain = "_" not in cells[named[0]]
            heads_table = (len(filled) > 2 and (is_plain or is_first)) or (is_plain and is_first)
            is_possible = named[0] in possible
            if named[0] == filled[0] and not heads_table and not (is_possible and _heads_results(cells)):
                after = named[0] + 1
                cells[after:] = map(_hidden_if_password if is_possible else _hidden, cells[after:])
                return separator.join(cells)
            if not any(map(_NUMBER_CELL.fullmatch, cells)):
                self._separator, self._secret_columns, self._width = separator, named, len(cells)
                self._possible_columns = possible
                # With no column of a measure, the results are the numbers under such names as `no_password`.
                roles = _roles(cells)
                self._is_grid = (
                    not is_plain and ColumnRole.CONCURRENCY in roles and roles.isdisjoint(MEASURES)
                )
            break
        return line

    def _is_result_row(self, cells: list[str], separator: str) -> bool:
        """Returns whether the cells are a row of a table of results.

        In such a row `no_password` is a variant, and what follows it are its results.
        """
        is_header = _heads_results(cells) and not any(map(_NUMBER_CELL.fullmatch, cells))
        return self._holds_results.get((separator, len(cells)), False) and not is_header
