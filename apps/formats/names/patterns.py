"""Patterns such as `{variant}/{workload}_{concurrency}.{repeat}.txt`, which turn a path into fields."""

import re
from functools import lru_cache

from apps.formats.design import words
from apps.formats.design.parts import SEPARATORS, WORD
from apps.formats.files.paths import ARCHIVE_SUFFIX, COPY_MARK, folder_of, without_compression_suffix
from apps.formats.limits import DEFAULT_LIMITS

OR = " | "
# The placeholders that are no labels.
FIELDS = ("variant", "workload", "concurrency", "client", "batch")

_MAX_CHARS = 1000
_MAX_PLACEHOLDERS = 20
_NAME = re.compile(r"[A-Za-z_][\w.-]*")
_ALIASES = {"{threads}": "{concurrency}", "{clients}": "{concurrency}"}
_NUMBER = "{concurrency}"
_PLACEHOLDER = re.compile(r"\{([^=:]*)(?:=([^:]*))?(?::(.*))?\}")
_JOINED = ("variant", "workload", "repeat", "batch")
_TYPES = {
    name: re.compile(rf"(?<![0-9])(?:{form})(?![0-9])", re.I)
    for name, form in (
        ("number", words.QUANTITY),
        ("word", WORD),
        ("version", words.VERSION),
        ("date", rf"(?:{words.DATE})(?![a-z])"),
        ("script", rf"(?<![a-z])(?:{words.SCRIPT}|{words.MAYBE_SCRIPT.pattern})(?![a-z])"),
    )
}
_VALUE = re.compile(rf"(?<==).+|{words.QUANTITY}(?![a-z])|\d+", re.I)

Tokens = tuple[str, ...]
_Value = tuple[str, str, str]  # a placeholder, the character before its text, and that text


def check_pattern(pattern: str) -> None:
    """Raises ValueError, with a sentence for the user, unless the pattern can be used."""
    if len(pattern) > _MAX_CHARS:
        raise ValueError(f"The pattern is longer than {_MAX_CHARS} characters.")
    for alternative in pattern.split(OR):
        _parse(alternative)


@lru_cache(maxsize=32)
def _parse(pattern: str) -> tuple[Tokens, ...]:
    """Returns the tokens of each folder and of the file name."""
    text = without_compression_suffix(pattern.strip().replace("\\", "/")).removeprefix("**/")
    parts = tuple(
        tuple(_ALIASES.get(token, token) for token in re.findall(r"\{[^{}]*\}|\*+|[^{}*]+|[{}]", part))
        for part in text.split("/")
        if part not in ("", ".")
    )
    for tokens in parts:
        _check_tokens(tokens)
    open_tokens = [token for tokens in parts for token in tokens if token[0] in "{*"]
    names = [name for token in open_tokens if token[0] == "{" for name in _meaning(token)[:2] if name]
    if not names:
        raise ValueError("The pattern has no placeholder, such as {variant} or {concurrency}.")
    if len(open_tokens) > _MAX_PLACEHOLDERS:
        raise ValueError(f"The pattern has more than {_MAX_PLACEHOLDERS} placeholders.")
    if repeated := [name for name in names if names.count(name) > 1 and name not in _JOINED]:
        raise ValueError(f"The pattern has {{{repeated[0]}}} twice; write * for the part to ignore.")
    return parts


def _check_tokens(tokens: Tokens) -> None:
    for previous, token in zip(("/", *tokens), tokens, strict=False):
        if token in ("{", "}"):
            raise ValueError(f"The pattern has an unmatched {token}.")
        if token.startswith("**"):
            raise ValueError(
                "The pattern has **, which is not needed: it is matched against the end of a path."
            )
        if token[0] == "{":
            _check_placeholder(token)
        if token[0] in "{*" and previous[0] in "{*" and not (_type(token) or _type(previous)):
            raise ValueError(
                f"The pattern needs some text between {previous} and {token} to tell them apart."
            )


