"""The comments of downtime in Opsview, and the mark at their end by which BenchHub knows its own."""

import re
import secrets

MARK = re.compile(r"\b(bh-[0-9a-f]{12})\s*\Z")
PREFIX = re.compile(r"\A(?:Host|Host group|Service '.*?' on host) '.*?': ")
# Opsview drops <, > and ;. A backslash would break the comment's use as a filter, and
# three-byte UTF-8 columns end a text at the first wider character, mark and all.
UNSAFE = re.compile(r"[<>;\\\U00010000-\U0010ffff]")
# With Opsview's prefix and the mark, within the 255 bytes that a comment may be cut to.
MAX_TEXT_BYTES = 150


def new_mark() -> str:
    return f"bh-{secrets.token_hex(6)}"


def mark_in(comment: str) -> str | None:
    found = MARK.search(comment)
    return found[1] if found else None


def marked(text: str, mark: str) -> str:
    plain = "".join(character if character.isprintable() else " " for character in UNSAFE.sub(" ", text))
    short = " ".join(plain.split()).encode()[:MAX_TEXT_BYTES].decode(errors="ignore")
    return f"{short.strip()} {mark}".strip()


def without_prefix(comment: str) -> str:
    return PREFIX.sub("", comment)
