"""Which names and values of options, settings and labels are known to be harmless."""

import re

_NUMBER = re.compile(
    r"[-+]?(?:\d{1,20}(?:[.,]\d{0,20})?|\.\d{1,20})(?:e[-+]?\d{1,3})?"
    r" ?(?:[kmgtp](?:i?b)?|b|[umn]?s|min|h|d|%)?",
    re.I | re.A,
)
_SWITCHES = {
    *("", "on", "off", "true", "false", "yes", "no", "enabled", "disabled"),
    *("auto", "default", "none", "null", "always", "never", "force", "try", "unknown"),
}

# Each of these is matched against a name in lower case, with `_` between its words.
_SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase|code)?|pwd?|secrets?|tokens?|key|auth|cred(?:ential)?s?"
    r"|pin|otp|salt|community)"
)
_SECRET = re.compile(rf"(?<!by){_SECRET_WORD}\d*$|(?:^|_)(?:pass|pwd?|token)_|passw|passphrase|secret")
# Settings about secrets and keys that hold none, such as `validate_password_length`.
_ABOUT_SECRETS = re.compile(
    r"_(?:size|length|count|lifetime|history|interval|rounds|policy|encryption|format|users|keys)$"
)
_HARMLESS_ENDING = re.compile(
    r"(?:^|_)(?:version|release|mode|method|format|type|level|isolation|algorithm|policy|strategy|engine|plugin"
    r"|protocol|compression|checksum|encoding|encryption|charset|collation|locale|scheduler|governor|handling"
    r"|action|consistency|tracking|image|metadata|verbosity|priority|unit|flags|oper|scope|distribution|dist"
    r"|cipher|timezone|time_zone|switch|buffering|style|factor|enabled|defrag|arch|filesystem|fs)(?:e?s)?$"
)
_HARMLESS_NAME = re.compile(
    r"(?:character_set|collation|lc|version_compile)_[a-z_]+|(?:db|mysql|pgsql)_driver|sslmode|builtin"
    r"|synchronous_commit|huge_pages|constraint_exclusion|log_statement|log_output|log_timestamps|datestyle"
    r"|default_transaction_\w+|wal_sync|track_functions|backslash_quote|archive_mode|concurrent_insert"
    r"|innodb_(?:doublewrite|linux_aio|fast_shutdown)|delay_key_write|binlog_row_value_options|thp_setting"
    r"|transaction_write_set_extraction|(?:myisam|aria)_recover_options|aria_group_commit|use_stat_tables"
    r"|rpl_semi_sync_\w+_wait_point|wsrep_certification_rules|shared_preload_libraries|osrelease|trx_level"
    r"|(?:master|relay_log)_info_repository|innodb_deadlock_report|default_collation_\w+|version_suffix"
)
# Those that hold a few words of prose, such as "MySQL Community Server - GPL".
_DESCRIPTION = re.compile(r"(?:^|_)(?:version|version_comment|version_\w+_library|cpu_model|hardware)$")
_PAIR_LIST = re.compile(r"(?:^|_)(?:switch|options|features|optimizer_trace|optimizer_costs)$")

_WORD = r"[a-z0-9_+-]{1,60}(?:\.\d[a-z0-9_+-]{0,30}){0,3}"
_WORDS = re.compile(
    rf"{_WORD}(?:, ?{_WORD}){{0,40}}|(?:read|repeatable) (?:read|committed|uncommitted)|[a-z_]+\.utf-?8", re.I
)
_PROSE = re.compile(r"[\w .,;:()'+~-]{1,200}|[\w .,;()+-]{1,200} @ [\d.]+GHz[\w .,;()+-]{0,200}", re.A)
_IP_ADDRESS = re.compile(
    r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?![\w.])|[0-9a-f]*::[0-9a-f]|(?:[0-9a-f]{1,4}:){7}"
)
_DOMAIN = re.compile(
    r"[a-z0-9]\.[a-z][a-z0-9-]*\.[a-z]{2}|\.(?:com|org|net|io|local|internal|lan|sock)\b", re.I
)

