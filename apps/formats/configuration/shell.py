"""Splits a shell script into its simple commands. Nothing is run, and no variable is looked up."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence

MAX_WORD_CHARS = 8192
MAX_INLINED_CHARS = 200_000  # past this, a function's arguments stay variables

_IN_BRACKETS = r"[^()]{1,2000}+"
_BRACKETS = rf"\((?:{_IN_BRACKETS}|\((?:{_IN_BRACKETS}|\({_IN_BRACKETS}\))*+\))*+\)"
_EXPANSION = rf"\$\{{[^}}\n]{{0,200}}+\}}|\${_BRACKETS}|`[^`]*+`"
# shlex is no use for this step: it splits `$((2*$io))`, and takes a here-document for commands.
_TOKEN = re.compile(
    r"(?P<comment>#.*)"
    r"""|(?<!<)<<-?[ \t]*+\\?["']?(?P<delimiter>[A-Za-z_][\w-]*)["']?"""
    r"|(?P<redirection>(?:\d?|&)[<>]{1,3}[&|]?)"
    r"|(?P<function>[\w-]{1,100}+)[ \t]*+\([ \t]*+\)"
    r"|(?P<end>[\n;&|()])"
    r"|\\\n"
    rf"""|(?P<word>(?:\\[\s\S]|'[^']*+'|"(?:\\[\s\S]|{_EXPANSION}|[^"\\])*+"|{_EXPANSION}|[^\s;&|()<>'"\\])++)"""
    r"""|(?P<unclosed>["'])"""
)
_ARGUMENT = re.compile(r"\$([1-9@*])|\$\{([1-9@*])\}")


def commands_of(script: str) -> Iterator[list[str]]:
    """Yields the words of each command, without quotes, comments, redirections and here-documents."""
    words: list[str] = []
    delimiters: list[str] = []
    at, is_target = 0, False
    while token := _TOKEN.search(script, at):
        at = token.end()
        if token["unclosed"]:
            return  # a shell would run nothing from here on
        if token["delimiter"]:
            delimiters.append(token["delimiter"])
        elif token["function"]:
            words = ["function", token["function"]]
        elif token["word"] and not is_target:
            words.append(_unquoted(token["word"]))
        elif token["end"] and words:
            # A lone word before one of these names a branch of a `case`.
            if words[1:] or words[0].startswith("-") or token["end"] not in ")|":
                yield words
            words = []
        if token[0] == "\n":
            for delimiter in delimiters:
                last_line = re.compile(rf"^[ \t]*+{delimiter}[ \t]*+$", re.M).search(script, at)
                at = last_line.end() if last_line else len(script)
            delimiters.clear()
        is_target = bool(token["redirection"])
    if words:
        yield words


def with_functions_inlined(
    commands: Iterable[list[str]], is_wanted: Callable[[Sequence[str]], bool]
) -> list[list[str]]:
    """Returns the commands with shell functions inlined, as for `start() { mysqld $1; }`.

    Only the wanted commands of a function get the arguments of each call.
    """
    rest: list[list[str]] = []
    bodies: dict[str, list[list[str]]] = {}
    name, depth, shifting = None, 0, set()
    for words in commands:
        if words[0] == "function" and words[1:] and name is None:
            name, depth, words = words[1], 0, words[2:]
        depth += words.count("{") - words.count("}")
        if name and words and is_wanted(words):
            bodies.setdefault(name, []).append(words)
        elif words:
            rest.append(words)
        if "shift" in words or words[:2] == ["set", "--"]:
            shifting.add(name)
        if words and depth <= 0:
            name = None
    # A call may stand after a keyword or a prefix, as in `then start`.
    calls = [(word, words[at + 1 :]) for words in rest for at, word in enumerate(words[:4]) if word in bodies]
    text = " ".join(word for body in bodies.values() for words in body for word in words)
    given_chars = sum(len(word) + 1 for _, arguments in calls for word in arguments)
    if len(calls) * len(text) + given_chars * len(_ARGUMENT.findall(text)) > MAX_INLINED_CHARS:
        calls = []
    for name, body in bodies.items():
        own = [arguments for called, arguments in calls if called == name and name not in shifting]
        rest += [_with_arguments(words, arguments) for arguments in own for words in body] or body
    return rest


def _with_arguments(words: Sequence[str], arguments: Sequence[str]) -> list[str]:
    def value(match: re.Match[str]) -> str:
        which = match[1] or match[2]
        return " ".join(arguments[int(which) - 1 : int(which)] if which.isdigit() else arguments)

    result: list[str] = []
    for word in words:
        text = _ARGUMENT.sub(value, word)
        result += words_of(text) if _ARGUMENT.fullmatch(word) else [text]
    return result


def words_of(text: str) -> list[str]:
    return [word for command in commands_of(text) for word in command]


def is_literal(word: str) -> bool:
    """Returns whether it holds no variable, command substitution or placeholder of a template."""
    return not re.search(r"[$`]|\{\{", word)


def _unquoted(word: str) -> str:
    word = word.replace("\\\n", "")
    if len(word) > MAX_WORD_CHARS:
        return "$_"  # as unreadable as a variable
    if not re.search(r"""["'\\]""", word):
        return word
    try:
        return " ".join(shlex.split(word))
    except ValueError:  # a lone quote within a command substitution
        return word
