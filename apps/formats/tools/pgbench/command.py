"""pgbench's command line, and one spelling for the names of its scripts."""

import getopt
import posixpath
import re
from dataclasses import replace
from itertools import pairwise

from apps.formats.scanning.commands import Command, literal_options

PROGRAM = re.compile(r"(?<![\w.-])(?<!-[dU] )pgbench(?= -| \w+ -)")
DBNAME_FROM_VERSION = 17

_BUILT_IN = {
    "tpc-b (sort of)": "tpcb-like",
    "select only": "select-only",
    "simple update": "simple-update",
    "update only pgbench_accounts": "simple-update",
    "update only accounts": "simple-update",
}
_LONG_NAMES = {
    "b:": "builtin", "c:": "client", "C": "connect", "d:": "dbname", "D:": "define", "f:": "file",
    "F:": "fillfactor", "h:": "host", "i": "initialize", "I:": "init-steps", "j:": "jobs", "l": "log",
    "L:": "latency-limit", "M:": "protocol", "n": "no-vacuum", "N": "skip-some-updates", "p:": "port",
    "P:": "progress", "q": "quiet", "r": "report-per-command", "R:": "rate", "s:": "scale",
    "S": "select-only", "t:": "transactions", "T:": "time", "U:": "username", "v": "vacuum-all",
}  # fmt: skip
_SCRIPT_FLAGS = {"select-only": "select-only", "skip-some-updates": "simple-update"}
_BY_LETTER = {f"-{short[0]}": name for short, name in _LONG_NAMES.items()}
_TAKE_VALUES = {name for short, name in _LONG_NAMES.items() if ":" in short} | {
    "aggregate-interval", "log-prefix", "max-tries", "random-seed", "sampling-rate",
}  # fmt: skip


def script_name(printed: str) -> str | None:
    """Returns the script's usual name.

    It is None where pgbench printed none: for a script on standard input, or any file before 9.6.
    """
    name = printed.removeprefix("<builtin: ").removesuffix(">")
    if name in ("-", "Custom query", "multiple scripts"):
        return None
    return _BUILT_IN.get(name.lower()) or posixpath.basename(name) or None


def parse(text: str, words: list[str]) -> Command | None:
    try:
        pairs, _ = getopt.gnu_getopt(
            _with_debug(words[1:]), "".join(_LONG_NAMES), ["debug", *_long_options(words)]
        )
    except getopt.GetoptError:
        return None
    named = [(_BY_LETTER.get(flag, flag[2:]), value or "on") for flag, value in pairs]
    options = dict(named)
    if not options or options.keys() & {"version", "help"}:
        return None
    scripts = [_script(name, value) for name, value in named if name in ("builtin", "file")]
    scripts += [script for flag, script in _SCRIPT_FLAGS.items() if flag in options]
    workload = "+".join(scripts) or "tpcb-like"
    clients = options.pop("client", None)
    options.pop("scale", None)  # in a run, only the summary's value is true
    options.pop("transactions", None)  # the summary has it, as `transactions-per-client`
    known = not any("$" in word for word in scripts or _bare_variables(words)) and workload != "-"
    return Command(
        text, "initialize" not in options, workload if known else None, literal_options(options), clients
    )


def for_version(command: Command, major: int) -> Command:
    """Returns the command as that version reads it.

    Before 17, `-d bench` turns debugging on, and the word after it is the database all the same.
    """
    if major >= DBNAME_FROM_VERSION or "dbname" not in command.options:
        return command
    options = {name: value for name, value in command.options.items() if name != "dbname"}
    return replace(command, options=options | {"debug": "on"})


def _with_debug(words: list[str]) -> list[str]:
    """Rewrites a `-d` that no word follows as `--debug`, which is all that it can be."""
    following = [*words[1:], "-"]
    return [
        "--debug" if word == "-d" and after.startswith("-") else word
        for word, after in zip(words, following, strict=False)
    ]


def _long_options(words: list[str]) -> list[str]:
    """Returns the long options in use, whatever they are, since every version and fork adds its own."""
    parts = (word[2:].partition("=") for word in words if word.startswith("--"))
    return sorted(
        {name + ("=" if equals or name in _TAKE_VALUES else "") for name, equals, _ in parts} - {"debug"}
    )


def _bare_variables(words: list[str]) -> list[str]:
    """Returns the words that are not an option's value. A shell variable among them may hold a script."""
    return [word for before, word in pairwise(words) if not before.startswith("-")]


def _script(option: str, value: str) -> str:
    name, at, weight = value.partition("@")
    if option == "builtin":  # any unambiguous beginning of the name will do
        name = next((full for full in _BUILT_IN.values() if full.startswith(name)), name)
    return posixpath.basename(name) + (at + weight if weight not in ("", "1") else "")
