"""Takes the values out of an SQL statement.

A server shows statements cut off, and not the modes that they were sent in. So wherever the text could be
read in two ways, the rest is dropped. SQL libraries guess instead, and take an unclosed string for words.
"""

import re
from collections.abc import Iterator
from typing import Literal

Dialect = Literal["mysql", "postgresql"]

MAX_READ_LENGTH = 2000
MAX_SHOWN_LENGTH = 300
CUT = "…"
LETTER = r"A-Za-z_\x80-\U0010ffff"
WORD = rf"[{LETTER}][{LETTER}0-9$]*"
PREFIX = r"(?:[xbne]|u&|_[a-z0-9]+)?"
NUMBER = r"\.?[0-9](?:[0-9a-z_.]|(?<=e)[+-](?=[0-9]))*+(?!\$)"


def _string(quote: str) -> str:
    """Returns a pattern for a string that ends in the same place whether or not a backslash escapes."""
    return rf"{PREFIX}{quote}(?:[^{quote}\\]|\\[^{quote}]|{quote}{quote})*+{quote}"


def _tokens(space: str, value: str, kept: str, unsure: str) -> str:
    """Returns the pattern as text. It is slow to compile, and few processes read statements."""
    return (
        rf"(?P<space>[\x00-\x20\x7f]+|{space})|(?P<value>{NUMBER}|{value})|(?P<kept>{kept})"
        rf"""|(?P<unsure>{PREFIX}['"]|[0-9]|/\*|{unsure})|(?P<word>{WORD})|(?P<sign>.)"""
    )


TOKENS = {
    "mysql": _tokens(
        # A comment that begins with ! or + may be run as SQL, and a string in it may hide its end.
        space=r"(?:#|--(?=[\x00-\x20\x7f]|\Z))[^\n]*|/\*(?![!+]|M!)(?:(?!\*/).)*+\*/"
        r"""|/\*(?:(?!\*/|/\*|--)[^'"`#])*+\*/""",
        value=_string("'") + "|" + _string('"'),
        kept=r"`(?:[^`]|``)*+`",
        unsure=r"[`$]",
    ),
    "postgresql": _tokens(
        # Comments nest here, and one that does is the end.
        space=r"--[^\n\r]*|/\*(?:(?!\*/|/\*).)*+\*/",
        value=_string("'") + rf"|(?P<tag>\$(?:[{LETTER}][{LETTER}0-9]*)?\$).*?(?-i:(?P=tag))",
        kept=r'"(?:[^"]|"")*+"|\$[0-9]+',
        unsure=r"\$",
    ),
}
# Outside a query these lead up to a secret, which may be written as a name.
BEFORE_SECRET = ("identified", "password")
QUERIES = ("select", "insert", "update", "delete", "replace", "with")
LIST = re.compile(r"\?(?: ?, ?-?\?){2,}")
ROWS = re.compile(r"(\([^()]*\))(?: ?, ?\1)+")


def without_literals(statement: str, dialect: Dialect) -> str:
    """Gives the statement on one short line, with `?` for each value and without its comments."""
    text = "".join(_pieces(statement[:MAX_READ_LENGTH], dialect))
    text = " ".join("".join(sign if sign.isprintable() else " " for sign in text).split())
    text = ROWS.sub(rf"\1, {CUT}", LIST.sub(f"?, {CUT}", text))
    if len(text) > MAX_SHOWN_LENGTH or len(statement) > MAX_READ_LENGTH:
        return f"{text[:MAX_SHOWN_LENGTH].rstrip(CUT + ' ')} {CUT}"
    return text


def _pieces(statement: str, dialect: Dialect) -> Iterator[str]:
    verb = ""
    for token in re.finditer(TOKENS[dialect], statement, re.DOTALL | re.IGNORECASE | re.ASCII):
        if token["unsure"]:
            yield f" {CUT}"
            return
        yield " " if token["space"] else "?" if token["value"] else token[0]
        word = (token["word"] or "").lower()
        verb = "" if token[0] == ";" else verb or word
        # PostgreSQL takes a bare word for a setting's value.
        sets = (dialect, verb) == ("postgresql", "set") and token[0].lower() in ("=", "to")
        if sets or (word in BEFORE_SECRET and verb not in QUERIES):
            yield f" {CUT}"
            return
