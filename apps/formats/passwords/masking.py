"""Replaces the passwords in a piece of text with `***`. Masking twice changes nothing more."""

import re
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import NamedTuple

from apps.formats.scanning.lines import INVISIBLE
from apps.formats.tools import KNOWN

MASK = "***"

# A name holds a secret when it ends in one of these: `password_encryption` does not.
# A bare `pass` or `token` is as likely to count repeats or words, so those need a prefix.
# MySQL's authentication plugins, such as `mysql_native_password`, are things to benchmark.
SECRET_NAME = (
    r"(?=[-abdgjmprsu])"  # the first letters of what follows, which saves trying each name everywhere
    r"(?:password(?<!mysql_native_password)(?<!caching_sha2_password)(?<!sha256_password)"
    r"(?<!mysql_clear_password)[123]?"
    r"|passwd|passphrase|pwd|secret|sst[_-]auth|(?:secret|secret[_-]access|api)[_-]?key"
    r"|(?:db|sql|pg|maria|root|user|admin|ssh|require|-)[_-]?pass"
    r"|(?:api|auth|access|benchhub|github|gitlab|job|-)[_-]?token)"
)
# As a whole word at the end of a name, these hold a secret unless the value shows otherwise.
POSSIBLE_SECRET_NAME = r"(?:pass(?:code|_?key|_word)?|pw|pswd?|auth(?:_?key)?|token|cred(?:ential)?s?)"
_PRINTED_BY_TOOLS = [rule for tool in KNOWN for rule in tool.secrets.printed]
_P_IS_PASSWORD = [program for tool in KNOWN for program in tool.secrets.p_is_password]
_P_IS_NO_PASSWORD = "|".join(program for tool in KNOWN for program in tool.secrets.p_is_no_password)
# Lower-case substrings, one of which is in every line that any rule changes.
TRIGGERS = (
    *("pass", "pw", "secret", "token", "auth", "api", "identified", "cred", "psw"),
    *("@", "-p", ",p=", "curl", "redis", "echo"),
    *(word for word, _ in _PRINTED_BY_TOOLS),
)

# Settings such as `validate_password=OFF`, and MySQL's "(using password: YES)".
_NO_SECRET = re.compile(r"(?:on|off|yes|no|true|false|null|none)[).,;]*", re.I)
# What else stands under `pass` or `auth`: a count, an outcome, a phase or a way to log in.
_NO_PASSWORD = re.compile(
    r"[-+\d.,]*|[a-z]|n/a|on|off|yes|no|true|false|null|none|(?:en|dis)abled|default|ok|pass(?:ed)?|fail(?:ed)?"
    r"|error|skip(?:ped)?|(?:cold|hot|warm)(?:[-_ ]?cache)?|warm-?up|first|second|third|\d(?:st|nd|rd|th)"
    r"|prepare|load|run|measure|cleanup|read|write|sspi|auth_(?:pam|gssapi|ed25519)"
    r"|authentication_(?:pam|ldap_s(?:imple|asl)|kerberos|windows)"
    r"|(?:mysql_)?(?:native|clear|old)(?:_password)?|(?:caching_)?sha(?:2|256)(?:_password)?|no_?(?:auth|password)"
    r"|ed25519|parsec|(?:auth_|unix_)?socket|trust|peer|ident|md5|scram(?:[-_]sha[-_]?\d+)?|cert|x509|m?tls|ssl"
    r"|ldap|pam|gss(?:api)?|kerberos|radius|iam|oauth2?|jwt|basic|plain",
    re.I,
)
# How a shell writes a single quote within single quotes, as in the trace of `set -x`.
_SHELL_QUOTES = ("'\\''", "'\"'\"'")
_QUOTED = "|".join(
    (
        *(rf"{re.escape(quote)}.{{1,999}}?{re.escape(quote)}" for quote in _SHELL_QUOTES),
        r'\\"(?:(?!\\").){0,999}\\"',  # inside a JSON string
        r'""[^"\s,;][^"\n]{0,999}""',  # inside a CSV cell
        r'"(?:[^"\\\n]|\\.){0,999}"',
        r"''[^'\s,;][^'\n]{0,999}''",  # inside a PostgreSQL string
        r"\\'[^'\n]{0,999}\\'",
        r"""\$?'(?:[^'\\\n]|\\.|''){0,999}'(?:(?:\\'|"'")'[^'\n]{0,999}')*""",
        r"[\u2018\u201c][^\u2019\u201d\n]{0,999}[\u2019\u201d]",  # as a mail program rewrites them
    )
)
# A quote that ends the word closes a string around the whole command, and stays.
_WORD = r"""(?:\\[ "']|[^\s"']|["'](?![\s,;)\]}"']|$))++"""
# A shell joins "ab"'cd' into one word.
_JOINED = r"""(?:'[^'\s,;:][^'\s]{0,200}'|"[^"\s,;:][^"\s]{0,200}"){0,9}"""
_VALUE = rf"(?P<value>(?:{_QUOTED}){_JOINED}(?!\w)|{_WORD})"
_QUOTES = (*_SHELL_QUOTES, '\\"', "\\'", '""', "''", '"', "'")
_ODD_SPACE = re.compile(r"[\xa0\u2007\u202f]")
_MYSQL_CLIENT = re.compile(r"(?:mysql|mariadb|mydumper|myloader|backup)\w*(?![\w/])|\s-u|^\s*-|^\s*$", re.I)
_OTHER_TOOL = re.compile(rf"(?<![\w=-])(?:{_P_IS_NO_PASSWORD}|psql|pg_\w+|createdb|dropdb|mkdir|find)\s")
_LAUNCHER = re.compile(r"(?<!-h )(?<!--host[ =])\b(?:ssh|docker)\s")