def _check_placeholder(token: str) -> None:
    name, label, kind = _meaning(token)
    longest = DEFAULT_LIMITS.label_key_chars
    if not all(_NAME.fullmatch(one) and len(one) <= longest for one in (name, label or name)):
        raise ValueError(
            f"The pattern's {token} is not a name: use up to {longest} letters, "
            "digits and underscores, starting with a letter."
        )
    if label and (name != "variant" or label in FIELDS):
        raise ValueError(f"The pattern's {token} is not understood: only `variant` takes `=label`.")
    if kind and (kind not in _TYPES or f"{{{name}}}" in (_NUMBER, *_ALIASES)):
        raise ValueError(f"The pattern's {token} has an unknown type. The types are {', '.join(_TYPES)}.")


@lru_cache(maxsize=256)
def _meaning(token: str) -> tuple[str, str, str]:
    """Returns the name, the label and the type in `{name=label:type}`."""
    found = _PLACEHOLDER.fullmatch(token)
    return (found[1], found[2] or "", found[3] or "") if found else ("", "", "")


def _type(token: str) -> re.Pattern[str] | None:
    return _TYPES.get(_meaning(token)[2])


def match_path(pattern: str, path: str) -> tuple[dict[str, str], str] | None:
    """Returns the placeholders' values and the folders above the matched part, or None for no match."""
    return next(filter(None, (_match(_parse(one), path) for one in pattern.split(OR))), None)


def _match(wanted: tuple[Tokens, ...], path: str) -> tuple[dict[str, str], str] | None:
    # A sheet also answers to its workbook's name, and an archive to its name as a folder.
    spellings = [path, COPY_MARK.sub("", path)]
    if folder_of(path).lower().endswith((".xlsx", ".xlsm")):
        spellings.append(folder_of(path))
    for spelling in dict.fromkeys(spellings):
        *folders, name = spelling.split("/")
        for parts in ([*(ARCHIVE_SUFFIX.sub("", folder) for folder in folders), name], [*folders, name]):
            above = len(parts) - len(wanted)
            if above < 0:
                continue
            found = [_match_part(tokens, part) for tokens, part in zip(wanted, parts[above:], strict=True)]
            if None not in found:
                return _fields([values or [] for values in found]), "/".join(folders[:above])
    return None


def _fields(parts: list[list[_Value]]) -> dict[str, str]:
    """Returns each placeholder's value. The pieces of a variant are joined as they were in the path."""
    fields: dict[str, str] = {}
    for values in parts:
        earlier = set()
        for token, gap, text in values:
            name, label, _ = _meaning(token)
            if name not in earlier or name in ("repeat", "batch"):
                joint = "/"
            else:
                joint = gap if gap in SEPARATORS else "-"
            fields[name] = fields[name] + joint + text if name in fields else text
            earlier.add(name)
            if label:
                fields[label] = value[0] if (value := _VALUE.search(text, max(0, text.find("=")))) else text
    return fields


def _match_part(tokens: Tokens, text: str) -> list[_Value] | None:
    """Matches one folder's or file's name, and returns the placeholders' values or None.

    Earlier placeholders take as much as they can. A regular expression could take exponential time.
    """
    # starts[i] holds every position from which tokens[i:] match the rest of the text.
    starts: list[set[int]] = [{len(text)}]
    for token in reversed(tokens):
        starts.insert(0, _starts(token, text, starts[0]))
    if 0 not in starts[0]:
        return None
    values, at = [], 0
    for token, ends in zip(tokens, starts[1:], strict=True):
        if token[0] not in "{*":
            at += len(token)
            continue
        if form := _type(token):
            end = next(found.end() for found in form.finditer(text) if found.start() == at)
        else:
            end = max(end for end in ends if token != _NUMBER or _is_number(text[at:end]))
        if token != "*":
            values.append((token, text[at - 1 : at], text[at:end]))
        at = end
    return values


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit()


def _starts(token: str, text: str, ends: set[int]) -> set[int]:
    if token == _NUMBER:
        return {at for end in ends for at in range(max(0, end - 9), end) if _is_number(text[at:end])}
    if form := _type(token):
        return {found.start() for found in form.finditer(text) if found.end() in ends}
    if token[0] in "{*":
        return set(range(max(ends, default=-1) + (token == "*")))
    return {end - len(token) for end in ends if text.endswith(token, 0, end)}
