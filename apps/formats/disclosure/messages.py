"""Removes the text of files from errors and warnings, and keeps the phrases that are known to be harmless."""

import re

from apps.formats.logs import TOOLS
from apps.formats.scanning.recording import EXIT_FAILURE

LEFT_OUT = "…"

# The databases' own words, whichever tool passes them on.
_DATABASE_ERRORS = (
    r"(?:error|errno =|errno:?|error code:?) \d{1,5}|SQLSTATE:? \d[0-9A-Z]{4}|state = '\d[0-9A-Z]{4}'",
    r"access denied|(?:password )?authentication failed|permission denied|too many (?:connections|clients)",
    r"can't connect to (?:local )?MySQL server|connection (?:refused|reset|timed out)",
    r"unknown (?:database|column)|no connection to the server|(?:statement|lock) timeout",
    r"lost connection to (?:MySQL )?server(?: during query)?|server has gone away",
    r"server closed the connection unexpectedly|terminating connection(?: due to administrator command)?",
    r"the database system is (?:starting up|shutting down|in recovery mode)|does not exist|doesn't exist",
    r"deadlock (?:found|detected)|lock wait timeout exceeded|could not serialize access",
    r"duplicate (?:entry|key)|syntax error|division by zero|is full|no space left on device|out of memory",
    r"read-only|too many open files|max_prepared_stmt_count|segmentation fault|killed|terminated|aborted",
)
_UNDERSTOOD = re.compile(
    r"(?<![\w-])(?:{})(?![\w-])".format(
        "|".join(
            [
                re.escape(EXIT_FAILURE).replace(r"\{\}", r"-?\d{1,10}"),
                *(phrase for tool in TOOLS for phrase in tool.error_phrases),
                *_DATABASE_ERRORS,
            ]
        )
    ),
    re.I,
)
# A warning quotes a file either between “ and ”, or after a line's number, some words and a colon.
_QUOTATION = re.compile(r"“.*”|“.*|(?P<lead>\b\d+ [^:“]*): .*", re.S)


def understood_error(error: str) -> str:
    """Returns the error's known phrases, with "…" for the text between them."""
    return "\n".join(dict.fromkeys(map(_understood_line, error.split("\n"))))


def _understood_line(line: str) -> str:
    gaps = [gap if re.fullmatch(r"[ :.,!]{0,3}", gap) else f" {LEFT_OUT} " for gap in _UNDERSTOOD.split(line)]
    phrases = [*_UNDERSTOOD.findall(line), ""]
    return "".join(gap + phrase for gap, phrase in zip(gaps, phrases, strict=True)).strip()


def without_quotations(warning: str) -> str:
    return _QUOTATION.sub(lambda found: f"{found['lead']}." if found["lead"] else f"“{LEFT_OUT}”", warning)
