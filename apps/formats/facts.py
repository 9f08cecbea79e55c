"""What a benchmark tool declares about itself, so that no other code has to name it.

Every command loads these, so they hold plain values. The reader is loaded only to read.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Launch:
    """How the tool is started. The expressions match a command whose words are joined by single spaces."""

    # The start of its command, without the program's folder.
    program: str
    # The option that makes it report every second, and the options with which it needs no such advice.
    report_flag: str | None = None
    reporting: str | None = None
    # What stands before the number of its clients. None where a file sets that.
    concurrency_option: str | None = None
    # The number of clients, where the option is left out and a log that is cut short would not say.
    default_concurrency: int | None = None
    # The seconds for which a command will run, if it shows them.
    length_s: Callable[[str], float | None] = lambda command: None
    # Whether `NAME --version` prints the version and does nothing else.
    answers_version: bool = False


@dataclass(frozen=True)
class Secrets:
    """Where the tool takes or prints a password in a way of its own."""

    # A word in lower case that the line holds, and an expression whose group `value` is the password.
    printed: tuple[tuple[str, str], ...] = ()
    # Programs to which `-p` gives a password, also after a space; and those to which it gives something else.
    p_is_password: tuple[str, ...] = ()
    p_is_no_password: tuple[str, ...] = ()


@dataclass(frozen=True)
class Latencies:
    """How finely the tool gives latencies, and how it is made to give more."""

    printed_ms: float = 0.0
    # The share by which one bucket of its percentiles lies above the one before.
    percentile_step: float = 0.0
    # Whether some of its versions count percentiles in whole milliseconds.
    may_be_whole_ms: bool = False
    # The only values that a percentile can have in some of its versions, in rising order.
    coarse_percentiles_ms: tuple[float, ...] = ()
    # The limits of its histogram's buckets, where these are few and wide.
    wide_buckets_ms: tuple[float, ...] = ()
    # Each continues the tool's name, as in "NAME with --histogram". `{rank}` stands for 95 or 99.
    for_histogram: str | None = None
    for_percentile: str | None = None
    for_statements: str | None = None


@dataclass(frozen=True)
class Facts:
    name: str  # as in `ParsedRun.tool`
    title: str  # as its makers write it
    client_word: str = "client"
    launch: Launch | None = None
    secrets: Secrets = Secrets()
    latencies: Latencies = Latencies()

    # The options that change how much work a transaction is, each with the value that a complete run
    # has if it does not state it.
    setup: Mapping[str, str | None] = field(default_factory=dict)
    # The options that ask for intervals; or else, given its options and latencies, whether a run shows that.
    report_options: tuple[str, ...] = ()
    implies_reports: Callable[[Mapping[str, str], Mapping[str, float]], bool] = lambda options, latency: False
    # Why a run that was to report intervals may have none.
    lost_reports: str = "its reports are not in the file, or it ended before the first"
    # Whether a log with no end may well be whole.
    may_print_no_end: bool = False
    is_one_client_a_process: bool = False
    # False where runs were stored before their operations were read, since the digest finds them again.
    digests_operations: bool = True
    # Its option against prepared statements, which some servers leave out of their statistics.
    no_prepare_flag: str | None = None

    # In paths: words that only name the tool; an expression for the names of its own scripts; and one for
    # what it adds to a file's name, which follows a dot.
    path_words: tuple[str, ...] = ()
    scripts: str | None = None
    name_ending: str | None = None
    # The words of its own scripts, which a viewer may see in a statement.
    script_words: frozenset[str] = frozenset()
    # How a line begins that says it cannot go on.
    fatal: str | None = None


def last_number(option: str, command: str) -> int | None:
    """Returns the whole number after the last match of the expression `option`."""
    found = re.findall(rf" (?:{option})(\d{{1,9}})(?![^\s'\"])", command)
    return int(found[-1]) if found else None


def duration_s(text: str) -> float | None:
    """Returns the seconds in a duration as Go writes it, such as `1h30m` or `55.8s`."""
    parts = re.findall(r"(\d{1,9}(?:\.\d{1,12})?)(h|ms|m|s)", text)
    if not parts or "".join(map("".join, parts)) != text:
        return None
    return sum(float(number) * {"h": 3600, "m": 60, "s": 1, "ms": 0.001}[unit] for number, unit in parts)
