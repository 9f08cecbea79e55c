"""Reads the options with which a shell script starts MySQL, MariaDB or PostgreSQL."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from apps.formats.configuration.containers import PROGRAMS, command_in_container
from apps.formats.configuration.settings import (
    NAME,
    UNKNOWN,
    Settings,
    SettingsSource,
    is_known,
    setting_name,
)
from apps.formats.configuration.shell import commands_of, is_literal, with_functions_inlined, words_of
from apps.formats.configuration.values import meaning
from apps.formats.files.paths import name_of

MAX_SCRIPT_CHARS = 200_000  # a longer one is an installer or was generated
MAX_NESTING = 3  # of commands in quotes, as in `ssh db "su postgres -c 'pg_ctl start'"`

_SCRIPT_NAME = re.compile(r".*\.(?:ba|k|z)?sh(?:\.txt)?", re.I)
_SHEBANG = re.compile(r"#!.*\b(?:ba|da|k|z|a)?sh\b")
_SERVER = re.compile(
    r"(?P<mysql>(?:mysqld|mariadbd)(?:[_-](?:safe|debug))?)|(?P<postgres>postgres|postmaster)"
    r"|(?P<pg_ctl>pg_?ctl(?:cluster)?)"
)
_MENTION = re.compile(r"mysqld|mariadbd|postgres|postmaster|pg_?ctl|docker|podman|nerdctl", re.I)
_SAVED_COMMAND = re.compile(rf"""(?:\S{{0,500}}/)?(?:{_SERVER.pattern}) +["'\\]?\s*-""")
_PROGRAM_VARIABLE = re.compile(r"\$\{?(\w+?)(?:_?(?:bin|cmd|exe))?\}?", re.I)

# What may stand before a program: the shell's own words, and programs that run another.
_WRAPPERS = {
    *("if", "then", "else", "elif", "do", "while", "until", "!", "{", "time", "exec"),
    *("sudo", "doas", "env", "numactl", "taskset", "nohup", "setsid", "nice", "ionice", "chrt", "cgexec"),
    *("stdbuf", "timeout", "prlimit", "eatmydata"),
}
# These take a user or a host first, or their command in quotes.
_LAUNCHERS = {"su", "runuser", "gosu", "ssh", "sh", "bash", "eval"}
_WRAPPER_ARGUMENT = re.compile(r"-.*|\w+=.*|\d[\w,.-]*|all", re.S)
_TAKES_NAME = re.compile(r"-[a-zA-Z]*[ug]|--user|--group")

_SERVICE_START = re.compile(
    r"(?:sudo )?(?:systemctl|service|/etc/init)(?=.*\b(?:re)?start\b)(?=.*(?:mysql|mariadb|postgres))"
)
_NO_START = re.compile(
    r"--(?:initialize(?:[_-]insecure)?|bootstrap|version|help|print[_-]defaults|validate[_-]config"
    r"|wsrep[_-]recover|single|boot|check|describe-config)(?:=.*)?|-[V?]"
)
_NO_SETTING = {"defaults_file", "defaults_extra_file", "defaults_group_suffix", "no_defaults", "daemonize"}
_SWITCH_PREFIX = re.compile(r"(skip|disable|enable)_(.+)")
# Settings of their own, where `--skip-log-bin` turns `log_bin` off.
_SKIP_SETTING = re.compile(r"skip_(?:name_resolve|networking|\w+_(?:tables|locking|database|start|cache))")
_POSTGRES_LETTERS = {"B": "shared_buffers", "N": "max_connections", "S": "work_mem", "p": "port"}
_PRELOAD = re.compile(r"""LD_PRELOAD=["']?([^\s"']*(?:alloc|hoard|\$)[^\s"']*)""", re.I)
_OPTION = re.compile(rf"(?<![\w-])(?:--|-c ?(?={NAME}=))({NAME})")
_SET_STATEMENT = re.compile(
    r"(?:\bset\s+(?:global\s+|persist(?:_only)?\s+|@@global\.)|\balter\s+system\s+(?:re)?set\s+"
    r"|,\s*(?:global\s+|@@global\.)(?=\w+\s*=))([a-z_][\w.]*)",
    re.I,
)


@dataclass
class _ServerStart:
    settings: dict[str, str] = field(default_factory=dict)
    is_open: bool = False  # it has a word such as `$EXTRA` or `"$@"`, which may hold any option

    def add(self, name: str, value: str) -> None:
        if re.fullmatch(NAME, name):
            self.settings[setting_name(name)] = value if is_literal(value) else UNKNOWN
        else:
            self.is_open = True


def is_script(path: str, text: str) -> bool:
    """Returns whether the file is a script in any language, or a saved command such as postmaster.opts."""
    return text.startswith("#!") or bool(_SCRIPT_NAME.fullmatch(name_of(path)) or _SAVED_COMMAND.match(text))


def read_script(text: str) -> Settings | None:
    """Returns the settings with which the script starts the server, or None if it starts none."""
    is_shell = _SHEBANG.match(text) or not text.startswith("#!")
    if not is_shell or len(text) > MAX_SCRIPT_CHARS or not _MENTION.search(text):
        return None
    starts, others, bare_services = [], [], 0
    exported = _exported_preload(f"\n{text}")
    for words in with_functions_inlined(commands_of(text), _may_start):
        bare_services += bool(_SERVICE_START.match(" ".join(words)))
        if options := _service_options(words):
            starts.append(_mysql(options))
            bare_services -= 1
        elif found := list(_starts(words)):
            starts += found
            if preload := _PRELOAD.search(" ".join(words)) or exported:
                for start in found:
                    start.add("malloc_lib", preload[1])
        else:
            others.append(" ".join(words))
    if not starts:
        return None
    if bare_services > 0:
        starts.append(_ServerStart())
    settings = agreed_settings([start.settings for start in starts])
    if any(start.is_open for start in starts):
        named = (setting_name(name) for command in others for name in _OPTION.findall(command))
        settings |= {name: UNKNOWN for name in named if name in settings or is_known(name)}
    uncommented = "\n".join(line for line in text.split("\n") if not line.lstrip().startswith("#"))
    settings |= {setting_name(name): UNKNOWN for name in _SET_STATEMENT.findall(uncommented)}
    return Settings(SettingsSource.SCRIPT, settings)


