"""Patterns such as `{variant}/{workload}_{concurrency}.{repeat}.txt`, which turn a path into fields."""

import re
from functools import lru_cache

from apps.formats.limits import DEFAULT_LIMITS
from apps.formats.paths import ARCHIVE_SUFFIX, COPY_MARK, folder_of, without_compression_suffix

_MAX_CHARS = 500
_MAX_PLACEHOLDERS = 20
_NAME = re.compile(r"[A-Za-z_][\w.-]*")
_ALIASES = {"{threads}": "{concurrency}", "{clients}": "{concurrency}"}
_NUMBER = "{concurrency}"

Tokens = tuple[str, ...]


def check_pattern(pattern: str) -> None:
    """Raise ValueError, with a sentence for the user, unless the pattern can be used."""
    _parse(pattern)


@lru_cache(maxsize=32)
def _parse(pattern: str) -> tuple[Tokens, ...]:
    """The tokens of each folder and of the file name."""
    if len(pattern) > _MAX_CHARS:
        raise ValueError(f"The pattern is longer than {_MAX_CHARS} characters.")
    text = without_compression_suffix(pattern.strip().replace("\\", "/")).removeprefix("**/")
    parts = tuple(
        tuple(_ALIASES.get(token, token) for token in re.findall(r"\{[^{}]*\}|\*+|[^{}*]+|[{}]", part))
        for part in text.split("/")
        if part not in ("", ".")
    )
    for tokens in parts:
        _check_tokens(tokens)
    open_tokens = [token for tokens in parts for token in tokens if token[0] in "{*"]
    names = [token for token in open_tokens if token[0] == "{"]
    if not names:
        raise ValueError("The pattern has no placeholder, such as {variant} or {concurrency}.")
    if len(open_tokens) > _MAX_PLACEHOLDERS:
        raise ValueError(f"The pattern has more than {_MAX_PLACEHOLDERS} placeholders.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"The pattern has {repeated[0]} twice; write * for the part to ignore.")
    return parts


def _check_tokens(tokens: Tokens) -> None:
    for previous, token in zip(("/", *tokens), tokens, strict=False):
        if token in ("{", "}"):
            raise ValueError(f"The pattern has a {token} without its partner.")
        if token.startswith("**"):
            raise ValueError(
                "The pattern has **, which is not needed: it is matched against the end of a path."
            )
        if token[0] == "{" and not (
            _NAME.fullmatch(token[1:-1]) and len(token) - 2 <= DEFAULT_LIMITS.label_key_chars
        ):
            raise ValueError(
                f"The pattern's {token} is not a name: use up to {DEFAULT_LIMITS.label_key_chars} letters, "
                "digits and underscores, starting with a letter."
            )
        if token[0] in "{*" and previous[0] in "{*":
            raise ValueError(
                f"The pattern needs some text between {previous} and {token} to tell them apart."
            )


def match_path(pattern: str, path: str) -> tuple[dict[str, str], str] | None:
    """The placeholders' values and the folders above the matched part, or None for no match."""
    wanted = _parse(pattern)
    # A sheet also answers to its workbook's name, and an archive to its name as a folder.
    spellings = [path, COPY_MARK.sub("", path)]
    if folder_of(path).lower().endswith((".xlsx", ".xlsm")):
        spellings.append(folder_of(path))
    for spelling in spellings:
        *folders, name = spelling.split("/")
        for parts in ([*(ARCHIVE_SUFFIX.sub("", folder) for folder in folders), name], [*folders, name]):
            above = len(parts) - len(wanted)
            if above < 0:
                continue
            found = [_match_part(tokens, part) for tokens, part in zip(wanted, parts[above:], strict=True)]
            if None not in found:
                fields = {key: value for values in found if values for key, value in values.items()}
                return fields, "/".join(folders[:above])
    return None


def _match_part(tokens: Tokens, text: str) -> dict[str, str] | None:
    """Earlier placeholders take as much as they can. A regular expression could take exponential time."""
    # starts[i] holds every position from which tokens[i:] match the rest of the text.
    starts: list[set[int]] = [{len(text)}]
    for token in reversed(tokens):
        starts.insert(0, _starts(token, text, starts[0]))
    if 0 not in starts[0]:
        return None
    values, at = {}, 0
    for token, ends in zip(tokens, starts[1:], strict=True):
        if token[0] not in "{*":
            at += len(token)
            continue
        end = max(end for end in ends if token != _NUMBER or _is_number(text[at:end]))
        if token != "*":
            values[token[1:-1]] = text[at:end]
        at = end
    return values


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit()


def _starts(token: str, text: str, ends: set[int]) -> set[int]:
    if token == _NUMBER:
        return {at for end in ends for at in range(max(0, end - 9), end) if _is_number(text[at:end])}
    if token[0] in "{*":
        return set(range(max(ends, default=-1) + (token == "*")))
    return {end - len(token) for end in ends if text.endswith(token, 0, end)}