# Digits stand at the end of a name's word, as in `sha256`; amid letters they are the mark of a password.
_NAME_WORD = r"(?:[a-z]{1,30}\d{0,5}|\d{1,6}[a-z]?|utf8mb\d|[a-z]{1,9}2[a-z]{1,9})"
_NAME = re.compile(rf"{_NAME_WORD}(?:[_.-]{{1,2}}{_NAME_WORD}){{0,15}}", re.I)
# A word alone on a line or after `--` reads as a switch that is on, and could be anything.
_ONE_WORD_SWITCHES = {
    *("autocommit", "autovacuum", "bonjour", "connect", "debug"),
    *("flush", "fsync", "geqo", "histogram", "jit"),
    *("log", "memlock", "mysqlx", "old", "profiling", "quiet", "setup", "ssl", "userstat", "validate"),
}

_NOTE_COLUMN = re.compile(
    r"(?:^|_)(?:notes?|comments?|remarks?|description|extra|url|uri|dsn|file|path|command|cmd|cmdline|args"
    r"|arguments|options|env|sql|login|conn(?:ection|info|str)?|string|error|message|output|log)$"
)
_PLAIN_NAME = re.compile(r"(?:[\w .,:()+%/-]|@\d{1,9}(?=\+|$)){1,200}")
_IDENTIFYING_NAME = re.compile(
    r"(?:^|_)(?:host(?:name)?|ip|addr(?:ess)?|socket|url|uri|endpoint|machine|node|runner|path|dir"
    r"|user(?:name)?|author|owner|login|e?mail|by|actor|committer|token_name)$"
)
_ADDRESS = re.compile(
    r"@|://|(?:^|[ =:])[/~]|(?:^|/)(?:home|users)/|\\|[a-z][\w.-]*:\d{4,5}\b|localhost", re.I
)


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.lower())


def is_secret_name(name: str) -> bool:
    return bool(_SECRET.search(_key(name))) and not _ABOUT_SECRETS.search(_key(name))


def is_number_or_switch(value: str) -> bool:
    """Returns whether the value is a number, a size, a time or a word such as `on`."""
    return value.lower() in _SWITCHES or bool(_NUMBER.fullmatch(value))


def is_harmless_name(name: str, value: str) -> bool:
    """Returns whether it looks like the name of a setting, and not like a stray word that was read as one."""
    if name.isalnum() and value.lower() == "on":
        return name.lower() in _ONE_WORD_SWITCHES
    return bool(_NAME.fullmatch(name))


def is_harmless_value(name: str, value: str) -> bool:
    if is_secret_name(name):  # as in `sql_require_primary_key`
        return value.lower() in ("on", "off")
    if is_number_or_switch(value):
        return True
    key = _key(name)
    if _DESCRIPTION.search(key):
        is_version = key.endswith("version")
        fits = _PROSE.fullmatch(value) and (not is_version or re.match(r"\D{0,8}\d\S*(?: \(.*\))?$", value))
        has_domain = _DOMAIN.search(value.removeprefix("mariadb.org"))
        return bool(fits) and not has_domain and (is_version or not _IP_ADDRESS.search(value))
    is_known = _HARMLESS_ENDING.search(key) or _HARMLESS_NAME.fullmatch(_key(name.rpartition(".")[2]))
    return bool(is_known and _WORDS.fullmatch(value)) and not _IP_ADDRESS.search(value)


def is_pair_list(name: str, value: str) -> bool:
    """Returns whether the value is a list of settings, as that of `optimizer_switch` is."""
    return "=" in value and bool(_PAIR_LIST.search(_key(name))) and not is_secret_name(name)


def is_plain_name(text: str) -> bool:
    """Returns whether the text is a mere name, with nothing of a command, an assignment or a URL in it."""
    return bool(_PLAIN_NAME.fullmatch(text)) and not re.search(r"://|(?:^| )-+[a-z]", text, re.I)


def is_harmless_cell(column: str, value: str) -> bool:
    """Returns whether a table's cell names what was tested, unlike a remark or a command."""
    return is_number_or_switch(value) or (is_plain_name(value) and not _NOTE_COLUMN.search(_key(column)))


def is_identifying(name: str, value: str) -> bool:
    """Returns whether a label gives an address or a person."""
    if is_number_or_switch(value) or is_harmless_value(name, value):
        return False
    return bool(_IDENTIFYING_NAME.search(_key(name))) or any(
        form.search(value) for form in (_ADDRESS, _IP_ADDRESS, _DOMAIN)
    )
