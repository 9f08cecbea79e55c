"""Finds the settings in which repeats differ, leaving out those that differ between any two runs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from apps.formats.configuration.settings import UNKNOWN, is_known
from apps.formats.configuration.values import meaning
from apps.formats.disclosure.settings import is_pair_list, is_secret_name
from apps.formats.names.label_kinds import is_setting

# Matched against the last part of a name, so `base_host` is found in `wsrep_provider_options.base_host`.
_IDENTITY = re.compile(
    r"(?:\w+_)?(?:uu?id|id|pid|host|hostname|port|socket|address|addr|addresses|ip|user|timestamp|date|lsn"
    r"|position|dir|directory|path|file|filename|basename|revision|seqno)"
    r"|gtid_(?:executed|purged|owned|next|\w*_(?:pos|state))|\w*last_gtid|identity|(?:error|warning)_count"
    r"|(?:log_bin|relay_log)_index|relay_log|log_error|(?:data|base|tmp|le|out)dir|\w+_tmpdir"
    r"|(?:node|cluster|application|host|wsrep_node|wsrep_cluster|primary_slot|group)_name|\w+_group_(?:name|seeds)"
    r"|primary_conninfo|node|machine|rand_seed\d|uptime|elapsed\w*"
    r"|(?:start|end|finish|stop)(?:ed|ped)?(?:_time|_at)?|\w+ed_at"
    r"|(?:\w+_)?ssl_(?:ca|cert|crl)(?:path)?|\w+_status(?:_code|_progress)?"
    r"|(?:instance|client|container|pod|vm)(?:_name)?|server_name"
)
_IDENTIFYING_VALUE = re.compile(
    r"(?:\.{0,2}|~)/.*|[a-z]:[\\/].*|\w+://.*|\d{4}-\d\d-\d\d.*|.*\b\d\d:\d\d:\d\d\b.*"
    r"|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-.*|.*\.(?:pem|crt)",
    re.I | re.S,
)
# Such a value is a choice, whatever its name and its folder: a library, or a cloud's type of machine.
_LIBRARY = re.compile(r"\S*\.(?:so(?:\.\d+)*|dylib|dll)(?:[ :,;].*)?")
_MACHINE_TYPE = re.compile(
    r"(?:db\.)?[a-z]+\d[\w-]*\.(?:\d*x?large|medium|small|micro|metal\S*)|\w+-(?:standard|high[a-z]+)-\d+"
    r"|standard_[a-z]+\d\w*",
    re.I,
)
# `ibdata1:12M:autoextend` gives sizes too.
_FILE_SPECIFICATION = re.compile(r"innodb_(?:\w+_)?data_file_path")
_FOLDER = re.compile(r"(?<![^\s:,;=])[^\s:,;=]*/")
_CLIENT_SECTION = re.compile(r"(?:client\w*|mysql|mysqldump|mysqladmin|xtrabackup|mariadb-client)\.")
_SWITCH = re.compile(r"on|off|true|false|yes|no", re.I)
# A file with more settings is a dump, which lacks only what its version does not have.
MAX_OPTIONS = 200


def differing_settings(configurations: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Returns the settings that are stated with different values, each with one of the values.

    A file that says nothing of a setting contradicts none, unless it is otherwise like those that do.
    """
    first, *others = [*configurations] or [{}]
    # Dumps have hundreds of settings and differ in a few, so only those are looked at.
    odd = {pair for other in others for pair in other.items() - first.items()}
    odd |= {(name, first[name]) for name, _ in odd if name in first}
    stated: dict[str, dict[object, str]] = defaultdict(dict)
    for pair in sorted(odd):
        for name, value in _parts(*pair):
            if _is_comparable(name, value):
                stated[name][_meaning(name, value)] = value
    differing = {name: min(values.values()) for name, values in stated.items() if len(values) > 1}
    return _stated_by_some([first, *others]) | differing


def _stated_by_some(configurations: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """Returns the server settings that only some of the files state, if the files are mostly alike."""
    if max(map(len, configurations)) > MAX_OPTIONS:
        return {}
    every = {name: value for one in configurations for name, value in one.items()}
    shared = set(every).intersection(*configurations)
    rest = every.items() if 2 * len(shared) >= len(every) else ()
    return {
        name: value
        for name, value in rest
        if name not in shared and is_known(name.removeprefix("mysqld_safe.")) and _is_comparable(name, value)
    }


def differing_sentence(names: Iterable[str], cells: int, where: str) -> str:
    """Returns the warning that repeats differ in these settings. `where` describes the first of the cells."""
    shown = sorted(set(names))
    if shown[5:]:
        shown[4:] = [f"{len(shown) - 4:,} more settings"]
    listed = " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
    place = f"{cells:,} cells, such as {where}" if cells > 1 else where
    return f"Runs that are pooled as repeats differ in {listed} ({place})."


def _parts(name: str, value: str) -> Iterator[tuple[str, str]]:
    """Yields the setting, or each flag of a list such as `optimizer_switch`.

    An option file gives only some of the flags, and a dump all of them.
    """
    if not is_pair_list(name, value):
        yield name, value
        return
    for part in value.split(";" if ";" in value else ","):
        flag, _, own = part.partition("=")
        yield f"{name}.{flag.strip()}", own.strip()


def identifies(name: str, value: str) -> bool:
    """Returns whether the setting says which server this is, where its files lie or how to reach it."""
    own = name.rpartition(".")[2]
    if _CLIENT_SECTION.match(name):
        return True
    if _SWITCH.fullmatch(value) or _names_files(own, value) or _MACHINE_TYPE.fullmatch(value):
        return False
    return bool(_IDENTITY.fullmatch(own) or _IDENTIFYING_VALUE.fullmatch(value)) or is_secret_name(name)


@lru_cache(maxsize=4096)
def _is_comparable(name: str, value: str) -> bool:
    if value == UNKNOWN or _CLIENT_SECTION.match(name):
        return False
    if name == "log_bin" or _SWITCH.fullmatch(value):  # such as `innodb_buffer_pool_in_core_file`
        return True
    own = name.rpartition(".")[2]
    if _names_files(own, value) or _MACHINE_TYPE.fullmatch(value):
        return not is_secret_name(name)
    if identifies(name, value):
        return False
    # A file of parameters may number its run, as a label does.
    return not value or is_known(own) or is_setting(own, value)


def _names_files(name: str, value: str) -> bool:
    """Returns whether it matters which files the value names, though not where they lie."""
    return bool(_FILE_SPECIFICATION.fullmatch(name) or _LIBRARY.fullmatch(value))


def _meaning(name: str, value: str) -> object:
    if _names_files(name.rpartition(".")[2], value):
        return tuple(meaning(name, part) for part in re.split(r"[\s:,;]+", _FOLDER.sub("", value)))
    if name == "log_bin":  # an option file gives the log's path, and a dump says ON
        return meaning(name, value) != 0
    if "," in value:
        return frozenset(meaning(name, item) for item in value.split(","))
    return meaning(name, value)