def agreed_settings(starts: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """Returns every setting that any start gives. Its value is UNKNOWN unless all starts agree on it."""
    values: dict[str, list[str]] = {}
    for start in starts:
        for name, value in start.items():
            values.setdefault(name, []).append(value)
    return {
        name: own[0] if len(own) == len(starts) and len({meaning(name, one) for one in own}) == 1 else UNKNOWN
        for name, own in values.items()
    }


def _exported_preload(text: str) -> re.Match[str] | None:
    """Finds the allocator that the script exports once, outside any branch and before a start."""
    before, found, after = text.partition("\nexport LD_PRELOAD=")
    if not found or "LD_PRELOAD=" in before + after or "unset LD_PRELOAD" in after:
        return None
    return _PRELOAD.match(f"LD_PRELOAD={after}") if _MENTION.search(after.partition("\n")[2]) else None


def _may_start(words: Sequence[str]) -> bool:
    return bool(_SERVICE_START.match(" ".join(words)) or _service_options(words) or any(_starts(words)))


def _service_options(words: Sequence[str]) -> list[str]:
    """Returns the options in `systemctl set-environment MYSQLD_OPTS=...`, which systemd gives to mysqld."""
    given = (word.partition("=")[2] for word in words if word.startswith("MYSQLD_OPTS="))
    return words_of(next(given, "")) if "set-environment" in words else []


def _starts(words: Sequence[str], depth: int = 0) -> Iterator[_ServerStart]:
    """Yields each server start in a command, also behind wrappers: `numactl -i all $DIR/bin/mysqld`."""
    awaits_name = False
    for at, (before, word) in enumerate(pairwise(["", *words])):
        program = name_of(word)
        if _TAKES_NAME.fullmatch(before):
            awaits_name = False
        elif _WRAPPER_ARGUMENT.fullmatch(word) and not (before in ("-c", "eval") and " " in word):
            continue
        elif program in _WRAPPERS or program in _LAUNCHERS:
            awaits_name = program in ("su", "runuser", "gosu", "ssh")
        elif " " in word and depth < MAX_NESTING and not _LAUNCHERS.isdisjoint(map(name_of, words[:at])):
            for command in commands_of(" ".join(words[at:])):
                yield from _starts(command, depth + 1)
            return
        elif awaits_name:
            awaits_name = False
        elif program in PROGRAMS and depth < MAX_NESTING:
            yield from _starts(command_in_container(words[at + 1 :]), depth + 1)
            return
        elif server := _server(program):
            if start := _start(server, words[at + 1 :]):
                yield start
            return
        elif not _PROGRAM_VARIABLE.fullmatch(word):  # such as `$NUMACTL`
            return


def _server(program: str) -> str | None:
    variable = _PROGRAM_VARIABLE.fullmatch(program)
    server = _SERVER.fullmatch(variable[1].lower() if variable else program)
    return server.lastgroup if server else None


def _start(server: str, words: Sequence[str]) -> _ServerStart | None:
    if any(map(_NO_START.fullmatch, words)):
        return None
    if server == "pg_ctl":
        return _pg_ctl(words)
    if words and not words[0].startswith("-") and is_literal(words[0]):
        return None  # the items of an array
    return _mysql(words) if server == "mysql" else _postgres(words)


def _mysql(words: Sequence[str]) -> _ServerStart:
    start, is_taken = _ServerStart(), False
    for word, following in pairwise([*words, "-"]):
        if is_taken:
            is_taken = False
        elif word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            switch = None if equals else _SWITCH_PREFIX.fullmatch(setting_name(name))
            if not (equals or switch or following.startswith("-")):
                value, is_taken = following, is_literal(following)
            if setting_name(name) not in _NO_SETTING:
                start.add(name, value if equals or value else "ON")
            if switch and not _SKIP_SETTING.fullmatch(switch[0]):
                start.add(switch[2], "ON" if switch[1] == "enable" else "OFF")
        elif not is_literal(word):
            start.is_open = True
    return start


def _postgres(words: Sequence[str]) -> _ServerStart | None:
    start, rest = _ServerStart(), iter(words)
    for word in rest:
        letter, value = word[1:2], word[2:]
        if not word.startswith("-"):
            start.is_open |= not is_literal(word)
        elif letter == "C":  # only prints a setting
            return None
        elif letter == "F":
            start.add("fsync", "off")
        elif letter in ("c", "-"):
            name, _, value = (value or next(rest, "")).partition("=")
            start.add(name, value)
        elif letter in _POSTGRES_LETTERS:
            start.add(_POSTGRES_LETTERS[letter], value or next(rest, ""))
        elif letter in ("D", "h", "k") and not value:
            next(rest, "")
    return start


def _pg_ctl(words: Sequence[str]) -> _ServerStart | None:
    options = [
        found[1] or following
        for word, following in pairwise([*words, ""])
        if (found := re.fullmatch(r"(?:-o|--options=?)(.*)", word, re.S))
    ]
    # Without options, a restart keeps those that the server had.
    if "start" not in words and not ("restart" in words and options):
        return None
    return _postgres(words_of(" ".join(options)))