def _hide(match: re.Match[str]) -> str:
    value = match["value"]
    quote = next((q for q in _QUOTES if value.startswith(q) and value.endswith(q)), "")
    if _NO_SECRET.fullmatch(value) or value in ('""', "''", '\\"\\"'):
        return match[0]
    return match[0][: match.start("value") - match.start()] + quote + MASK + quote


def may_be_password(value: str) -> bool:
    """Returns whether a value under one of the POSSIBLE_SECRET_NAMEs has to be masked."""
    return not _NO_PASSWORD.fullmatch(value.strip(" \t\\\"'"))


def _hide_possible(match: re.Match[str]) -> str:
    return _hide(match) if may_be_password(match["value"]) else match[0]


def _hide_json(match: re.Match[str]) -> str:
    return f'{match["key"]}"{MASK}"'


def _hide_mysql_option(match: re.Match[str]) -> str:
    """Masks `-pVALUE` where it is a MySQL client's password, and not a PostgreSQL client's port."""
    before = match.string[max(0, match.start() - 500) : match.start()]
    command = re.split(r"\s(?:&&|\|\|?)\s|;\s(?=[^\"']*$)|\n", before)[-1]
    clients = list(_MYSQL_CLIENT.finditer(command))
    named = [client for client in clients if client[0].strip()[:1].isalpha()]
    if other := _OTHER_TOOL.search(command):
        # In `ssh pg_host mysql -px` the client comes later; in `psql -U mysql -p5432` it is no client.
        is_later = bool(named) and named[-1].start() >= other.end()
        is_password = is_later and other[0].startswith("pg_") and not match["value"].isdigit()
    elif named:
        is_password = not _LAUNCHER.search(command, named[-1].end())
    else:
        is_password = bool(clients) and not _LAUNCHER.search(command) and not match["value"].isdigit()
    return _hide(match) if is_password else match[0]


class _Rule(NamedTuple):
    triggers: list[str]
    pattern: Callable[[], re.Pattern[str]]
    hide: Callable[[re.Match[str]], str]
    needs_name: bool


def _rule(triggers: str, pattern: str, hide: Callable[[re.Match[str]], str] = _hide) -> _Rule:
    """Returns a masking rule.

    It is compiled on first use: most files need no rule, and compiling them all delays every command.
    """
    compiled = cache(partial(re.compile, pattern, re.I | re.M))
    return _Rule(triggers.split(), compiled, hide, needs_name=triggers == _NAMES)


