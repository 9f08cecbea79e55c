"""Replaces the passwords in a piece of text with `***`. Masking twice changes nothing more."""

import re
from collections.abc import Callable

MASK = "***"

# A name holds a secret when it ends in one of these: `password_encryption` does not.
# A bare `pass` or `token` is as likely to count repeats or words, so those need a prefix.
SECRET_NAME = (
    r"(?:password|passwd|passphrase|pwd|secret|sst_auth|(?:secret|secret[_-]access|api)[_-]?key"
    r"|(?:db|sql|pg|maria|root|user|admin|ssh|require|-)[_-]?pass"
    r"|(?:api|auth|access|benchhub|github|gitlab|job|-)[_-]?token)"
)
# Lower-case substrings, one of which is in every line that any rule changes.
TRIGGERS = ("pass", "pwd", "secret", "token", "auth", "api", "identified", "@", "-p", "curl")

# Settings such as `validate_password=OFF`, and MySQL's "(using password: YES)".
_NO_SECRET = re.compile(r"(?:on|off|yes|no|true|false|null|none)[).,;]*", re.I)
_QUOTED = "|".join(
    (
        r'\\"(?:(?!\\").){0,999}\\"',  # inside a JSON string
        r'""[^"\s,;][^"\n]{0,999}""',  # inside a CSV cell
        r'"(?:[^"\\\n]|\\.){0,999}"',
        r"'(?:[^'\\\n]|\\.|''){0,999}'(?:\\''[^'\n]{0,999}')*",
    )
)
# A quote that ends the word closes a string around the whole command, and stays.
_WORD = r"""(?:\\[ "']|[^\s"']|["'](?![\s,;)\]}"']|$))++"""
_VALUE = rf"(?P<value>(?:{_QUOTED})(?!\w)|{_WORD})"
_MYSQL_CLIENT = re.compile(r"(?:mysql|mariadb|mydumper|myloader|backup)\w*(?![\w/])|\s-u|^\s*-|^\s*$", re.I)
_OTHER_TOOL = re.compile(r"(?<![\w=-])(?:pgbench|psql|pg_\w+|createdb|dropdb|mkdir|find)\s")
_LAUNCHER = re.compile(r"\b(?:ssh|docker)\s")


def _hide(match: re.Match[str]) -> str:
    value = match["value"]
    quote = next((q for q in ('\\"', '""', '"', "'") if value.startswith(q) and value.endswith(q)), "")
    if _NO_SECRET.fullmatch(value) or value in ('""', "''", '\\"\\"'):
        return match[0]
    return match[0][: match.start("value") - match.start()] + quote + MASK + quote


def _hide_json(match: re.Match[str]) -> str:
    return f'{match["key"]}"{MASK}"'


def _hide_mysql_option(match: re.Match[str]) -> str:
    """`-pVALUE` is a password to MySQL's clients and a port to PostgreSQL's."""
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


def _rule(
    triggers: str, pattern: str, hide: Callable[[re.Match[str]], str] = _hide
) -> tuple[list[str], re.Pattern[str], Callable[[re.Match[str]], str]]:
    return triggers.split(), re.compile(pattern, re.I | re.M), hide


_NAMES = "pass pwd secret token auth api"
_RULES = (
    # A URL's password may hold a bare @ or /, so it runs to the last @.
    _rule(
        "://",
        r"""(?!(?<=http)://[\w.-]+:\d+/|(?<=https)://[\w.-]+:\d+/)"""
        r"""://[^\s:/"']{0,200}:(?!\d+[/?,][^@\s]*=)(?P<value>(?:(?!://)[^\s"]){1,300})(?=@[\w\[/.%:-]|@$)""",
    ),
    _rule("snmp://", r"snmp://(?P<value>[^\s@]{1,200})(?=@)"),
    _rule("@tcp( @unix(", r"(?<=\w):(?!//)(?P<value>[^\s:]{1,200})(?=@(?:tcp|unix)\()"),
    _rule("oracle: sqlplus", r"(?:jdbc:oracle:\w+:|sqlplus +(?:-\w+ +)?)\w+/(?P<value>[^\s@]{1,200})(?=@)"),
    _rule("authorization", r"authorization: *(?:bearer|basic|token) +(?P<value>[\w.~+/=-]+)"),
    _rule("curl", rf"\bcurl\b.{{0,300}}? (?:-u|--user) *[\"']?[^\s:]{{1,100}}:{_VALUE}"),
    _rule("sshpass", rf"sshpass +-p *{_VALUE}"),
    _rule("-p", rf"(?<!\S)(?-i:-p){_VALUE}", _hide_mysql_option),
    _rule(
        "identified",
        rf"identified\s+(?:(?:with|via)\s+\S+\s+)?(?:by|as|using)\s+(?:password\s*\(?)?(?P<value>{_QUOTED})",
    ),
    _rule("password", r"\bpassword(?: *\( *| +E?)(?P<value>'(?:[^'\n]|''){1,999}')"),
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
    # JDBC and ODBC strings go on after the password.
    _rule(_NAMES, rf"""(?:[?&]\w{{0,30}}{SECRET_NAME}=)(?P<value>[^\s&"']+)"""),
    _rule(_NAMES, rf"""(?:;\w{{0,30}}{SECRET_NAME}=)(?P<value>\{{[^}}\n]{{0,200}}\}}|[^\s;"']+)"""),
    _rule(
        _NAMES,
        rf"{SECRET_NAME}(?!(?<=\bpwd)=/|(?<=oldpwd)=/)(?:=|[ \t]+=[ \t]*|= +(?!-|\w+=)|:[ \t]+)"
        rf"(?!\*\*\*[&;])(?![= ]|password\(){_VALUE}",
    ),
    _rule(_NAMES, rf"(?<![\w-])-[\w-]{{0,60}}{SECRET_NAME}[ \t]+(?![-=|>]|\\$){_VALUE}"),
    # Settings without an equals sign: HammerDB, Redis, `mysql -N` output lined up with spaces.
    _rule(
        _NAMES,
        rf"^ {{0,40}}(?:diset \w+ )?(?=\w+_|require)\w{{0,60}}{SECRET_NAME} +(?![=|:]){_VALUE}(?= *$)",
    ),
)


def mask(text: str) -> str:
    """The text with every password in a command line, URL, SQL statement or setting replaced."""
    lowered = text.lower()
    for triggers, pattern, hide in _RULES:
        if any(trigger in lowered for trigger in triggers):
            text = pattern.sub(hide, text)
    return text
