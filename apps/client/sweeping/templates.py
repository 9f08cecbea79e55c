"""Commands with `{axis}` and `${VARIABLE}` in them. No shell is involved, so a value is never code."""

import os
import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from urllib.parse import quote

from apps.formats.passwords.masking import MASK, SECRET_NAME

NAME = r"[A-Za-z_][\w.-]*"
# A doubled `$`, or doubled braces, stand for themselves.
PLACEHOLDER = re.compile(
    rf"\$(?P<kept>\$\{{)|\{{(?P<braced>\{{{NAME}\}})\}}|\$\{{(?P<variable>\w+)\}}|(?<!\$)\{{(?P<axis>{NAME})\}}"
)
SECRET_VARIABLE = re.compile(rf"\w*(?:{SECRET_NAME}|pass|pw|token)", re.I)
SHELL_OPERATORS = {"&&", "||", "|", ";", "&", ">", ">>", "<", "2>", "2>&1"}


class BadPlan(ValueError):
    pass


@dataclass(frozen=True)
class AxisValue:
    name: str  # in labels and variants
    text: str  # in commands
    is_named: bool = False  # then it may be several words, or none


Choice = Mapping[str, AxisValue]


def words_of(text: str, where: str) -> tuple[str, ...]:
    try:
        words = shlex.split(text.replace("\\\n", " ").replace("\xa0", " "))  # as pasted from a page
    except ValueError as error:
        raise BadPlan(f"{where}: {error}.") from None
    if "\0" in text:
        raise BadPlan(f"{where} holds a NUL character.")
    return tuple(words)


def command_of(text: str, where: str) -> tuple[str, ...]:
    words = words_of(text, where)
    if not words:
        raise BadPlan(f"{where} is empty.")
    if operators := SHELL_OPERATORS.intersection(words):
        raise BadPlan(f"{where} holds {min(operators)}, but is not run by a shell. Wrap it in sh -c '…'.")
    return words


def axes_in(*texts: str) -> set[str]:
    return {match["axis"] for text in texts for match in PLACEHOLDER.finditer(text) if match["axis"]}


def check_axes(where: str, known: Collection[str], *texts: str) -> None:
    if unknown := axes_in(*texts) - set(known):
        name = min(unknown)
        raise BadPlan(
            f"{where} has {{{name}}}, which is not in [matrix] or [variables]. "
            f"Write {{{{{name}}}}} for the braces themselves."
        )


def _from_environment(name: str) -> str:
    if name not in os.environ:
        raise BadPlan(f"The plan uses ${{{name}}}, which is not set in the environment.")
    return os.environ[name]


def fill(text: str, values: Mapping[str, str], *, is_shown: bool = False) -> str:
    def filled(match: re.Match[str]) -> str:
        if name := match["variable"]:
            return MASK if is_shown and SECRET_VARIABLE.fullmatch(name) else _from_environment(name)
        return values[match["axis"]] if match["axis"] else match["kept"] or match["braced"]

    return PLACEHOLDER.sub(filled, text)


def fill_url(url: str) -> str:
    """Fills in the URL's environment variables, quoted, since a password may hold any character."""
    return re.sub(
        r"\$\{(\w+)\}",
        lambda match: (
            _from_environment(match[1]) if match[0] == url else quote(_from_environment(match[1]), safe="")
        ),
        url,
    )


def fill_command(words: tuple[str, ...], choice: Choice, *, is_shown: bool = False) -> tuple[str, ...]:
    texts = {name: value.text for name, value in choice.items()}
    filled: list[str] = []
    for word in words:
        match = PLACEHOLDER.fullmatch(word)
        alone = choice[match["axis"]] if match and match["axis"] else None
        if alone and (alone.is_named or not alone.text):
            filled += words_of(alone.text, f"The value {alone.name}")
        else:
            filled.append(fill(word, texts, is_shown=is_shown))
    return tuple(filled)