_OPTIONS = r"(?:[^\s|;&]{1,200}+ +){0,30}?"
_NAMES = "pass pwd secret token auth api"
_POSSIBLE_NAMES = "pass pw psw auth token cred"
_RULES = (
    # A URL's password may hold a bare @ or /, so it runs to the last @.
    _rule(
        "://",
        r"""(?!(?<=http)://[\w.-]+:\d+/|(?<=https)://[\w.-]+:\d+/)"""
        r"""://[^\s:/"']{0,200}:(?!\d+[/?,][^@\s]*=)(?P<value>(?:(?!://)[^\s"]){1,300})(?=@[\w\[/.%:${<-]|@$)""",
    ),
    _rule("snmp://", r"snmp://(?P<value>[^\s@]{1,200})(?=@)"),
    _rule("@tcp( @unix(", r"(?<=\w):(?!//)(?P<value>[^\s:]{1,200})(?=@(?:tcp|unix)\()"),
    _rule("oracle: sqlplus", r"(?:jdbc:oracle:\w+:|sqlplus +(?:-\w+ +)?)\w+/(?P<value>[^\s@]{1,200})(?=@)"),
    _rule("authorization", r"authorization: *(?:bearer|basic|token) +(?P<value>[\w.~+/=-]+)"),
    _rule("curl", rf"\bcurl\b.{{0,300}}? (?:-u|--user) *[\"']?[^\s:]{{1,100}}:{_VALUE}"),
    _rule("sshpass", rf"sshpass +-p *{_VALUE}"),
    _rule("mysqlsh", r"mysqlsh\b.{0,300}? [\"']?[\w.-]{1,100}:(?!//)(?P<value>\S{1,200})(?=@)"),
    _rule(
        " ".join(["mongo mydumper myloader", *_P_IS_PASSWORD]),
        rf"\b(?:mongo(?:sh|dump|restore)?|{'|'.join(_P_IS_PASSWORD)}|mydumper|myloader) {_OPTIONS}"
        rf"(?-i:-p) *{_VALUE}",
    ),
    _rule("redis", rf"\bredis-(?:cli|benchmark) {_OPTIONS}-a +{_VALUE}"),
    _rule("admin", rf"\b(?:mysql|mariadb-)admin {_OPTIONS}password +{_VALUE}"),
    _rule(
        ",p=", r"\b[hu]=[^\s,]{1,200},(?:\w=[^\s,]{0,200},){0,9}(?-i:p)=(?P<value>[^\s,\"']+)"
    ),  # Percona Toolkit
    _rule("pgpass", r"(?::(?:\d{1,5}|\*)(?::[\w*.-]{1,100}){2}):(?P<value>[^\s\"']+)"),
    _rule(
        "echo",
        r"""\becho ["']?[\w.*-]{1,200}:(?:\d{2,5}|\*)(?::[a-z_*][\w.-]{0,99}){2}:(?P<value>[^\s"']+)""",
    ),
    _rule("changed", rf"\bchanged [\w:]{{0,60}}{SECRET_NAME} from (?P<value>\S+)(?= to )"),
    _rule("changed", rf"\bchanged [\w:]{{0,60}}{SECRET_NAME} from \S* to (?P<value>\S+)"),
    *(_rule(word, expression) for word, expression in _PRINTED_BY_TOOLS),
    _rule("passphrase_command", rf"passphrase_command *= *(?P<value>{_QUOTED}|.*\S)"),
    _rule("generated", r"temporary password is generated for \S+ (?P<value>\S+)"),
    # `set -x` quotes a whole word that holds a space.
    _rule(
        _NAMES,
        rf"""(?<!\S)(?P<quote>["'])--[\w-]{{0,60}}{SECRET_NAME}="""
        r"""(?P<value>[^"'\s]{1,200}+(?: [^"'\s-][^"'\s]{0,200}+){1,20})(?=(?P=quote))""",
    ),
    _rule("-p", rf"""(?<![^\s"'])(?-i:-p){_VALUE}""", _hide_mysql_option),
    # In capitals these are shell variables, and unlike a count of passes they hold no small number.
    _rule("pass pw", rf"(?-i:(?<![A-Z])PASS|PW)=(?!\d{{1,3}}\b){_VALUE}"),
    _rule("token", rf"(?-i:[A-Z]_TOKEN)=(?!\d{{1,3}}\b){_VALUE}"),
    # So are these, after a prompt or in a trace.
    _rule("pass pw token", rf"(?:[+$]|\bexport) (?:pass|pw|token)=(?!\d{{1,3}}\b){_VALUE}"),
    _rule("password:", rf"""(?<![^\s,;])password:(?!["']){_VALUE}"""),
    _rule(_NAMES, rf"\b(?:setenv|(?-i:ENV)) +\w{{0,60}}{SECRET_NAME} +{_VALUE}"),
    _rule("password", rf"\bset password for \S{{1,200}} *= *(?P<value>{_QUOTED})"),
    _rule("identified", r"\buser \w+ identified by (?!password\b|random\b)(?P<value>\w[^\s;\"']*)"),
    _rule("password", r"^(?-i:password)=(?![\"'])(?P<value>[^=\n]*[^=\s])(?=\s*$)"),
    _rule(
        "identified",
        rf"identified\s+(?:(?:with|via)\s+\S+\s+)?(?:by|as|using)\s+(?:password\s*\(?)?(?P<value>{_QUOTED})",
    ),
    _rule("password", rf"\bpassword(?: *\( *| +E?)(?=\\?')(?P<value>{_QUOTED})"),
    _rule(_NAMES, rf"<[\w.-]{{0,60}}{SECRET_NAME}>(?P<value>[^<\n]+)(?=</)"),
    _rule(_NAMES, rf"""(?P<key>{SECRET_NAME}" *: *)-?\d[\d.]*""", _hide_json),
    _rule(_NAMES, rf"""{SECRET_NAME}\\?["']\]? *(?::|=>?) *(?P<value>{_QUOTED})"""),
    _rule(_NAMES, rf"""["']--[\w-]{{0,60}}{SECRET_NAME}["'], *(?P<value>{_QUOTED})"""),
    # A line of a configuration file, where a value may hold spaces.
    _rule(
        _NAMES,
        rf"""^[ \t#;-]{{0,40}}[\w.-]{{0,60}}{SECRET_NAME}(?:[ \t]+=|:(?=[ \t]))"""
        r"""[ \t]*+(?!["'])(?P<value>.*\S)""",
    ),
    _rule(
        _POSSIBLE_NAMES,
        rf"""(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z]))){POSSIBLE_SECRET_NAME}"""
        rf"""\\?["'] *: *(?P<value>{_QUOTED})""",
        _hide_possible,
    ),
    _rule(
        _POSSIBLE_NAMES,
        rf"^[ \t-]{{0,40}}(?:[\w.-]{{0,60}}[_.-])?{POSSIBLE_SECRET_NAME}(?:[ \t]*=|:[ \t])[ \t]*+"
        rf"{_VALUE}(?=[ \t]*(?:#.*)?$)",
        _hide_possible,
    ),
    # JDBC and ODBC strings go on after the password.
    _rule(_NAMES, rf"""(?:[?&]\w{{0,30}}{SECRET_NAME}=)(?P<value>[^\s&"']+)"""),
    _rule(_NAMES, rf"""(?:;\w{{0,30}}{SECRET_NAME}=)(?P<value>\{{[^}}\n]{{0,200}}\}}|[^\s;"']+)"""),
    _rule(
        _NAMES,
        rf"{SECRET_NAME}(?!(?<=\bpwd)=/|(?<=oldpwd)=/)(?:=|[ \t]+=[ \t]*|= +(?!-|\w+=)|:[ \t]+)"
        rf"(?!\*\*\*[&;])(?![= ]|password\(){_VALUE}",
    ),
    _rule(_NAMES, rf"(?<![\w-])-[\w-]{{0,60}}{SECRET_NAME}[ \t]+(?![-=|>]|\\$){_VALUE}"),
    # Settings without an equals sign: `diset`, Redis, `mysql -N` output lined up with spaces.
    _rule(
        _NAMES,
        rf"^ {{0,40}}(?:diset \w+ )?(?=\w+_|require)\w{{0,60}}{SECRET_NAME} +(?![=|:]){_VALUE}(?= *$)",
    ),
)
_RULE_TRIGGERS = tuple({trigger for rule in _RULES for trigger in rule.triggers})


def mask(text: str) -> str:
    """Returns the text with every password in a command line, URL, SQL statement or setting replaced."""
    # Colour codes and odd spaces would hide an option from the rules, so such text loses them.
    plain = _ODD_SPACE.sub(" ", INVISIBLE.sub("", text))
    masked = _apply_rules(plain)
    return text if masked == plain else masked


def _apply_rules(text: str) -> str:
    lowered = text.lower()
    has_name = True
    for _, pattern, hide, needs_name in _rules_for(tuple(filter(lowered.__contains__, _RULE_TRIGGERS))):
        if has_name or not needs_name:
            text, count = pattern().subn(hide, text)
            # The rules for names are the slow ones, and in `-psecret` the only name has just been hidden.
            if count:
                has_name = any(map(text.lower().__contains__, _NAMES.split()))
    return text


@lru_cache(maxsize=1024)
def _rules_for(triggers: tuple[str, ...]) -> list[_Rule]:
    return [rule for rule in _RULES if any(trigger in triggers for trigger in rule.triggers)]
