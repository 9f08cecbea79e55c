"""sysbench's command line, the only place where its workload is named."""

import posixpath
import re

from apps.formats.scanning.commands import Command, literal_options, long_options

PROGRAM = re.compile(r"(?<![\w.-])(?:sysbench|[\w-]+\.lua)(?= )")

_ACTIONS = {"run", "prepare", "cleanup", "prewarm", "warmup"}
_RENAMED_IN_1_0 = {
    "num-threads": "threads",
    "max-time": "time",
    "max-requests": "events",
    "tx-rate": "rate",
    "oltp-table-size": "table-size",
    "oltp-tables-count": "tables",
}


def parse(text: str, words: list[str]) -> Command | None:
    options = {_RENAMED_IN_1_0.get(name, name): value for name, value in long_options(words).items()}
    positional = _positional(words, options)
    action = next((word for word in positional if word in _ACTIONS), None)
    if action is None:
        return None
    names = [word for word in positional[: positional.index(action)] if word != "sysbench"]
    test = options.pop("test", None) or (names[0] if len(names) == 1 else "")
    # Without an option or a known kind of test this is prose, such as "sysbench first run".
    if not options and not re.search(r"oltp|\.lua$|^(cpu|memory|fileio|threads|mutex)$|_", test):
        return None
    workload = posixpath.basename(test).removesuffix(".lua")
    threads = options.pop("threads", None)
    known = re.fullmatch(r"[\w.-]+", workload)
    return Command(text, action == "run", workload if known else None, literal_options(options), threads)


def _positional(words: list[str], options: dict[str, str]) -> list[str]:
    """Returns the words that are not options. The number in `--threads 8` goes to its option."""
    positional = []
    for before, word in zip(["", *words], words, strict=False):
        if before.startswith("--") and "=" not in before and word.isdigit():
            name = before[2:].replace("_", "-")
            options[_RENAMED_IN_1_0.get(name, name)] = word
        elif not word.startswith("-"):
            positional.append(word)
    return positional
