"""Reduces a benchmark's SQL statement to its keywords and table names."""

import re

from apps.formats.disclosure.messages import LEFT_OUT
from apps.formats.tools import KNOWN

_KEYWORDS = frozenset(
    """
    all alter analyze and as asc avg begin between by call case commit committed conflict copy count create
    current_timestamp delete desc distinct do drop else end exists for from full group having in index inner
    insert into is isolation join left level like limit lock locked max min not nothing now nowait null offset
    on only or order outer read repeatable returning right rollback savepoint select serializable set share
    skip start sum table then transaction truncate union update using vacuum values when where with
    """.split()  # noqa: SIM905
)
_SCRIPT_WORDS = {word for tool in KNOWN for word in tool.script_words}
_BEFORE_TABLE = {"from", "into", "update", "join", "table"}
# A string or a comment that the report cut short runs to the end.
_TOKEN = re.compile(
    r"""(?P<literal>'(?:[^'\\]|\\.?|'')*+(?:'|$)|\$\w*\$.*|\d[\w.]*)|(?P<aside>(?:--|/\*|\\(?:set)?shell\b).*)"""
    r"""|(?P<word>\\?\w+|"[^"]*"?)|(?P<mark>[ (),;:.=<>*/+?-])|.""",
    re.S,
)


def statement_outline(sql: str) -> str:
    """Returns the statement with `?` for each literal and "…" for each unknown word."""
    parts, before = [], ""
    for token in _TOKEN.finditer(sql):
        word = (token["word"] or "").lower()
        is_table = before in _BEFORE_TABLE and re.fullmatch(r"[a-z_]+\d*", word)
        if token["mark"] or word in _KEYWORDS or word in _SCRIPT_WORDS or is_table:
            parts.append(token[0])
        else:
            parts.append("?" if token["literal"] else LEFT_OUT)
        before = before if token[0] == " " else word
    return re.sub(f"{LEFT_OUT}(?:[ .:/-]*{LEFT_OUT})+", LEFT_OUT, "".join(parts))
